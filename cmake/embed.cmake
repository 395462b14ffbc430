# Run as a script: writes to OUTPUT the FUNCTION that HEADER declares. It lists the name and text of
# each of FILES, which are named by their paths from FOLDER.
set(source "#include \"${HEADER}\"\n\n")
string(APPEND source "auto tracery::detail::${FUNCTION}() -> decltype(${FUNCTION}()) {\n  return {\n")
foreach(name IN LISTS FILES)
  file(READ ${FOLDER}/${name} text)
  string(APPEND source "    {\"${name}\", R\"tracery_asset(${text})tracery_asset\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${source}  };\n}\n")
