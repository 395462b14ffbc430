# The program that calls libnetcdf, so that nothing else links it.
set(messages ${PROJECT_BINARY_DIR}/generated/protobuf)
add_executable(tracery_netcdf_helper main.cc read.cc write.cc ${messages}/proto/netcdf.pb.cc)
set_source_files_properties(${messages}/proto/netcdf.pb.cc PROPERTIES COMPILE_OPTIONS -w)
add_dependencies(tracery_netcdf_helper tracery_netcdf_proto)
# It exports a `realpath` of its own to HDF5.
set_target_properties(tracery_netcdf_helper PROPERTIES OUTPUT_NAME tracery-netcdf ENABLE_EXPORTS ON)
target_compile_features(tracery_netcdf_helper PRIVATE cxx_std_20)
target_compile_options(tracery_netcdf_helper PRIVATE -O1)
target_include_directories(tracery_netcdf_helper SYSTEM PRIVATE ${messages}
                                                                ${TRACERY_NETCDF_INCLUDE_DIR})
tracery_see_internals(tracery_netcdf_helper support)
target_link_libraries(tracery_netcdf_helper PRIVATE tracery_support ${TRACERY_NETCDF_LIBRARY}
                                                    protobuf::libprotobuf-lite)
target_link_options(tracery_netcdf_helper PRIVATE $<$<NOT:$<CONFIG:Debug>>:-s>)
tracery_set_warnings(tracery_netcdf_helper)
