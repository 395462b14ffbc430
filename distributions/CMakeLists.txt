tracery_add_library(COLD ".")
target_link_libraries(tracery_distributions PRIVATE $<BUILD_INTERFACE:Boost::headers>)
