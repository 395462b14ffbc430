find_package(GTest REQUIRED)
include(GoogleTest)

# One program a folder. Suites named *Reference compare with the files of tests/reference.
foreach(folder IN LISTS TRACERY_FOLDERS ITEMS examples browser)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  if(NOT sources)
    continue()
  endif()
  set(target ${folder}_test)
  set(library tracery_${folder})
  if(folder STREQUAL examples)
    set(library Tracery::tracery)
  elseif(folder STREQUAL browser)
    set(library tracery_io)
  elseif(folder STREQUAL distributions)
    list(APPEND library tracery_compiler)
  endif()
  add_executable(${target} ${sources})
  target_link_libraries(${target} PRIVATE ${library} GTest::gmock_main
                                          nlohmann_json::nlohmann_json)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)
  target_compile_definitions(${target} PRIVATE TRACERY_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
  target_compile_options(${target} PRIVATE -O0) # tests take longer to optimise than to run
  tracery_set_warnings(${target})
  _tracery_use_fast_linker(${target})
  gtest_discover_tests(${target} TEST_FILTER "-*Reference.*" DISCOVERY_MODE PRE_TEST)
  gtest_discover_tests(${target} TEST_FILTER "*Reference.*" DISCOVERY_MODE PRE_TEST
                       PROPERTIES LABELS reference)
endforeach()

find_package(xtensor REQUIRED)
target_link_libraries(core_test PRIVATE Eigen3::Eigen xtensor)
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 19)
  target_compile_options(core_test PRIVATE -fno-relaxed-template-template-args
                         -Wno-deprecated-no-relaxed-template-template-args) # for xtensor 0.24
endif()

# Every example runs without data. Those that sample from the command line do so briefly.
if(TRACERY_BUILD_EXAMPLES)
  file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.cc)
  foreach(source IN LISTS examples)
    cmake_path(GET source STEM name)
    add_test(NAME Example.${name} COMMAND ${name} --chains 1 --warmup 100 --draws 50)
  endforeach()
endif()
