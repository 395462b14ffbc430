#include "io/src/pending_file.h"

#include <fcntl.h>
#include <tracery/pytree/error.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "core/src/origin.h"
#include "io/src/files.h"

namespace tracery::detail {
namespace {

namespace fs = std::filesystem;

// A link stays a link, and its target is replaced.
fs::path target_of(const std::string& path) {
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) fail_on_file("write", path, error);
  return target;
}

}  // namespace

PendingFile::PendingFile(std::string path) : path_(std::move(path)) {
  if (path_.empty()) throw Error("cannot write a file without a name");
  const fs::path target = target_of(path_);
  std::error_code error;
  if (!target.has_filename() || fs::is_directory(target, error)) {
    fail_on_file("write", path_, make_error_code(std::errc::is_a_directory));
  }
  if (fs::is_other(target, error)) {
    throw Error("cannot write '" + path_ + "': it is a device or a pipe, not a file");
  }
  if (access(target.c_str(), W_OK) != 0 && errno != ENOENT) fail_on_file("write", path_);
  fs::create_directories(target.parent_path(), error);
  if (error) fail_on_file("write", path_, error);

  static std::atomic<int> made;
  int descriptor = -1;
  while (descriptor < 0) {
    temporary_path_ = text(target.string(), '.', getpid(), '-', made++, ".partial");
    descriptor = open(temporary_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0 && errno != EEXIST) fail_on_file("write", path_);
  }
  close(descriptor);
}

PendingFile::~PendingFile() {
  if (!is_committed_) std::remove(temporary_path_.c_str());
}

void PendingFile::write(std::string_view bytes) const { append_to_file(temporary_path_, bytes); }

void PendingFile::commit_as(const std::string& path) {
  // Some file systems report a full disk only now.
  const int descriptor = open(temporary_path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail_on_file("write", path);
  const int reason = fsync(descriptor) == 0 ? 0 : errno;
  close(descriptor);
  if (reason != 0) fail_on_file("write", path, {reason, std::generic_category()});

  is_committed_ = true;  // from here on, a failure leaves the contents on disk
  if (std::rename(temporary_path_.c_str(), target_of(path).c_str()) != 0) {
    fail_on_file("rename the finished file", temporary_path_);
  }
}

void replace_file(const std::string& path, std::string_view bytes) {
  PendingFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace tracery::detail
