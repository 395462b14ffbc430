# Run as a script: writes to OUTPUT the FUNCTION that HEADER declares. It lists the path and text of
# each of FILES. A path is kept from the last src/ or internal/ on.
set(source "#include \"${HEADER}\"\n\n")
string(APPEND source "auto tracery::detail::${FUNCTION}() -> decltype(${FUNCTION}()) {\n  return {\n")
foreach(file IN LISTS FILES)
  file(READ ${file} text)
  string(REGEX REPLACE ".*/(src|internal)/" "" name ${file})
  string(APPEND source "    {\"${name}\", R\"tracery_asset(${text})tracery_asset\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${source}  };\n}\n")
