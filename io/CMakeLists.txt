# The program that calls libnetcdf is compiled into the library. A source cannot depend on a target,
# so it depends on a copy.
set(image ${PROJECT_BINARY_DIR}/generated/tracery-netcdf.image)
add_custom_command(OUTPUT ${image}
                   COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:tracery_netcdf_helper> ${image}
                   DEPENDS tracery_netcdf_helper VERBATIM)
set_source_files_properties(src/netcdf/helper_process.cc PROPERTIES OBJECT_DEPENDS ${image}
                            COMPILE_DEFINITIONS TRACERY_NETCDF_HELPER="${image}")

# MPI is not linked, but loaded by the name of its library, such as libmpi.so.40.
if(TRACERY_HAS_MPI)
  list(GET MPI_C_LIBRARIES 0 mpi)
  cmake_path(GET mpi PARENT_PATH mpi_folder)
  file(REAL_PATH ${mpi} mpi)
  string(REGEX MATCH "lib[^/.]*\\.so(\\.[0-9]+)?" mpi_file ${mpi})
  set(definitions TRACERY_HAS_MPI OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX TRACERY_MPI_FILE="${mpi_file}"
                  TRACERY_MPI_FOLDER="${mpi_folder}")
  list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_folders)
  set_source_files_properties(src/ranks/world.cc PROPERTIES COMPILE_OPTIONS "${mpi_folders}"
                              COMPILE_DEFINITIONS "${definitions}")
endif()

tracery_add_library(COLD "checkpoint/|netcdf/|ranks/|[^/]*$")
tracery_add_proto(tracery_io checkpoint)
tracery_add_proto(tracery_io netcdf)
target_link_libraries(tracery_io PRIVATE absl::flat_hash_map absl::strings ZLIB::ZLIB
                                         $<BUILD_INTERFACE:fmt::fmt-header-only>
                                         $<BUILD_INTERFACE:Boost::headers>)
target_compile_definitions(tracery_io PRIVATE TRACERY_VERSION="${PROJECT_VERSION}")
add_subdirectory(netcdf_helper)
