#include "io/src/netcdf/library.h"

#include <dlfcn.h>
#include <tracery/pytree/error.h>

#include <string>

namespace tracery::detail::netcdf {
namespace {

void* loaded(void* address) {
  if (address == nullptr) throw Error(std::string("cannot load the netCDF library: ") + dlerror());
  return address;
}

Library load() {
  void* const handle = loaded(dlopen(TRACERY_NETCDF_LIBRARY, RTLD_NOW | RTLD_LOCAL));
#define TRACERY_FIND(name) \
  reinterpret_cast<decltype(&nc_##name)>(loaded(dlsym(handle, "nc_" #name))),
  return {TRACERY_NETCDF_FUNCTIONS(TRACERY_FIND)};
#undef TRACERY_FIND
}

}  // namespace

const Library& library() {
  static const Library functions = load();
  return functions;
}

}  // namespace tracery::detail::netcdf
