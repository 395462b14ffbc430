tracery_add_library(infer)
target_link_libraries(tracery_infer PUBLIC tracery_handlers tracery_compiler
                      PRIVATE Threads::Threads absl::strings absl::flat_hash_set)
target_include_directories(tracery_infer SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
target_link_libraries(tracery_infer PRIVATE $<BUILD_INTERFACE:Boost::headers>
                                            $<BUILD_INTERFACE:Eigen3::Eigen>)
