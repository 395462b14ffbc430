tracery_add_library(compiler)
target_link_libraries(tracery_compiler PRIVATE Threads::Threads)
target_link_libraries(tracery_compiler PUBLIC tracery_core PRIVATE LLVM absl::strings ${CMAKE_DL_LIBS})
target_include_directories(tracery_compiler SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})

# Exported C++ takes its helpers from these files; of two with one name, the first.
tracery_embed(
  tracery_compiler compiler/src/cpp/helpers.h helper_files ${PROJECT_SOURCE_DIR}
  compiler/src/cpp/runtime/arithmetic.h compiler/src/cpp/runtime/matrices.h
  compiler/src/cpp/runtime/special.h core/src/numerics/scalar.cc core/src/numerics/incomplete.cc)
