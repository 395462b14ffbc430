# The package for find_package(Tracery).
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Tracery)
get_target_property(libraries tracery INTERFACE_LINK_LIBRARIES)
install(TARGETS tracery ${libraries} EXPORT TraceryTargets)
install(TARGETS tracery_tool tracery_netcdf_helper)
foreach(library IN LISTS libraries)
  get_target_property(folder ${library} SOURCE_DIR)
  install(DIRECTORY ${folder}/include/ TYPE INCLUDE)
endforeach()
install(EXPORT TraceryTargets NAMESPACE Tracery:: DESTINATION ${package_dir})

configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/TraceryConfig.cmake.in TraceryConfig.cmake
                              INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(TraceryConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/TraceryConfig.cmake
              ${PROJECT_BINARY_DIR}/TraceryConfigVersion.cmake
              ${CMAKE_CURRENT_LIST_DIR}/TraceryPlainLibraries.cmake
              ${CMAKE_CURRENT_LIST_DIR}/TraceryModel.cmake DESTINATION ${package_dir})
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
