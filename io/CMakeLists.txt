tracery_add_library(io)
tracery_add_proto(tracery_io checkpoint)
target_link_libraries(tracery_io PRIVATE ZLIB::ZLIB $<BUILD_INTERFACE:Boost::headers>)
target_link_libraries(tracery_io PUBLIC tracery_infer
                      PRIVATE dragonbox::dragonbox_to_chars LibCSV::csv absl::flat_hash_map
                              $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_compile_definitions(tracery_io PRIVATE TRACERY_VERSION="${PROJECT_VERSION}")

# libnetcdf is loaded when first needed, so only its headers and its path are used.
target_include_directories(tracery_io SYSTEM PRIVATE
                           $<TARGET_PROPERTY:netCDF::netcdf,INTERFACE_INCLUDE_DIRECTORIES>)
set_source_files_properties(src/netcdf/library.cc PROPERTIES COMPILE_DEFINITIONS
                            TRACERY_NETCDF_LIBRARY="$<TARGET_SONAME_FILE:netCDF::netcdf>")
target_link_libraries(tracery_io PRIVATE ${CMAKE_DL_LIBS})
