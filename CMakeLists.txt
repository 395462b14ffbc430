cmake_minimum_required(VERSION 3.25)
project(Tracery VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Probabilistic programming for C++20, with interfaces for C and Python")

option(TRACERY_BUILD_EXAMPLES "Build the example models" ${PROJECT_IS_TOP_LEVEL})
option(TRACERY_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TRACERY_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(TRACERY_BUILD_FUZZERS "Link the fuzz targets of the tests with libFuzzer" OFF)
option(TRACERY_THREADED_TESTS_ONLY "Leave out the test sources that do not mention threads" OFF)
option(TRACERY_INSTALL "Install the libraries and the CMake package" ${PROJECT_IS_TOP_LEVEL})
# A project that builds Tracery as a part of itself does not install it, so its programs must hold it.
string(COMPARE NOTEQUAL "${PROJECT_SOURCE_DIR}" "${CMAKE_SOURCE_DIR}" is_a_part)
option(TRACERY_STATIC "Let Tracery::tracery be the static libraries, and not the shared one" ${is_a_part})
option(TRACERY_USE_MPI "Run on several ranks under mpirun, if MPI is found" ON)
option(TRACERY_WARNINGS_AS_ERRORS "Fail the build on a warning" OFF)
option(TRACERY_UNITY_BUILD "Compile the sources of a directory together, which is quicker" ON)
set(TRACERY_UNOPTIMISED_FOLDERS "" CACHE STRING "Libraries to compile with -O0, which is quicker")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME shared)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)
include(cmake/TraceryModel.cmake)

# What must be built before clang-tidy can read the sources.
add_custom_target(tracery_lint_inputs)

# The one list of the library's folders. Each may use only those before it.
set(TRACERY_FOLDERS support pytree core compiler distributions handlers data terms stan fit model
                    infer io exchange report capi cli)
foreach(folder IN LISTS TRACERY_FOLDERS)
  add_subdirectory(${folder})
endforeach()
include(cmake/libraries.cmake)

add_dependencies(tracery_lint_inputs tracery_generated)
add_subdirectory(python)

if(TRACERY_INSTALL)
  include(cmake/install.cmake)
endif()
if(TRACERY_INSTALL AND PROJECT_IS_TOP_LEVEL)
  include(packaging/debian.cmake)
endif()
if(TRACERY_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(TRACERY_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(TRACERY_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
