find_package(benchmark REQUIRED)

# Hand-written gradients get all that the compiler can do; models run once, to be staged.
set_property(SOURCE compiler/fused_gradients.cc PROPERTY COMPILE_OPTIONS -O3 -march=native
             -ffast-math $<$<CXX_COMPILER_ID:Clang>:-fveclib=libmvec>)
set_property(SOURCE compiler/example_models.cc PROPERTY COMPILE_OPTIONS -O0)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(tracery_bench ${sources})
target_link_libraries(tracery_bench PRIVATE Tracery::static benchmark::benchmark_main)
tracery_see_internals(tracery_bench ${TRACERY_FOLDERS})
# The sampler's and the optimiser's steps are timed by themselves.
target_include_directories(tracery_bench PRIVATE . ${PROJECT_SOURCE_DIR}/examples
                                                 ${PROJECT_SOURCE_DIR}/infer/src)
tracery_set_warnings(tracery_bench)
_tracery_use_fast_linker(tracery_bench)
