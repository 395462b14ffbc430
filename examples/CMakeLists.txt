file(GLOB sources CONFIGURE_DEPENDS *.cc)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE Tracery::tracery)
  # A model's code runs once, to be staged, so optimising it only slows the edit cycle.
  target_compile_options(${name} PRIVATE -O0)
  tracery_set_warnings(${name})
endforeach()
