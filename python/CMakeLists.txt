# tracery-from-numpyro, a link to the script. Python finds the modules beside its target.
set(folder ${PROJECT_BINARY_DIR}/python)
set(script tracery_from_numpyro.py)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} tracery_import/*.py)
foreach(file ${script} ${modules})
  configure_file(${file} ${folder}/${file} COPYONLY)
endforeach()
file(CREATE_LINK python/${script} ${PROJECT_BINARY_DIR}/tracery-from-numpyro SYMBOLIC)
add_custom_command(
  OUTPUT ${folder}/tracery/program_pb2.py
  COMMAND protobuf::protoc --proto_path=tracery=${PROJECT_SOURCE_DIR}/exchange/src --python_out=${folder}
          tracery/program.proto
  DEPENDS ${PROJECT_SOURCE_DIR}/exchange/src/program.proto
  VERBATIM)
add_custom_target(tracery_python ALL DEPENDS ${folder}/tracery/program_pb2.py)
add_dependencies(tracery_tool tracery_python)

if(TRACERY_INSTALL)
  set(destination ${CMAKE_INSTALL_DATADIR}/tracery/python)
  install(PROGRAMS ${script} DESTINATION ${destination})
  install(FILES ${modules} DESTINATION ${destination}/tracery_import)
  install(FILES ${folder}/tracery/program_pb2.py DESTINATION ${destination}/tracery)
  file(RELATIVE_PATH target ${CMAKE_INSTALL_FULL_BINDIR}
       ${CMAKE_INSTALL_FULL_DATADIR}/tracery/python/${script})
  file(CREATE_LINK ${target} ${folder}/tracery-from-numpyro SYMBOLIC)
  install(FILES ${folder}/tracery-from-numpyro TYPE BIN)
endif()
