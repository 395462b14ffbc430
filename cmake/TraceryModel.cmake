# tracery_add_model and tracery_add_shared_model: a model that is quick to build again after an edit. It is installed with the
# package, so it may use nothing else of this folder.
include_guard(GLOBAL)
cmake_policy(VERSION 3.25)
include(CheckLinkerFlag)

option(TRACERY_FAST_LINKER "Link models with mold, lld or gold if one of them works" ON)

# tracery_add_model(NAME SOURCE...) adds the executable NAME, linked to Tracery::tracery.
function(tracery_add_model name)
  if(NOT ARGN)
    message(FATAL_ERROR "tracery_add_model(${name}): name its source files too")
  endif()
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE Tracery::tracery)
  _tracery_build_quickly(${name})
endfunction()

# tracery_add_shared_model(NAME SOURCE...) adds NAME.so, from sources with TRACERY_EXPORT_MODEL.
function(tracery_add_shared_model name)
  if(NOT ARGN)
    message(FATAL_ERROR "tracery_add_shared_model(${name}): name its source files too")
  endif()
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE Tracery::shared)
  # Hidden, or a model that is built and loaded again would share its statics with the old one.
  set_target_properties(${name} PROPERTIES PREFIX "" DEFINE_SYMBOL "" CXX_VISIBILITY_PRESET hidden)
  _tracery_build_quickly(${name})
endfunction()

function(_tracery_build_quickly name)
  # A model's code runs once, to be staged, so optimising it only slows the edit cycle.
  target_compile_options(${name} PRIVATE -O0)
  # These wait for the end of the folder, by when the caller has given the target its settings.
  cmake_language(EVAL CODE "
    cmake_language(DEFER CALL _tracery_share_precompiled_header [[${name}]])
    cmake_language(DEFER CALL _tracery_use_fast_linker [[${name}]])")
endfunction()

# A precompiled header is valid only under the flags that made it, so the models of a folder share
# one for each set of settings.
function(_tracery_share_precompiled_header model)
  # clang-tidy cannot read what g++ precompiles.
  foreach(property DISABLE_PRECOMPILE_HEADERS PRECOMPILE_HEADERS PRECOMPILE_HEADERS_REUSE_FROM
                   CXX_CLANG_TIDY)
    get_target_property(value ${model} ${property})
    if(value)
      return()
    endif()
  endforeach()

  set(properties COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_FLAGS COMPILE_OPTIONS CXX_EXTENSIONS
                 CXX_STANDARD CXX_VISIBILITY_PRESET EXPORT_COMPILE_COMMANDS INCLUDE_DIRECTORIES
                 LINK_LIBRARIES POSITION_INDEPENDENT_CODE VISIBILITY_INLINES_HIDDEN)
  file(RELATIVE_PATH settings ${CMAKE_BINARY_DIR} ${CMAKE_CURRENT_BINARY_DIR})
  foreach(property TYPE ${properties})
    get_property(value TARGET ${model} PROPERTY ${property})
    string(APPEND settings "\n${value}")
  endforeach()
  string(SHA1 hash "${settings}")
  string(SUBSTRING ${hash} 0 8 hash)
  set(header tracery_header_${hash})

  if(NOT TARGET ${header})
    file(CONFIGURE OUTPUT ${header}.cc CONTENT "// CMake precompiles only for a target with a source.")
    add_library(${header} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${header}.cc)
    foreach(property IN LISTS properties)
      get_property(value TARGET ${model} PROPERTY ${property})
      set_property(TARGET ${header} PROPERTY ${property} ${value})
    endforeach()
    # The property means -fPIC for a library, but -fPIE for a program.
    get_target_property(is_position_independent ${model} POSITION_INDEPENDENT_CODE)
    get_target_property(type ${model} TYPE)
    if(is_position_independent AND type STREQUAL EXECUTABLE)
      target_compile_options(${header} PRIVATE ${CMAKE_CXX_COMPILE_OPTIONS_PIE})
    endif()
    target_precompile_headers(${header} PRIVATE
                              "$<$<COMPILE_LANGUAGE:CXX>:<tracery/tracery.h$<ANGLE-R>>")
  endif()
  target_precompile_headers(${model} REUSE_FROM ${header})
endfunction()

# GNU ld takes seconds over a program that uses LLVM. A linker that the project names is left alone,
# as is link-time optimisation, which ties the linker to the compiler.
function(_tracery_use_fast_linker target)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
  set(flags "${CMAKE_CXX_FLAGS}")
  foreach(kind EXE MODULE SHARED)
    string(APPEND flags " ${CMAKE_${kind}_LINKER_FLAGS} ${CMAKE_${kind}_LINKER_FLAGS_${config}}")
  endforeach()
  foreach(property COMPILE_OPTIONS LINK_FLAGS LINK_LIBRARIES LINK_OPTIONS)
    get_property(value TARGET ${target} PROPERTY ${property})
    string(APPEND flags " ${value}")
  endforeach()
  if(NOT TRACERY_FAST_LINKER OR flags MATCHES "-fuse-ld=|--ld-path=|-flto")
    return()
  endif()
  foreach(property LINKER_TYPE INTERPROCEDURAL_OPTIMIZATION INTERPROCEDURAL_OPTIMIZATION_${config})
    get_target_property(value ${target} ${property})
    if(value)
      return()
    endif()
  endforeach()

  foreach(linker mold lld gold)
    # Looked for every time, so that configuring again notices one that came or went.
    find_program(tracery_${linker}_path ld.${linker} NO_CACHE)
    if(tracery_${linker}_path)
      check_linker_flag(CXX -fuse-ld=${linker} TRACERY_LINKS_WITH_${linker})
      if(TRACERY_LINKS_WITH_${linker})
        target_link_options(${target} BEFORE PRIVATE -fuse-ld=${linker})
        return()
      endif()
    endif()
  endforeach()
endfunction()
