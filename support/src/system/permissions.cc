#include "support/system.h"

#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <optional>

namespace tracery::detail::inline support::os {
namespace {

constexpr const char* posix_list = "system.posix_acl_access";

std::optional<std::string> extended_attribute(const std::string& path, const char* name) {
  std::string value(XATTR_SIZE_MAX, '\0');
  const ssize_t size = getxattr(path.c_str(), name, value.data(), value.size());
  if (size < 0) return {};
  value.resize(size);
  return value;
}

bool set(int file, const char* name, const std::string& value) {
  return fsetxattr(file, name, value.data(), value.size(), 0) == 0;
}

}  // namespace

void copy_permissions(const std::string& from, int file) {
  struct stat old{};
  struct stat current{};
  if (stat(from.c_str(), &old) != 0 || fstat(file, &current) != 0) return;
  // Only root may give a file away, but its owner may choose among their own groups.
  const bool has_group = fchown(file, old.st_uid, old.st_gid) == 0 ||
                         fchown(file, current.st_uid, old.st_gid) == 0 ||
                         current.st_gid == old.st_gid;
  mode_t mode = old.st_mode & ACCESSPERMS;
  if (!has_group) {
    const mode_t of_everyone = mode & (mode >> 3U) & S_IRWXO;
    mode = (mode & S_IRWXU) | (of_everyone << 3U) | of_everyone;
  }

  // The folder's default list may name users whom the old file kept out.
  fremovexattr(file, posix_list);
  if (const auto list = extended_attribute(from, posix_list)) {
    if (!has_group || !set(file, posix_list, *list)) mode &= S_IRWXU;
  }
  fchmod(file, mode);  // fails only where the file system has no modes
  // NFS rewrites its list when the mode changes, so that comes last.
  for (const char* name : {"system.nfs4_acl", "security.selinux"}) {
    if (const auto value = extended_attribute(from, name); value && has_group) {
      set(file, name, *value);
    }
  }
}

}  // namespace tracery::detail::inline support::os
