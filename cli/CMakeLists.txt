tracery_add_library(COLD ".")
target_link_libraries(tracery_cli PRIVATE absl::strings $<BUILD_INTERFACE:CLI11::CLI11>
                                          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_compile_definitions(tracery_cli PRIVATE TRACERY_VERSION="${PROJECT_VERSION}")

# The target `tracery` is the library, so the program's has another name than its file.
add_executable(tracery_tool tool/main.cc)
set_target_properties(tracery_tool PROPERTIES OUTPUT_NAME tracery
                                              RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT PROJECT_IS_TOP_LEVEL AND NOT TRACERY_INSTALL)
  set_target_properties(tracery_tool PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
# Always the shared library, which is also that of the models that it loads.
target_link_libraries(tracery_tool PRIVATE Tracery::shared)
tracery_set_warnings(tracery_tool)
_tracery_use_fast_linker(tracery_tool)
