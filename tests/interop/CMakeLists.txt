# What ./dev interop builds before it runs the Python tests here.
foreach(name fields fits programs)
  add_executable(interop_${name} EXCLUDE_FROM_ALL ${name}.cc)
  tracery_test_program(interop_${name})
  target_link_libraries(interop_${name} PRIVATE nlohmann_json::nlohmann_json)
endforeach()

target_include_directories(interop_fields PRIVATE ${PROJECT_SOURCE_DIR}/examples)
# An ExternalOp is the user's own code, and is timed.
target_compile_options(interop_fields PRIVATE -O2)

add_custom_target(tracery_interop DEPENDS interop_fields interop_fits interop_programs tracery_tool)
if(TRACERY_BUILD_EXAMPLES)
  add_dependencies(tracery_interop eight_schools)
endif()
