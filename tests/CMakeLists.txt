find_package(GTest REQUIRED)
include(GoogleTest)

# One program a folder. Suites named *Reference compare with the files of tests/reference.
foreach(folder IN LISTS TRACERY_FOLDERS)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  if(NOT sources)
    continue()
  endif()
  set(target ${folder}_test)
  add_executable(${target} ${sources})
  target_link_libraries(${target} PRIVATE tracery_${folder} GTest::gmock_main
                                          nlohmann_json::nlohmann_json)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)
  target_compile_definitions(${target} PRIVATE TRACERY_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
  target_compile_options(${target} PRIVATE -O0) # tests take longer to optimise than to run
  tracery_set_warnings(${target})
  gtest_discover_tests(${target} TEST_FILTER "-*Reference.*" DISCOVERY_MODE PRE_TEST)
  gtest_discover_tests(${target} TEST_FILTER "*Reference.*" DISCOVERY_MODE PRE_TEST
                       PROPERTIES LABELS reference)
endforeach()
