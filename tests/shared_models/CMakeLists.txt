# The shared objects that the tests of the C interface, of `tracery` and of the Python package load.
add_custom_target(shared_models)
foreach(name groups replicates shapes)
  tracery_add_shared_model(${name} ${name}.cc)
  tracery_set_warnings(${name})
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_dependencies(shared_models ${name})
endforeach()

# Never built: it gives clang-tidy their commands without the precompiled header.
add_library(shared_models_for_tools OBJECT EXCLUDE_FROM_ALL groups.cc replicates.cc shapes.cc)
target_link_libraries(shared_models_for_tools PRIVATE Tracery::shared)
