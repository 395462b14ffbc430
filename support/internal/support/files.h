// Reading files, and writing them so that a failure loses nothing. Errors name the file and the
// system's reason.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace tracery::detail::inline support {

// Throws "cannot ACTION 'PATH': REASON".
[[noreturn]] void fail_on_file(std::string_view action, const std::string& path,
                               std::error_code reason = {errno, std::generic_category()});

// Also reads pipes.
std::string read_file(const std::string& path, std::int64_t max_bytes);

// Up to `count` bytes. None if it cannot be read, or is a pipe, from which they would be lost.
std::string start_of_file(const std::string& path, std::size_t count);

// `path` if nothing is there, or else the first free name of NAME.stopped-1.EXTENSION, -2, ...
std::string path_without_result(const std::string& path);

// An open file, with reads and writes at an offset. Errors call it `name`.
class Descriptor {
 public:
  // Takes over the result of a system call. A negative one stands for no file.
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(const std::string& path, int flags, const std::string& name);
  ~Descriptor();
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }

  // A file in memory that holds the bytes.
  static Descriptor of_bytes(std::string_view bytes, const std::string& name);

  bool is_open() const { return number_ >= 0; }
  int number() const { return number_; }

  // 0 for a pipe or a device.
  std::int64_t size() const;
  void read_at(std::int64_t offset, std::span<char> bytes, const std::string& name) const;
  // Throws where passing `file_size_limit` would end the process with SIGXFSZ.
  void write_at(std::int64_t offset, std::string_view bytes, const std::string& name) const;
  // A network file system may report a failed write only at one of these.
  void sync(const std::string& name) const;
  void close(const std::string& name);

 private:
  int number_;
};

// As `ulimit -f` sets it.
std::int64_t file_size_limit();

// A file that takes its name only once it is whole, so that a partial one replaces nothing.
// Until then it has no name, and a killed process leaves nothing behind. Where the file system
// cannot do that, it is PATH.PID-HOST-N.partial, which the next writer of the path clears away.
class PendingFile {
 public:
  // Makes the folder if need be, and an empty temporary file in it, or throws. The file takes the
  // permissions of the one that it replaces, or else those of `sibling`. For NAME.stopped-1.EXT,
  // that is by default NAME.EXT.
  explicit PendingFile(std::string path, const std::string& sibling = "");
  // Removes the temporary file, unless it was committed.
  ~PendingFile();
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  const std::string& path() const { return path_; }
  // Leads to the temporary file, in this process.
  std::string temporary_path() const;

  Descriptor open() const;                   // for reading and writing
  void write(std::string_view bytes) const;  // appends
  // Waits until the contents are on the disk.
  void commit();
  void commit_without_waiting();

 private:
  void give_name(const std::string& target);

  std::string path_;
  std::string sibling_;
  Descriptor held_;   // keeps a file without a name alive, and one with a name locked
  std::string name_;  // of the temporary file, if it has one
};

// All at once.
void replace_file(const std::string& path, std::string_view bytes);

// Where a path leads, also through a link to a file that does not exist yet.
std::string target_of(const std::string& path);

}  // namespace tracery::detail::inline support
