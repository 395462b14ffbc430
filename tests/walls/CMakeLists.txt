# Each folder's own include paths, for a test of what they reach.
foreach(folder IN LISTS TRACERY_FOLDERS)
  file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/${folder}.flags CONTENT
       "'-I$<JOIN:$<TARGET_PROPERTY:tracery_${folder},INCLUDE_DIRECTORIES>,' '-I>'")
endforeach()
add_test(NAME Walls.NoFolderReachesPrivateOrLaterHeaders
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${CMAKE_CXX_COMPILER} ${PROJECT_SOURCE_DIR}
                 ${TRACERY_FOLDERS})
