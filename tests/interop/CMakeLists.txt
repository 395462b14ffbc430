# What ./dev interop builds before it runs the Python tests here.
add_executable(interop_fits EXCLUDE_FROM_ALL fits.cc)
target_link_libraries(interop_fits PRIVATE Tracery::tracery nlohmann_json::nlohmann_json)
target_compile_options(interop_fits PRIVATE -O0)
tracery_set_warnings(interop_fits)
_tracery_use_fast_linker(interop_fits)

add_custom_target(tracery_interop DEPENDS interop_fits tracery_tool)
if(TRACERY_BUILD_EXAMPLES)
  add_dependencies(tracery_interop eight_schools)
endif()
