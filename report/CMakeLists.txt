tracery_add_library(COLD ".")
tracery_add_proto(tracery_report pprof)
target_link_libraries(tracery_report PRIVATE absl::strings ZLIB::ZLIB
                                             $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_compile_definitions(tracery_report PRIVATE TRACERY_VERSION="${PROJECT_VERSION}")

# The HTML, CSS and JavaScript of pages are compiled into the library.
file(GLOB_RECURSE assets CONFIGURE_DEPENDS src/*.html src/*.css src/*.js)
tracery_embed(tracery_report page/assets.h assets ${assets})
