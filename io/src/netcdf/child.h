// A short-lived copy of this process, which does all the work of libnetcdf. That library is not
// thread-safe, and HDF5 under it crashes or hangs on damaged files and after a failed write.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace tracery::detail::netcdf {

// The child's end of the pipe to its parent.
class Parent {
 public:
  explicit Parent(int descriptor) : descriptor_(descriptor) {}

  void send(const void* bytes, std::size_t size) const;
  void send(std::int64_t number) const { send(&number, sizeof number); }
  void send(std::string_view text) const;
  // Ends the child, and makes the parent throw. An exception could wait for a lock that another
  // thread held at the fork.
  [[noreturn]] void fail(std::string_view reason) const;

 private:
  int descriptor_;
};

// The parent's end. Its errors are "FAILURE: REASON".
class Child {
 public:
  // `work` has no descriptors but the `kept`, and what it prints is lost. `crash` is the reason to
  // give if it dies.
  Child(std::string failure, std::string crash, std::vector<int> kept,
        const std::function<void(const Parent&)>& work);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  // Each takes what one `send` gave.
  void receive(void* bytes, std::size_t size) const;
  std::int64_t receive_count(std::int64_t most) const;
  std::string receive_text(std::int64_t longest) const;
  // Returns once the work has ended well.
  void wait() const { receive(nullptr, 0); }

  [[noreturn]] void fail(std::string_view reason) const;

 private:
  void read_exactly(void* bytes, std::size_t size) const;

  std::string failure_;
  std::string crash_;
  int descriptor_ = -1;
  pid_t id_ = -1;
};

}  // namespace tracery::detail::netcdf
