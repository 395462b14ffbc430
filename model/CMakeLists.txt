tracery_add_library(COLD "effects/|enumerate/|groups/|predict/|[^/]*$")
target_link_libraries(tracery_model PRIVATE absl::flat_hash_set absl::strings)
