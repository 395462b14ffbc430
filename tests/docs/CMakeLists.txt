# The tutorial's C++ blocks, joined, are a program. It runs as the page says, in both of its ways.
set(docs ${PROJECT_SOURCE_DIR}/docs)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${docs}/tutorial.md)
file(READ ${docs}/tutorial.md rest)
string(REGEX MATCH "\n\\./harvest ([^\n]*)" command "${rest}")
separate_arguments(flags UNIX_COMMAND "${CMAKE_MATCH_1}")
set(code "")
while(rest MATCHES "```cpp\n([^`]*)```(.*)")
  string(APPEND code "${CMAKE_MATCH_1}")
  set(rest "${CMAKE_MATCH_2}")
endwhile()
file(CONFIGURE OUTPUT harvest.cc CONTENT "@code@" @ONLY)
tracery_add_model(harvest ${CMAKE_CURRENT_BINARY_DIR}/harvest.cc)
tracery_set_warnings(harvest)

set(check ${CMAKE_CURRENT_SOURCE_DIR}/check $<TARGET_FILE:harvest>)
add_test(NAME Tutorial.Program COMMAND ${check})
add_test(NAME Tutorial.CommandLine COMMAND ${check} ${flags})
foreach(way Program CommandLine)
  configure_file(${docs}/harvest.csv ${way}/harvest.csv COPYONLY)
  set_tests_properties(Tutorial.${way} PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${way})
endforeach()

# The first C++ block of every other page goes on from the tutorial's model and fit.
string(REGEX REPLACE "int main.*" "" code "${code}")
string(APPEND code [[
int main() {
  const Data data = Data::read("harvest.csv");
  const auto model = [&] { harvest(data, true); };
  const Fit fit = nuts(model, {.seed = 1, .coords = data.coords()});
]])
file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${docs} ${docs}/*.md)
list(REMOVE_ITEM pages tutorial.md)
foreach(page IN LISTS pages)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${docs}/${page})
  file(READ ${docs}/${page} text)
  # The example of scaling.md is part of a model.
  if(NOT page STREQUAL scaling.md AND text MATCHES "```cpp\n([^`]*)```")
    string(APPEND code "{\nstd::cout << \"${page}\" << std::endl;\n${CMAKE_MATCH_1}}\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT openings.cc CONTENT "@code@}\n" @ONLY)
tracery_add_model(openings ${CMAKE_CURRENT_BINARY_DIR}/openings.cc)
add_test(NAME Manual.OpeningExamples COMMAND openings)
configure_file(${docs}/harvest.csv Openings/harvest.csv COPYONLY)
set_tests_properties(Manual.OpeningExamples
                     PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/Openings)
