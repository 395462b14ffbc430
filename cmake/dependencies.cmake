find_package(Threads REQUIRED)
find_package(absl REQUIRED)
find_package(BISON 3.8 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(xtensor REQUIRED)
find_package(yaml-cpp REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/TraceryPlainLibraries.cmake)

# LLVM's package accepts a request only for its very own version, so the newest is checked instead.
# Debian's default LLVM, which is too old, would be found before the others.
if(NOT LLVM_DIR)
  file(GLOB llvm_folders /usr/lib/llvm-19 /usr/lib/llvm-[2-9][0-9])
  list(REVERSE llvm_folders)
endif()
find_package(LLVM REQUIRED CONFIG HINTS ${llvm_folders})
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "Tracery needs LLVM 19 or later, but ${LLVM_DIR} has ${LLVM_PACKAGE_VERSION}. "
                      "Set LLVM_DIR to the folder of another's LLVMConfig.cmake.")
endif()

# Only Boost's headers are used, and they may be installed without its package.
find_package(Boost 1.74 QUIET CONFIG)
if(NOT TARGET Boost::headers)
  find_path(TRACERY_BOOST_INCLUDE_DIR boost/version.hpp REQUIRED)
  add_library(Boost::headers INTERFACE IMPORTED)
  target_include_directories(Boost::headers INTERFACE ${TRACERY_BOOST_INCLUDE_DIR})
endif()

# netCDF's package would link all that its library uses, by the paths of the system that built it.
find_path(TRACERY_NETCDF_INCLUDE_DIR netcdf.h REQUIRED)
find_library(TRACERY_NETCDF_LIBRARY netcdf REQUIRED)

# The target has a namespace from yaml-cpp 0.8.
add_library(tracery_yaml INTERFACE)
target_link_libraries(tracery_yaml INTERFACE $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)

set(TRACERY_HAS_MPI OFF)
if(TRACERY_USE_MPI)
  find_package(MPI COMPONENTS C)
  if(MPI_C_FOUND)
    set(TRACERY_HAS_MPI ON)
  endif()
endif()

# xtensor 0.24 needs these flags under clang 19.
add_library(tracery_xtensor INTERFACE)
target_link_libraries(tracery_xtensor INTERFACE xtensor)
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION MATCHES "^19\\.")
  target_compile_options(tracery_xtensor INTERFACE -fno-relaxed-template-template-args
                         -Wno-deprecated-no-relaxed-template-template-args)
endif()
