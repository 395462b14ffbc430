#include "support/system.h"

#include <sys/prctl.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace tracery::detail::inline support::os {
namespace {

// Empty if it cannot be read.
std::string file_of_process(pid_t process, const char* name) {
  std::ifstream file("/proc/" + std::to_string(process) + '/' + name, std::ios::binary);
  std::ostringstream contents;
  contents << file.rdbuf();
  return std::move(contents).str();
}

}  // namespace

std::string program_path() {
  std::error_code unknown;
  return std::filesystem::read_symlink("/proc/self/exe", unknown);
}

pid_t parent_of(pid_t process) {
  const std::string status = file_of_process(process, "status");
  const std::string_view field = "\nPPid:";
  const std::size_t at = status.find(field);
  if (at == std::string::npos) return 0;
  return static_cast<pid_t>(std::strtol(status.c_str() + at + field.size(), nullptr, 10));
}

bool has_setting(pid_t process, const std::string& setting) {
  const std::string environment = '\0' + file_of_process(process, "environ");
  return environment.find('\0' + setting + '\0') != std::string::npos;
}

bool has_loaded(pid_t process, const std::string& library) {
  return file_of_process(process, "maps").find('/' + library) != std::string::npos;
}

void end_with_parent() { prctl(PR_SET_PDEATHSIG, SIGKILL); }

}  // namespace tracery::detail::inline support::os
