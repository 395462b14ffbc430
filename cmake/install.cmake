# What is installed. The component `static` is apart, since only it needs other libraries' packages.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Tracery)

# The programs find the library wherever the prefix is moved. Libraries outside the system's folders
# are looked for where the build found them.
file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET tracery_tool APPEND PROPERTY INSTALL_RPATH $ORIGIN/${lib_from_bin})
set_target_properties(tracery_shared tracery_netcdf_helper PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS tracery_shared EXPORT TraceryTargets)
install(TARGETS tracery_tool tracery_netcdf_helper)
foreach(folder IN LISTS TRACERY_FOLDERS)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/${folder}/include/ TYPE INCLUDE)
endforeach()
install(EXPORT TraceryTargets NAMESPACE Tracery:: DESTINATION ${package_dir})

configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/TraceryConfig.cmake.in TraceryConfig.cmake
                              INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(TraceryConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/TraceryConfig.cmake
              ${PROJECT_BINARY_DIR}/TraceryConfigVersion.cmake
              ${CMAKE_CURRENT_LIST_DIR}/TraceryModel.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/tracery.pc.in tracery.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tracery.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/tracery)

install(TARGETS tracery_static ${TRACERY_LIBRARIES} EXPORT TraceryStaticTargets
        ARCHIVE COMPONENT static)
install(EXPORT TraceryStaticTargets NAMESPACE Tracery:: DESTINATION ${package_dir} COMPONENT static)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/TraceryPlainLibraries.cmake DESTINATION ${package_dir}
        COMPONENT static)
