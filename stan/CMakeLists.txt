tracery_add_library(COLD "syntax|check|library|sites|stan_model")
target_link_libraries(tracery_stan PRIVATE absl::flat_hash_map absl::inlined_vector absl::strings)

# The parser's header is included as <stan/grammar.h>, from a system folder so that warnings and lint
# pass over it.
set(folder ${PROJECT_BINARY_DIR}/generated/bison)
file(MAKE_DIRECTORY ${folder}/stan)
add_custom_command(
  OUTPUT ${folder}/stan/grammar.cc ${folder}/stan/grammar.h
  COMMAND ${BISON_EXECUTABLE} --no-lines --header=grammar.h --output=grammar.cc
          ${CMAKE_CURRENT_SOURCE_DIR}/src/syntax/grammar.y
  WORKING_DIRECTORY ${folder}/stan
  DEPENDS src/syntax/grammar.y
  VERBATIM)
add_custom_target(tracery_grammar DEPENDS ${folder}/stan/grammar.h)
add_dependencies(tracery_stan tracery_grammar)
add_dependencies(tracery_lint_inputs tracery_grammar)
target_sources(tracery_stan PRIVATE ${folder}/stan/grammar.cc)
set_source_files_properties(${folder}/stan/grammar.cc PROPERTIES COMPILE_OPTIONS "-w;-Og")
target_include_directories(tracery_stan SYSTEM PRIVATE ${folder})
