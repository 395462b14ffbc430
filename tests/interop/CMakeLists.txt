# What ./dev interop builds before it runs the Python tests here.
foreach(name fits programs)
  add_executable(interop_${name} EXCLUDE_FROM_ALL ${name}.cc)
  tracery_test_program(interop_${name})
  target_link_libraries(interop_${name} PRIVATE nlohmann_json::nlohmann_json)
endforeach()

add_custom_target(tracery_interop DEPENDS interop_fits interop_programs tracery_tool)
if(TRACERY_BUILD_EXAMPLES)
  add_dependencies(tracery_interop eight_schools)
endif()
