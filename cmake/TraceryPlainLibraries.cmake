# Finds the libraries that have no CMake package on Debian 12. It is installed with the package, so it
# may use nothing else of this folder.
if(NOT TARGET tracery_library_utf8proc)
  find_path(TRACERY_utf8proc_INCLUDE_DIR utf8proc.h REQUIRED)
  find_library(TRACERY_utf8proc_LIBRARY utf8proc REQUIRED)
  add_library(tracery_library_utf8proc UNKNOWN IMPORTED)
  set_target_properties(tracery_library_utf8proc PROPERTIES
                        IMPORTED_LOCATION "${TRACERY_utf8proc_LIBRARY}"
                        INTERFACE_INCLUDE_DIRECTORIES "${TRACERY_utf8proc_INCLUDE_DIR}")
endif()

# Where Protobuf has a package, only that knows which parts of Abseil it needs.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf REQUIRED)
endif()
