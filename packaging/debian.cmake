# The Debian package, for cpack. It has all but the static libraries.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME tracery)
set(CPACK_PACKAGE_CONTACT "The Tracery project")
set(CPACK_PACKAGE_DESCRIPTION
    "The shared library and its headers, the program tracery, and the Python package.")
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};Tracery;shared;/")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# SLEEF and MPI are loaded by name, so the linker's lists do not show them. LLVM's library is linked
# through a link that its development package owns, so dpkg-shlibdeps finds it only at times.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libsleef3, libllvm${LLVM_VERSION_MAJOR}")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++ | clang, cmake (>= 3.25), make | ninja-build, mold")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "openmpi-bin, pkgconf, python3")
include(CPack)
