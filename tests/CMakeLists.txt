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

add_library(verify_passes OBJECT helpers/verify_passes.cc)
tracery_set_warnings(verify_passes)

# What a test program may include beside the public headers: the helpers, every internal header, and
# the private ones of the folders that follow.
function(tracery_test_program target)
  target_link_libraries(${target} PRIVATE Tracery::static verify_passes)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  tracery_see_internals(${target} ${TRACERY_FOLDERS})
  foreach(folder IN LISTS ARGN)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/${folder}/src)
  endforeach()
  target_compile_options(${target} PRIVATE -O0) # tests take longer to optimise than to run
  tracery_set_warnings(${target})
  _tracery_use_fast_linker(${target})
endfunction()

# Inspection is tested with and without debug information, whatever the build type.
set_source_files_properties(compiler/inspect_test.cc PROPERTIES COMPILE_OPTIONS -g0)
set_source_files_properties(compiler/call_stacks_test.cc model/inspect_model_test.cc
                            PROPERTIES COMPILE_OPTIONS -g)
set_source_files_properties(compiler/call_stacks_optimised_test.cc
                            PROPERTIES COMPILE_OPTIONS "-O2;-g1")

add_subdirectory(shared_models)
find_program(chromium chromium NO_CACHE)
if(NOT chromium)
  message(WARNING "Chromium is not on the PATH, so the tests of HTML pages are left out.")
endif()

# One program a folder. Suites named *Reference compare with the files of tests/reference.
foreach(folder IN LISTS TRACERY_FOLDERS ITEMS examples)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.cc)
  if(NOT chromium)
    list(FILTER sources EXCLUDE REGEX /browser/)
  endif()
  if(TRACERY_THREADED_TESTS_ONLY)
    keep_threaded(sources)
  endif()
  if(NOT sources)
    continue()
  endif()
  set(target ${folder}_test)
  add_executable(${target})
  tracery_add_sources(${target} ${CMAKE_CURRENT_SOURCE_DIR} SOURCES ${sources})
  if(folder STREQUAL examples)
    tracery_test_program(${target})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  elseif(folder STREQUAL capi)
    # The shared library, as the models that it loads have.
    target_link_libraries(${target} PRIVATE Tracery::shared verify_passes ${CMAKE_DL_LIBS})
    target_compile_definitions(${target} PRIVATE TRACERY_BUILD_DIR="${PROJECT_BINARY_DIR}")
    target_compile_options(${target} PRIVATE -O0)
    add_dependencies(${target} shared_models tracery_tool)
    tracery_set_warnings(${target})
  elseif(folder STREQUAL model)
    tracery_test_program(${target} model compiler) # one test looks at how a model's rows are split
  else()
    tracery_test_program(${target} ${folder})
  endif()
  target_link_libraries(${target} PRIVATE GTest::gmock_main nlohmann_json::nlohmann_json)
  target_compile_definitions(${target} PRIVATE TRACERY_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
  gtest_discover_tests(${target} TEST_FILTER "-*Reference.*" DISCOVERY_MODE PRE_TEST
                       DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${folder})
  gtest_discover_tests(${target} TEST_FILTER "*Reference.*" DISCOVERY_MODE PRE_TEST
                       DISCOVERY_TIMEOUT 60 PROPERTIES LABELS reference)
endforeach()

# The tests of the op table run its generator, also on a table of their own.
if(TARGET exchange_test)
  set(renamed_ops ${PROJECT_BINARY_DIR}/generated/tests/renamed_ops)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated/tests)
  add_custom_command(
    OUTPUT ${renamed_ops}.h ${renamed_ops}.inc
    COMMAND tracery_generate_ops ${CMAKE_CURRENT_SOURCE_DIR}/exchange/renamed_ops.yaml ${renamed_ops}.h
            ${renamed_ops}.inc
    DEPENDS tracery_generate_ops exchange/renamed_ops.yaml)
  add_custom_target(renamed_ops DEPENDS ${renamed_ops}.inc)
  add_dependencies(exchange_test renamed_ops)
  add_dependencies(tracery_lint_inputs renamed_ops)
  target_compile_definitions(exchange_test PRIVATE
                             TRACERY_GENERATE_OPS="$<TARGET_FILE:tracery_generate_ops>")
endif()

# The scripts of a CmdStan folder run the real program.
if(TARGET cli_test)
  add_dependencies(cli_test tracery_tool)
  target_compile_definitions(cli_test PRIVATE TRACERY_BUILD_DIR="${PROJECT_BINARY_DIR}")
endif()

# For the tests that decode profiles, and that tamper with checkpoints and saved programs.
foreach(target io_test exchange_test report_test)
  if(TARGET ${target})
    target_include_directories(${target} SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated/protobuf)
    target_link_libraries(${target} PRIVATE protobuf::libprotobuf-lite ZLIB::ZLIB)
  endif()
endforeach()

if(TARGET core_test)
  target_link_libraries(core_test PRIVATE Eigen3::Eigen tracery_xtensor)
  add_test(NAME Scan.AWrongStepGetsAShortCompileError
           COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only @${PROJECT_BINARY_DIR}/tests/walls/core.flags
                   -x c++ ${CMAKE_CURRENT_SOURCE_DIR}/core/wrong_steps.txt)
  set_tests_properties(Scan.AWrongStepGetsAShortCompileError PROPERTIES PASS_REGULAR_EXPRESSION
                       "must return std::pair.*must return std::tuple.*must take \\(carry, input\\)"
                       FAIL_REGULAR_EXPRESSION "no match|incomplete type")
endif()

# Every example runs without data. Those that sample from the command line do so briefly.
if(TRACERY_BUILD_EXAMPLES)
  file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.cc)
  foreach(source IN LISTS examples)
    cmake_path(GET source STEM name)
    add_test(NAME Example.${name} COMMAND ${name} --chains 1 --warmup 100 --draws 50)
    set_tests_properties(Example.${name} PROPERTIES ENVIRONMENT TRACERY_VERIFY=1)
  endforeach()
endif()
add_subdirectory(docs)
add_subdirectory(interop)
add_subdirectory(package)
add_subdirectory(walls)
if(TRACERY_HAS_MPI)
  add_subdirectory(ranks)
endif()
if(NOT TRACERY_THREADED_TESTS_ONLY)
  add_subdirectory(fuzz)
endif()
