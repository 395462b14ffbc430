#include "core/src/origin.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace tracery::detail {
namespace {

thread_local Location user_location;
thread_local const std::string* site_name = nullptr;

bool is_library_file(std::string_view file) {
  constexpr std::string_view here = __FILE__;
  constexpr std::string_view root = here.substr(0, here.rfind("core/src/"));
  constexpr std::array<std::string_view, 7> folders{
      "core/src/", "distributions/src/", "handlers/src/", "compiler/src/", "infer/src/", "io/src/",
      "cli/src/"};
  if (!file.starts_with(root)) return false;
  file.remove_prefix(root.size());
  return std::ranges::any_of(folders, [&](auto folder) { return file.starts_with(folder); });
}

}  // namespace

void note_location(Location where) {
  // Every op comes here, mostly from the same few of our files.
  thread_local std::array<const char*, 61> library_files{};
  const char*& known =
      library_files[reinterpret_cast<std::uintptr_t>(where.file) % library_files.size()];
  if (where.file == nullptr || where.file == known) return;
  if (where.file != user_location.file && is_library_file(where.file)) {
    known = where.file;
  } else {
    user_location = where;
  }
}

Origin current_origin() {
  if (site_name == nullptr) return {user_location, nullptr};
  // The equations of one site share its name.
  thread_local std::shared_ptr<const std::string> shared;
  if (!shared || *shared != *site_name) shared = std::make_shared<std::string>(*site_name);
  return {user_location, shared};
}

Location current_location() { return user_location; }

OriginScope::OriginScope(Location location, const std::string* site)
    : outer_location_(user_location), outer_site_(site_name) {
  note_location(location);
  site_name = site;
}

OriginScope::OriginScope(const Origin& origin) : OriginScope(origin.location, origin.site.get()) {}

OriginScope::~OriginScope() {
  user_location = outer_location_;
  site_name = outer_site_;
}

std::string at_origin(const std::string& message) {
  std::string whole = site_name != nullptr ? text("site '", *site_name, "': ", message) : message;
  if (user_location.file != nullptr) {
    whole += text(" (", user_location.file, ":", user_location.line, ")");
  }
  return whole;
}

}  // namespace tracery::detail
