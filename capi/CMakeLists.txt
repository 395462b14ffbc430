tracery_add_library(COLD ".")
target_link_libraries(tracery_capi PRIVATE absl::strings $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_compile_definitions(tracery_capi PRIVATE TRACERY_VERSION="${PROJECT_VERSION}")
