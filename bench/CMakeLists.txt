find_package(benchmark REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(tracery_bench ${sources})
target_link_libraries(tracery_bench PRIVATE Tracery::tracery benchmark::benchmark_main)
target_include_directories(tracery_bench PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)
tracery_set_warnings(tracery_bench)
_tracery_use_fast_linker(tracery_bench)

# Hand-written gradients get all that the compiler can do; models run once, to be staged.
set_property(SOURCE compiler/fused_gradients.cc PROPERTY COMPILE_OPTIONS -O3 -march=native
             -ffast-math $<$<CXX_COMPILER_ID:Clang>:-fveclib=libmvec>)
set_property(SOURCE compiler/example_models.cc PROPERTY COMPILE_OPTIONS -O0)
