file(GLOB sources CONFIGURE_DEPENDS *.cc)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  tracery_add_model(${name} ${source})
  tracery_set_warnings(${name})
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endforeach()

# Never built: it gives clang-tidy and editors the examples' commands without the precompiled header.
add_library(examples_for_tools OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(examples_for_tools PRIVATE Tracery::tracery)
tracery_set_warnings(examples_for_tools)
