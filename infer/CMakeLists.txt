tracery_add_library(COLD "checking/")
target_link_libraries(tracery_infer PRIVATE absl::strings Threads::Threads
                                            $<BUILD_INTERFACE:Boost::headers>
                                            $<BUILD_INTERFACE:Eigen3::Eigen>)
