tracery_add_library(COLD "cpp/|inspect/|llvm/|loops/|passes/[^/]*$")
target_link_libraries(tracery_compiler PRIVATE LLVM absl::flat_hash_map absl::strings $<BUILD_INTERFACE:Boost::headers>
                                               Threads::Threads)
target_include_directories(tracery_compiler SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})

file(GLOB snippets CONFIGURE_DEPENDS src/cpp/snippets/*.inc
     ${PROJECT_SOURCE_DIR}/core/internal/core/snippets/*.inc)
tracery_embed(tracery_compiler cpp/snippets.h snippet_files ${snippets})
