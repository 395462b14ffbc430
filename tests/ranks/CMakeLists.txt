find_package(GTest REQUIRED)

# The tests start `ranks_probe` under mpirun.
add_executable(ranks_probe probe.cc)
target_link_libraries(ranks_probe PRIVATE Tracery::tracery)

add_executable(ranks_test ranks_test.cc)
target_link_libraries(ranks_test PRIVATE tracery_io GTest::gmock_main)
target_compile_definitions(ranks_test PRIVATE TRACERY_MPIRUN="${MPIEXEC_EXECUTABLE}"
                                              TRACERY_PROBE="$<TARGET_FILE:ranks_probe>")
add_dependencies(ranks_test ranks_probe)

foreach(target ranks_probe ranks_test)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE -O0)
  tracery_set_warnings(${target})
  _tracery_use_fast_linker(${target})
endforeach()
# Ranks wait for each other at every gradient, so they crawl beside other work.
gtest_discover_tests(ranks_test DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120 PROCESSORS 3)
