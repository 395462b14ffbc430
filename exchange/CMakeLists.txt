tracery_add_library(COLD ".")
tracery_add_proto(tracery_exchange program)
target_link_libraries(tracery_exchange PRIVATE absl::strings ZLIB::ZLIB)
target_compile_definitions(tracery_exchange PRIVATE TRACERY_VERSION="${PROJECT_VERSION}")
