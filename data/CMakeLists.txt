tracery_add_library()
target_link_libraries(tracery_data PRIVATE absl::flat_hash_map absl::strings
                                           $<BUILD_INTERFACE:Boost::headers>
                                           $<BUILD_INTERFACE:tracery_xtensor>
                                           $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
