# Each NAME_fuzz.cc is a target; see fuzz.h. NAME_replay reads seeds/NAME/ as a test, and
# NAME_fuzzer searches on from there.
add_library(fuzz_support OBJECT entry.cc)
tracery_test_program(fuzz_support)
target_link_libraries(fuzz_support PUBLIC Tracery::static GTest::gtest ZLIB::ZLIB Boost::headers)
target_include_directories(fuzz_support SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/generated/protobuf)

add_library(fuzz_replay OBJECT replay.cc)
tracery_test_program(fuzz_replay)
target_link_libraries(fuzz_replay PUBLIC fuzz_support)

set(readers pytree data stan io exchange)
file(GLOB sources CONFIGURE_DEPENDS *_fuzz.cc)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM target)
  string(REGEX REPLACE "_fuzz$" "" name ${target})
  add_library(${target} OBJECT ${source})
  tracery_test_program(${target} ${readers} compiler)
  target_link_libraries(${target} PUBLIC fuzz_support)

  add_executable(${name}_replay)
  target_link_libraries(${name}_replay PRIVATE ${target} fuzz_replay verify_passes)
  _tracery_use_fast_linker(${name}_replay)
  add_test(NAME FuzzSeeds.${name} COMMAND ${name}_replay ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name})

  if(TRACERY_BUILD_FUZZERS)
    add_executable(${name}_fuzzer EXCLUDE_FROM_ALL)
    target_link_libraries(${name}_fuzzer PRIVATE ${target} fuzz_support verify_passes)
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
    _tracery_use_fast_linker(${name}_fuzzer)
  endif()
endforeach()

# Only the folders with readers report their coverage, which slows them.
if(TRACERY_BUILD_FUZZERS)
  foreach(folder IN LISTS readers)
    target_compile_options(tracery_${folder} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
endif()
