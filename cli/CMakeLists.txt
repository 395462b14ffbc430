tracery_add_library(cli)
target_link_libraries(tracery_cli PUBLIC tracery_io PRIVATE $<BUILD_INTERFACE:CLI11::CLI11>)
