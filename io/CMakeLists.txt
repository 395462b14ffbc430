tracery_add_library(io)
target_link_libraries(tracery_io PUBLIC tracery_infer
                      PRIVATE dragonbox::dragonbox_to_chars
                              $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_compile_definitions(tracery_io PRIVATE TRACERY_VERSION="${PROJECT_VERSION}")
