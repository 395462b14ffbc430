tracery_add_library(pytree)
target_link_libraries(tracery_pytree PRIVATE absl::flat_hash_map absl::flat_hash_set absl::hash
                                             absl::strings)
