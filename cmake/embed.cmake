# Run as a script: writes to OUTPUT the function of io/src/page/assets.h, holding the text of FILES,
# which are named by their paths from FOLDER.
set(source "#include \"io/src/page/assets.h\"\n\n")
string(APPEND source "std::vector<tracery::detail::Asset> tracery::detail::assets() {\n  return {\n")
foreach(name IN LISTS FILES)
  file(READ ${FOLDER}/${name} text)
  string(APPEND source "    {\"${name}\", R\"tracery_asset(${text})tracery_asset\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${source}  };\n}\n")
