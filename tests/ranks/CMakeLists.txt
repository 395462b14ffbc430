# The tests start `ranks_probe` under mpirun.
add_executable(ranks_probe probe.cc)
tracery_test_program(ranks_probe)

add_executable(ranks_test ranks_test.cc)
tracery_test_program(ranks_test)
target_link_libraries(ranks_test PRIVATE GTest::gmock_main)
target_compile_definitions(ranks_test PRIVATE TRACERY_MPIRUN="${MPIEXEC_EXECUTABLE}"
                                              TRACERY_PROBE="$<TARGET_FILE:ranks_probe>")
add_dependencies(ranks_test ranks_probe)

# Ranks wait for each other at every gradient, so they crawl beside other work.
gtest_discover_tests(ranks_test DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120 PROCESSORS 3)
