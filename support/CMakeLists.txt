tracery_add_library()
target_link_libraries(tracery_support PRIVATE absl::strings Threads::Threads ${CMAKE_DL_LIBS}
                                              tracery_library_utf8proc)
