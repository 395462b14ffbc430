include(GNUInstallDirs)

function(tracery_set_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra
                         $<$<BOOL:${TRACERY_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# Makes the calling folder the library tracery_NAME, from every source under its src/.
# Internal headers are included from the project's root, as "core/src/program.h".
function(tracery_add_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cc)
  set(target tracery_${name})
  add_library(${target} STATIC ${sources})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_NAME ${name})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(
    ${target}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)
  # -O3 doubles the build time, and the hot loops are compiled at run time. A project that
  # includes this one and names no build type still gets a fast library.
  target_compile_options(${target} PRIVATE -fno-semantic-interposition
                         $<$<OR:$<CONFIG:Release>,$<CONFIG:>>:-O2>)
  if(name IN_LIST TRACERY_UNOPTIMISED_FOLDERS)
    target_compile_options(${target} PRIVATE -O0)
  endif()
  target_compile_definitions(${target} PRIVATE $<$<CONFIG:>:NDEBUG>)
  tracery_set_warnings(${target})
endfunction()

# Compiles the calling folder's src/NAME.proto into `target`, for the lite runtime. The header is
# included as <proto/NAME.pb.h>, from a system folder so that warnings and lint pass over it.
function(tracery_add_proto target name)
  set(folder ${PROJECT_BINARY_DIR}/generated/protobuf)
  set(stem ${folder}/proto/${name}.pb)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(
    OUTPUT ${stem}.cc ${stem}.h
    COMMAND protobuf::protoc --proto_path=proto=${CMAKE_CURRENT_SOURCE_DIR}/src
            --cpp_out=${folder} proto/${name}.proto
    DEPENDS src/${name}.proto
    VERBATIM)
  add_custom_target(tracery_${name}_proto DEPENDS ${stem}.h)
  add_dependencies(${target} tracery_${name}_proto)
  add_dependencies(tracery_lint_inputs tracery_${name}_proto)
  target_sources(${target} PRIVATE ${stem}.cc)
  set_source_files_properties(${stem}.cc PROPERTIES COMPILE_OPTIONS -w)
  target_include_directories(${target} SYSTEM PRIVATE ${folder})
  target_link_libraries(${target} PRIVATE protobuf::libprotobuf-lite)
endfunction()

# Compiles the text of the files that follow `folder` into `target`, as embed.cmake describes.
function(tracery_embed target header function folder)
  set(output ${PROJECT_BINARY_DIR}/generated/embedded/${function}.cc)
  set(script ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
  list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE paths)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DHEADER=${header} -DFUNCTION=${function} -DFOLDER=${folder}
            "-DFILES=${ARGN}" -DOUTPUT=${output} -P ${script}
    DEPENDS ${paths} ${script}
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()
