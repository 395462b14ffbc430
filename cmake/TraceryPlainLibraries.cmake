# Finds the C libraries that have no CMake package on Debian 12, as tracery_library_NAME. It is
# installed with the package, so it may use nothing else of this folder.
foreach(name csv utf8proc)
  if(NOT TARGET tracery_library_${name})
    find_path(TRACERY_${name}_INCLUDE_DIR ${name}.h REQUIRED)
    find_library(TRACERY_${name}_LIBRARY ${name} REQUIRED)
    add_library(tracery_library_${name} UNKNOWN IMPORTED)
    set_target_properties(tracery_library_${name} PROPERTIES
                          IMPORTED_LOCATION "${TRACERY_${name}_LIBRARY}"
                          INTERFACE_INCLUDE_DIRECTORIES "${TRACERY_${name}_INCLUDE_DIR}")
  endif()
endforeach()
