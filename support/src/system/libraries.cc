#include "support/system.h"

#include <dlfcn.h>
#include <link.h>

namespace tracery::detail::inline support::os {

std::optional<LoadedFile> file_at(std::uintptr_t address) {
  Dl_info symbol;
  void* found = nullptr;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the unwinder gives addresses as integers
  if (dladdr1(reinterpret_cast<void*>(address), &symbol, &found, RTLD_DL_LINKMAP) == 0) return {};
  const link_map& object = *static_cast<const link_map*>(found);
  return LoadedFile{*object.l_name != '\0' ? object.l_name : "/proc/self/exe", object.l_addr};
}

bool is_system_library(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.starts_with("libc.so") || name.starts_with("libstdc++.so") ||
         name.starts_with("libc++.so");
}

// glibc has all that we use from 2.35 on x86-64, and from 2.40 on ARM64.
void* vector_function(const std::string& name, int operands, int lanes) {
  static void* const library = dlopen("libmvec.so.1", RTLD_NOW);
#if defined(__x86_64__)
  const char instruction_set = lanes == 8 ? 'e' : lanes == 4 ? 'd' : 'b';
#else
  const char instruction_set = 'n';
#endif
  const std::string symbol = std::string("_ZGV") + instruction_set + 'N' + std::to_string(lanes) +
                             std::string(operands, 'v') + '_' + name;
  void* const function = library != nullptr ? dlsym(library, symbol.c_str()) : nullptr;
  return function != nullptr ? function : sleef_function(name, lanes);
}

void* sleef_function(const std::string& name, int lanes) {
  static void* const library = dlopen("libsleef.so.3", RTLD_NOW);
  if (library == nullptr) return nullptr;
  // By the error in tenths of the last place, quickest first. glibc's bound is 4 places.
  for (const char* bound : {"_u35", "_u15", "_u10"}) {
    const std::string symbol = "Sleef_" + name + 'd' + std::to_string(lanes) + bound;
    if (void* const function = dlsym(library, symbol.c_str())) return function;
  }
  return nullptr;
}

}  // namespace tracery::detail::inline support::os
