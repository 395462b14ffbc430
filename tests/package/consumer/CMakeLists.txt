cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(TRACERY_URL)
  include(FetchContent)
  FetchContent_Declare(Tracery GIT_REPOSITORY "${TRACERY_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(Tracery)
else()
  find_package(Tracery 0.1 REQUIRED)
endif()

add_executable(model ${PROGRAM})
target_link_libraries(model PRIVATE Tracery::tracery)

# Two models with the same settings, given after the call, and one with others.
foreach(name quick quick_too)
  tracery_add_model(${name} ${PROGRAM})
  target_compile_options(${name} PRIVATE -Werror=invalid-pch -fopenmp-simd)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
endforeach()
tracery_add_model(tuned ${PROGRAM})
target_compile_options(tuned PRIVATE -O2)
target_link_options(tuned PRIVATE -fuse-ld=bfd)
