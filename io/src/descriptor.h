// An open file, and reads and writes at an offset in it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace tracery::detail {

// Errors call the file `name`.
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
  // A path that leads to the file, even if it has no name.
  std::string alias() const { return "/proc/self/fd/" + std::to_string(number_); }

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

}  // namespace tracery::detail
