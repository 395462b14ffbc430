# What ./dev interop builds before it runs the Python tests here.
foreach(name fits programs)
  add_executable(interop_${name} EXCLUDE_FROM_ALL ${name}.cc)
  target_link_libraries(interop_${name} PRIVATE Tracery::tracery nlohmann_json::nlohmann_json)
  target_include_directories(interop_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(interop_${name} PRIVATE -O0)
  tracery_set_warnings(interop_${name})
  _tracery_use_fast_linker(interop_${name})
endforeach()

add_custom_target(tracery_interop DEPENDS interop_fits interop_programs tracery_tool)
if(TRACERY_BUILD_EXAMPLES)
  add_dependencies(tracery_interop eight_schools)
endif()
