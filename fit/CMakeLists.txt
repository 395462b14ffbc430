tracery_add_library()
target_link_libraries(tracery_fit PRIVATE absl::strings $<BUILD_INTERFACE:Boost::headers>
                                          $<BUILD_INTERFACE:Eigen3::Eigen>)
