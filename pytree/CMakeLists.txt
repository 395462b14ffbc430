tracery_add_library()
tracery_add_proto(tracery_pytree tree_def)
target_link_libraries(tracery_pytree PRIVATE absl::flat_hash_map absl::flat_hash_set absl::hash
                                             absl::strings Threads::Threads ZLIB::ZLIB)
