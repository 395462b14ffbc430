// MPI is loaded only under a launcher, so that no other run needs it. Its header gives the types,
// and its functions and handles are looked up by name.
#pragma once

#include <dlfcn.h>
#include <mpi.h>

#include <string>

// A symbol of the loaded library, looked up once for each place that names it. A program that links
// MPI itself may have its own copy of a handle, which the default order of search finds first.
#define TRACERY_MPI_SYMBOL(name)                            \
  [] {                                                      \
    static void* const address = dlsym(RTLD_DEFAULT, name); \
    return address;                                         \
  }()
#define TRACERY_MPI(function) reinterpret_cast<decltype(&(function))>(TRACERY_MPI_SYMBOL(#function))

#if defined(OPEN_MPI)
#define TRACERY_MPI_NAME "Open MPI"
#elif defined(MPICH_VERSION)
#define TRACERY_MPI_NAME "MPICH"
#else
#error "Tracery works with Open MPI and with the MPICH family. Configure with -DTRACERY_USE_MPI=OFF"
#endif

// Open MPI's handles are the addresses of its variables. MPICH's are numbers.
#ifdef OMPI_PREDEFINED_GLOBAL
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) static_cast<type>(TRACERY_MPI_SYMBOL(#global))
#endif

namespace tracery::detail::inline io {

// Returns why it is not loaded, or nothing if it is. The name is that of the build's MPI, which may
// be found where the loader looks, or else where the build found it.
inline std::string load_mpi(bool only_if_in_use) {
  const int mode = RTLD_NOW | RTLD_GLOBAL | (only_if_in_use ? RTLD_NOLOAD : 0);
  const bool may_load = !only_if_in_use || dlsym(RTLD_DEFAULT, "MPI_Initialized") != nullptr;
  for (const char* path : {TRACERY_MPI_FILE, TRACERY_MPI_FOLDER "/" TRACERY_MPI_FILE}) {
    if (may_load && dlopen(path, mode) != nullptr) return "";
  }
  return "the library of " TRACERY_MPI_NAME ", " TRACERY_MPI_FILE ", cannot be loaded. Install it";
}

}  // namespace tracery::detail::inline io
