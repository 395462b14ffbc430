#include "support/files.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <tracery/support/error.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "support/system.h"

namespace tracery::detail::inline support {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view partial = ".partial";
constexpr std::string_view digits = "0123456789";

// Leaves room for the rest of a temporary name, in the 255 bytes that a name may have.
std::string temporary_stem(const fs::path& target) {
  constexpr std::size_t longest = 200;
  return target.filename().string().substr(0, longest) + '.';
}

std::string host_tag() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return absl::StrCat("-", static_cast<std::uint32_t>(std::hash<std::string_view>()(name.data())),
                      "-");
}

std::string new_temporary_name(const fs::path& target) {
  static std::atomic<int> made;
  return target.parent_path() /
         (absl::StrCat(temporary_stem(target), getpid(), host_tag(), made++) += partial);
}

// `tag` is the PID-HOST-N of the file's name.
bool is_abandoned(const fs::path& file, const std::string& tag) {
  const Descriptor opened(open(file.c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!opened.is_open()) return false;
  if (flock(opened.number(), LOCK_EX | LOCK_NB) == 0) return true;
  // Without locks, only a process of this host can be known to have ended.
  pid_t writer = 0;
  return errno != EWOULDBLOCK && absl::StrContains(tag, host_tag()) &&
         absl::SimpleAtoi(tag.substr(0, tag.find('-')), &writer) && kill(writer, 0) != 0 &&
         errno == ESRCH;
}

void remove_abandoned(const fs::path& target) {
  const std::string stem = temporary_stem(target);
  std::error_code error;
  for (fs::directory_iterator entry(target.parent_path(), error), end; entry != end;
       entry.increment(error)) {
    std::string tag = entry->path().filename();
    if (!tag.starts_with(stem) || !tag.erase(0, stem.size()).ends_with(partial)) continue;
    tag.resize(tag.size() - partial.size());
    if (tag.find('-') == tag.npos || tag.find_first_not_of("0123456789-") != tag.npos) continue;
    if (is_abandoned(entry->path(), tag)) std::remove(entry->path().c_str());
  }
}

// The reverse of `path_without_result`. Empty for a name that it does not give.
std::string path_of_result(const fs::path& path) {
  constexpr std::string_view mark = ".stopped-";
  std::string name = path.filename();
  const std::size_t at = name.rfind(mark);
  if (at == name.npos) return "";
  return path.parent_path() / name.erase(at, name.find_first_not_of(digits, at + mark.size()) - at);
}

bool is_there(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

// A run may have more chains, each with a file, than it may have open files.
bool are_descriptors_short(const Descriptor& newest) {
  rlimit limit{};
  return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
         std::cmp_greater(newest.number(), limit.rlim_cur / 2);
}

}  // namespace

std::string target_of(const std::string& path) {
  constexpr int most_links = 40;
  std::error_code error;
  fs::path target = fs::absolute(path, error);
  for (int links = 0; links < most_links && fs::is_symlink(target, error); ++links) {
    target = target.parent_path() / fs::read_symlink(target, error);
  }
  const fs::path plain = fs::weakly_canonical(target, error);
  return error ? target : plain;
}

PendingFile::PendingFile(std::string path, const std::string& sibling)
    : path_(std::move(path)), sibling_(sibling.empty() ? path_of_result(path_) : sibling) {
  if (path_.empty()) throw Error("cannot write a file without a name");
  const fs::path target = target_of(path_);  // a link stays a link, and its target is replaced
  std::error_code error;
  if (!target.has_filename() || fs::is_directory(target, error)) {
    fail_on_file("write", path_, make_error_code(std::errc::is_a_directory));
  }
  if (fs::is_other(path_, error)) {
    throw Error("cannot write '" + path_ + "': it is a device or a pipe, not a file");
  }
  if (access(target.c_str(), W_OK) != 0 && errno != ENOENT) fail_on_file("write", path_);
  fs::create_directories(target.parent_path(), error);
  if (error) fail_on_file("write", path_, error);
  remove_abandoned(target);

  // Whoever could open it now could go on reading after it has become private.
  const mode_t mode = is_there(target) || is_there(sibling_) ? 0600 : 0666;
  held_ = Descriptor(os::open_unnamed_file(target.parent_path(), mode));
  if (!held_.is_open()) {
    do {
      name_ = new_temporary_name(target);
      held_ = Descriptor(::open(name_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode));
      if (!held_.is_open() && errno != EEXIST) fail_on_file("write", path_);
    } while (!held_.is_open());
  }
  flock(held_.number(), LOCK_EX | LOCK_NB);  // tells `is_abandoned`, where there are locks
  if (are_descriptors_short(held_)) {
    give_name(target);
    held_ = Descriptor();
  }
}

PendingFile::~PendingFile() {
  if (!name_.empty()) std::remove(name_.c_str());
}

std::string PendingFile::temporary_path() const {
  return name_.empty() ? os::path_of_descriptor(held_.number()) : name_;
}

Descriptor PendingFile::open() const {
  Descriptor file(held_.is_open() ? fcntl(held_.number(), F_DUPFD_CLOEXEC, 0)
                                  : ::open(name_.c_str(), O_RDWR | O_CLOEXEC));
  if (!file.is_open()) fail_on_file("write", path_);
  return file;
}

void PendingFile::write(std::string_view bytes) const {
  Descriptor file = open();
  file.write_at(file.size(), bytes, path_);
  file.close(path_);
}

void PendingFile::commit() {
  open().sync(path_);
  commit_without_waiting();
}

void PendingFile::commit_without_waiting() {
  const fs::path target = target_of(path_);
  os::copy_permissions(is_there(target) ? target.string() : sibling_, open().number());
  std::error_code ignored;
  fs::create_directories(target.parent_path(), ignored);  // it looked empty, so it may be gone
  give_name(target);
  const std::string finished = std::exchange(name_, "");  // a failure now leaves it on the disk
  if (std::rename(finished.c_str(), target.c_str()) == 0) return;
  const std::string reason = std::generic_category().message(errno);
  const std::string apart = path_without_result(target);
  throw Error("cannot replace '" + path_ + "': " + reason + "; the new file is '" +
              (std::rename(finished.c_str(), apart.c_str()) == 0 ? apart : finished) + "'");
}

// A link cannot take the place of a file, so even a finished one has this name for a moment.
void PendingFile::give_name(const std::string& target) {
  while (name_.empty()) {
    const std::string name = new_temporary_name(target);
    if (os::name_file(held_.number(), name)) {
      name_ = name;
    } else if (errno != EEXIST) {
      fail_on_file("write", path_);
    }
  }
}

void replace_file(const std::string& path, std::string_view bytes) {
  PendingFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace tracery::detail::inline support
