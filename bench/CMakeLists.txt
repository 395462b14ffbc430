find_package(benchmark REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(tracery_bench ${sources})
target_link_libraries(tracery_bench PRIVATE Tracery::tracery benchmark::benchmark_main)
target_include_directories(tracery_bench PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)
tracery_set_warnings(tracery_bench)
_tracery_use_fast_linker(tracery_bench)
