include(GNUInstallDirs)

function(tracery_set_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra
                         $<$<BOOL:${TRACERY_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# Adds sources, named from `root`, to `target`. Half the time for a source goes to its headers, so
# up to `most` of one directory are compiled together; an edit compiles only those again. CMake's own
# unity files hold absolute paths, which would keep checkouts from sharing ccache's objects. A source
# that already has settings of its own is compiled alone.
function(tracery_add_sources target root)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;OPTIONS")
  set(most 10)
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(GET source PARENT_PATH directory)
    get_property(own_options SOURCE ${root}/${source} PROPERTY COMPILE_OPTIONS)
    get_property(own_definitions SOURCE ${root}/${source} PROPERTY COMPILE_DEFINITIONS)
    if(own_options OR own_definitions)
      set(directory ${source})
    endif()
    string(MAKE_C_IDENTIFIER "${target}/${directory}" group)
    list(APPEND groups ${group})
    list(APPEND ${group}_sources ${source})
  endforeach()
  list(REMOVE_DUPLICATES groups)

  foreach(group IN LISTS groups)
    list(LENGTH ${group}_sources count)
    math(EXPR parts "(${count} + ${most} - 1) / ${most}")
    foreach(part RANGE 1 ${parts})
      math(EXPR first "${count} * (${part} - 1) / ${parts}")
      math(EXPR length "${count} * ${part} / ${parts} - ${first}")
      list(SUBLIST ${group}_sources ${first} ${length} members)
      if(TRACERY_UNITY_BUILD AND length GREATER 1)
        list(GET members 0 leader)
        string(MAKE_C_IDENTIFIER ${leader} leader)
        set(files ${CMAKE_CURRENT_BINARY_DIR}/unity/${target}/${leader}.cc)
        list(TRANSFORM members REPLACE ".+" "#include \"\\0\"  // NOLINT(bugprone-suspicious-include)")
        list(JOIN members "\n" lines)
        file(CONFIGURE OUTPUT ${files} CONTENT "@lines@\n" @ONLY)
      else()
        list(TRANSFORM members PREPEND ${root}/ OUTPUT_VARIABLE files)
      endif()
      target_sources(${target} PRIVATE ${files})
      set_property(SOURCE ${files} APPEND PROPERTY COMPILE_OPTIONS ${arg_OPTIONS})
    endforeach()
  endforeach()
  target_include_directories(${target} PRIVATE ${root})
  # g++ takes a source that is included for a header, in which private types would be a fault.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

# Lets `target` include the internal headers of these folders, as "core/program.h".
function(tracery_see_internals target)
  foreach(folder IN LISTS ARGN)
    if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/internal)
      target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/${folder}/internal)
    endif()
  endforeach()
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()

# Makes the calling folder the library tracery_FOLDER, from every source under its src/. It can
# include its own headers, and the public and internal ones of the folders before it. No include
# path leads to the src/ of another folder.
#
# COLD is a pattern for the sources that run once for a model, and not for each draw or cell. They
# are optimised lightly, which halves their time to build.
function(tracery_add_library)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" COLD "")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  set(target tracery_${folder})
  add_library(${target} STATIC)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_NAME ${folder}
                                             CXX_VISIBILITY_PRESET hidden)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

  list(FIND TRACERY_FOLDERS ${folder} place)
  list(SUBLIST TRACERY_FOLDERS 0 ${place} earlier)
  tracery_see_internals(${target} ${folder} ${earlier})
  if(earlier)
    list(GET earlier -1 previous)
    target_link_libraries(${target} PUBLIC tracery_${previous})
  endif()

  set(root ${CMAKE_CURRENT_SOURCE_DIR}/src)
  file(GLOB_RECURSE hot CONFIGURE_DEPENDS RELATIVE ${root} src/*.cc)
  set(cold "")
  if(arg_COLD)
    set(cold ${hot})
    list(FILTER cold INCLUDE REGEX "^(${arg_COLD})")
    list(FILTER hot EXCLUDE REGEX "^(${arg_COLD})")
  endif()

  # -O3 doubles the build time, and a model's own loops are compiled at run time. A project that
  # includes this one and names no build type still gets a fast library.
  set(is_optimised $<OR:$<CONFIG:Release>,$<CONFIG:>>)
  if(folder IN_LIST TRACERY_UNOPTIMISED_FOLDERS)
    set(is_optimised 0)
    target_compile_options(${target} PRIVATE -O0)
  endif()
  target_compile_options(${target} PRIVATE -fno-semantic-interposition $<${is_optimised}:-O2>)
  tracery_add_sources(${target} ${root} SOURCES ${hot})
  tracery_add_sources(${target} ${root} SOURCES ${cold} OPTIONS $<${is_optimised}:-Og>)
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

# Compiles the text of the files that follow `function` into `target`, as embed.cmake describes.
function(tracery_embed target header function)
  set(output ${PROJECT_BINARY_DIR}/generated/embedded/${function}.cc)
  set(script ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DHEADER=${header} -DFUNCTION=${function}
            "-DFILES=${ARGN}" -DOUTPUT=${output} -P ${script}
    DEPENDS ${ARGN} ${script}
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()
