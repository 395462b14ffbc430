# The folders together: as static libraries, and as one shared library of the same objects.
list(TRANSFORM TRACERY_FOLDERS PREPEND tracery_ OUTPUT_VARIABLE TRACERY_LIBRARIES)

add_library(tracery_static INTERFACE)
target_link_libraries(tracery_static INTERFACE ${TRACERY_LIBRARIES})
set_target_properties(tracery_static PROPERTIES EXPORT_NAME static)

add_library(tracery_shared SHARED)
foreach(folder IN LISTS TRACERY_FOLDERS)
  target_sources(tracery_shared PRIVATE $<TARGET_OBJECTS:tracery_${folder}>)
  target_include_directories(tracery_shared INTERFACE
                             $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${folder}/include>)
endforeach()
target_include_directories(tracery_shared INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(tracery_shared INTERFACE cxx_std_20)
target_link_libraries(tracery_shared PRIVATE $<BUILD_INTERFACE:tracery_static>)
# Before 1.0, a minor release may change the C++ interface's layout. The library is never unloaded,
# since machine code that it has made, and its threads' variables, would outlive it.
set(TRACERY_SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
set_target_properties(tracery_shared PROPERTIES
                      OUTPUT_NAME tracery EXPORT_NAME shared VERSION ${PROJECT_VERSION}
                      SOVERSION ${TRACERY_SOVERSION}
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${exports}
                      LINKER_LANGUAGE CXX)
target_link_options(tracery_shared PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed
                                           LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
_tracery_use_fast_linker(tracery_shared)
if(NOT PROJECT_IS_TOP_LEVEL AND NOT TRACERY_INSTALL)
  set_target_properties(tracery_shared PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

add_library(Tracery::shared ALIAS tracery_shared)
add_library(Tracery::static ALIAS tracery_static)
if(TRACERY_STATIC)
  add_library(Tracery::tracery ALIAS tracery_static)
else()
  add_library(Tracery::tracery ALIAS tracery_shared)
endif()
