# The package, and beside it the script that tracery-from-numpyro links to. The package finds the
# library by a link too, so that it always has the one that it was built or installed with.
set(folder ${PROJECT_BINARY_DIR}/python)
set(script tracery_from_numpyro.py)
file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} tracery/*.py)
foreach(file ${script} ${modules} tracery/py.typed)
  configure_file(${file} ${folder}/${file} COPYONLY)
endforeach()
set(library libtracery.so.${TRACERY_SOVERSION})
file(CREATE_LINK python/${script} ${PROJECT_BINARY_DIR}/tracery-from-numpyro SYMBOLIC)
file(CREATE_LINK ../../${library} ${folder}/tracery/libtracery.so SYMBOLIC)

set(descriptor ${folder}/tracery/_importer/program.descriptor)
add_custom_command(
  OUTPUT ${descriptor}
  COMMAND protobuf::protoc --proto_path=${PROJECT_SOURCE_DIR}/exchange/src
          --descriptor_set_out=${descriptor} program.proto
  DEPENDS ${PROJECT_SOURCE_DIR}/exchange/src/program.proto
  VERBATIM)
add_custom_target(tracery_python DEPENDS ${descriptor})
add_dependencies(tracery_tool tracery_python)

if(TRACERY_INSTALL)
  set(destination ${CMAKE_INSTALL_DATADIR}/tracery/python)
  install(PROGRAMS ${script} DESTINATION ${destination})
  install(DIRECTORY tracery DESTINATION ${destination} PATTERN __pycache__ EXCLUDE)
  install(FILES ${descriptor} DESTINATION ${destination}/tracery/_importer)

  set(installed ${CMAKE_INSTALL_FULL_DATADIR}/tracery/python)
  file(RELATIVE_PATH to_script ${CMAKE_INSTALL_FULL_BINDIR} ${installed}/${script})
  file(RELATIVE_PATH to_library ${installed}/tracery ${CMAKE_INSTALL_FULL_LIBDIR}/${library})
  file(MAKE_DIRECTORY ${folder}/links)
  file(CREATE_LINK ${to_script} ${folder}/links/tracery-from-numpyro SYMBOLIC)
  file(CREATE_LINK ${to_library} ${folder}/links/libtracery.so SYMBOLIC)
  install(FILES ${folder}/links/tracery-from-numpyro TYPE BIN)
  install(FILES ${folder}/links/libtracery.so DESTINATION ${destination}/tracery)
endif()
