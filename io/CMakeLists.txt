# The program that calls libnetcdf is compiled into the library. A source cannot depend on a target,
# so it depends on a copy.
set(image ${PROJECT_BINARY_DIR}/generated/tracery-netcdf.image)
add_custom_command(OUTPUT ${image}
                   COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:tracery_netcdf_helper> ${image}
                   DEPENDS tracery_netcdf_helper VERBATIM)
set_source_files_properties(src/netcdf/helper_process.cc PROPERTIES OBJECT_DEPENDS ${image}
                            COMPILE_DEFINITIONS TRACERY_NETCDF_HELPER="${image}")

if(TRACERY_HAS_MPI)
  list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_folders)
  set_source_files_properties(src/ranks/world.cc PROPERTIES COMPILE_OPTIONS "${mpi_folders}"
                              COMPILE_DEFINITIONS "TRACERY_HAS_MPI;OMPI_SKIP_MPICXX;MPICH_SKIP_MPICXX")
endif()

tracery_add_library(COLD "checkpoint/|netcdf/|ranks/|[^/]*$")
tracery_add_proto(tracery_io checkpoint)
tracery_add_proto(tracery_io netcdf)
target_link_libraries(tracery_io PRIVATE absl::flat_hash_map absl::strings ZLIB::ZLIB
                                         dragonbox::dragonbox_to_chars
                                         $<BUILD_INTERFACE:Boost::headers>)
target_compile_definitions(tracery_io PRIVATE TRACERY_VERSION="${PROJECT_VERSION}")
if(TRACERY_HAS_MPI)
  target_link_libraries(tracery_io PRIVATE $<LINK_ONLY:MPI::MPI_C>)
endif()
add_subdirectory(netcdf_helper)
