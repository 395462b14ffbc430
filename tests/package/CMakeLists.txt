# Tracery as other projects use it: installed, and through FetchContent.
set(program eight_schools.cc)

set(check ${CMAKE_CURRENT_SOURCE_DIR}/check)
set(settings ${program} -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER})
if(TRACERY_INSTALL)
  add_test(NAME Package.InstalledSharedLibraryServesCppCAndTheProgram
           COMMAND ${check} shared ${PROJECT_BINARY_DIR} ${settings} -DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS})
  set_tests_properties(Package.InstalledSharedLibraryServesCppCAndTheProgram
                       PROPERTIES ENVIRONMENT CC=${CMAKE_C_COMPILER})
  add_test(NAME Package.InstalledStaticLibrariesBuildAModel
           COMMAND ${check} static ${PROJECT_BINARY_DIR} ${settings} -DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS})
endif()
add_test(NAME Package.FetchedCopyIsOptimisedWithoutABuildType
         COMMAND ${check} fetched ${PROJECT_SOURCE_DIR} ${settings})

# Never built: it puts the program among the compile commands, for clang-tidy.
add_library(package_consumer OBJECT EXCLUDE_FROM_ALL consumer/${program})
target_link_libraries(package_consumer PRIVATE Tracery::tracery)
