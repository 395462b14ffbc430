find_package(GTest REQUIRED)
include(GoogleTest)

# Drops the tests that do not speak of threads, and their helpers if no test is left.
function(keep_threaded list)
  set(helpers ${${list}})
  list(FILTER helpers EXCLUDE REGEX "_test\\.cc$")
  foreach(source IN LISTS ${list})
    file(STRINGS ${source} mentions REGEX "[Tt]hread" LIMIT_COUNT 1)
    if(mentions AND NOT source IN_LIST helpers)
      list(APPEND kept ${source})
    endif()
  endforeach()
  if(kept)
    list(APPEND kept ${helpers})
  endif()
  set(${list} ${kept} PARENT_SCOPE)
endfunction()

# One program a folder. Suites named *Reference compare with the files of tests/reference.
foreach(folder IN LISTS TRACERY_FOLDERS ITEMS examples browser)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  if(TRACERY_THREADED_TESTS_ONLY)
    keep_threaded(sources)
  endif()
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

# Inspection is tested with and without debug information, whatever the build type.
set_source_files_properties(compiler/inspect_test.cc PROPERTIES COMPILE_OPTIONS -g0)
set_source_files_properties(compiler/call_stacks_test.cc infer/inspect_model_test.cc
                            PROPERTIES COMPILE_OPTIONS -g)
set_source_files_properties(compiler/call_stacks_optimised_test.cc
                            PROPERTIES COMPILE_OPTIONS "-O2;-g1")

# The tests of the op table run its generator, also on a table of their own.
if(TARGET io_test)
  set(renamed_ops ${PROJECT_BINARY_DIR}/generated/tests/renamed_ops)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated/tests)
  add_custom_command(
    OUTPUT ${renamed_ops}.h ${renamed_ops}.inc
    COMMAND tracery_generate_ops ${CMAKE_CURRENT_SOURCE_DIR}/io/renamed_ops.yaml ${renamed_ops}.h
            ${renamed_ops}.inc
    DEPENDS tracery_generate_ops io/renamed_ops.yaml)
  add_custom_target(renamed_ops DEPENDS ${renamed_ops}.inc)
  add_dependencies(io_test renamed_ops)
  add_dependencies(tracery_lint_inputs renamed_ops)
  set_source_files_properties(io/op_names_test.cc PROPERTIES COMPILE_DEFINITIONS
                              TRACERY_GENERATE_OPS="$<TARGET_FILE:tracery_generate_ops>")

  # For the tests that decode profiles and tamper with saved programs.
  target_include_directories(io_test SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated/protobuf)
  target_link_libraries(io_test PRIVATE protobuf::libprotobuf-lite ZLIB::ZLIB)
endif()

if(TARGET core_test)
  find_package(xtensor REQUIRED)
  target_link_libraries(core_test PRIVATE Eigen3::Eigen xtensor)
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 19)
    target_compile_options(core_test PRIVATE -fno-relaxed-template-template-args
                           -Wno-deprecated-no-relaxed-template-template-args) # for xtensor 0.24
  endif()
endif()

# Every example runs without data. Those that sample from the command line do so briefly.
if(TRACERY_BUILD_EXAMPLES)
  file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.cc)
  foreach(source IN LISTS examples)
    cmake_path(GET source STEM name)
    add_test(NAME Example.${name} COMMAND ${name} --chains 1 --warmup 100 --draws 50)
  endforeach()
endif()
if(NOT TRACERY_THREADED_TESTS_ONLY)
  add_subdirectory(fuzz)
endif()
