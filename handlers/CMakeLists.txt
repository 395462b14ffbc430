tracery_add_library()
target_link_libraries(tracery_handlers PRIVATE absl::flat_hash_map)
