tracery_add_library(compiler)
target_link_libraries(tracery_compiler PUBLIC tracery_core PRIVATE LLVM absl::strings ${CMAKE_DL_LIBS})
target_include_directories(tracery_compiler SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
