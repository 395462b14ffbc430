tracery_add_library(io)
tracery_add_proto(tracery_io checkpoint)
tracery_add_proto(tracery_io netcdf)
tracery_add_proto(tracery_io program)
tracery_add_proto(tracery_io pprof)
target_link_libraries(tracery_io PRIVATE ZLIB::ZLIB $<BUILD_INTERFACE:Boost::headers>)
target_link_libraries(tracery_io PRIVATE absl::strings Utf8proc::utf8proc)
target_link_libraries(tracery_io PUBLIC tracery_infer
                      PRIVATE dragonbox::dragonbox_to_chars LibCSV::csv absl::flat_hash_map
                              $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_compile_definitions(tracery_io PRIVATE TRACERY_VERSION="${PROJECT_VERSION}")

# The program that calls libnetcdf is compiled into the library. A source cannot depend on a target,
# so it depends on a copy.
add_subdirectory(netcdf_helper)
set(image ${PROJECT_BINARY_DIR}/generated/tracery-netcdf.image)
add_custom_command(OUTPUT ${image}
                   COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:tracery_netcdf_helper> ${image}
                   DEPENDS tracery_netcdf_helper VERBATIM)
set_source_files_properties(src/netcdf/helper_process.cc PROPERTIES OBJECT_DEPENDS ${image}
                            COMPILE_DEFINITIONS TRACERY_NETCDF_HELPER="${image}")

# The HTML, CSS and JavaScript of pages are compiled into the library.
set(folder ${CMAKE_CURRENT_SOURCE_DIR}/src)
file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE ${folder} src/*.html src/*.css src/*.js)
tracery_embed(tracery_io io/src/page/assets.h assets ${folder} ${assets})

if(TRACERY_HAS_MPI)
  target_link_libraries(tracery_io PRIVATE $<LINK_ONLY:MPI::MPI_C>)
  list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_folders)
  set_source_files_properties(src/ranks/world.cc PROPERTIES COMPILE_OPTIONS "${mpi_folders}"
                              COMPILE_DEFINITIONS "TRACERY_HAS_MPI;OMPI_SKIP_MPICXX;MPICH_SKIP_MPICXX")
endif()
