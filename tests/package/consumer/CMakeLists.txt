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
