#include "io/src/netcdf/child.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <tracery/pytree/error.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <system_error>
#include <utility>

namespace tracery::detail::netcdf {
namespace {

// Each message starts with its size, and a reason to fail with the negative of that.
constexpr std::int64_t longest_reason = 4096;

void write_all(int descriptor, const void* bytes, std::size_t size) {
  for (const char* next = static_cast<const char*>(bytes); size > 0;) {
    const ssize_t count = write(descriptor, next, size);
    if (count < 0) _exit(1);
    next += count;
    size -= count;
  }
}

// A fault ends the child, whatever handlers the program has. Ctrl-C is for the parent to weigh.
void reset_signals() {
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int fatal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF}) {
    std::signal(fatal, SIG_DFL);
    sigdelset(&blocked, fatal);
  }
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
}

// The others may hold another thread's pipe open, or its lock on a file.
void keep_only(std::vector<int>& kept) {
  std::ranges::sort(kept);
  int first = 0;
  for (const int descriptor : kept) {
    if (descriptor > first) close_range(first, descriptor - 1, 0);
    first = descriptor + 1;
  }
  close_range(first, ~0U, 0);
  // Takes up the standard streams' numbers, so that nothing is printed into a file.
  while (true) {
    const int descriptor = open("/dev/null", O_RDWR);
    if (descriptor < 0 || descriptor >= STDERR_FILENO) return;
  }
}

}  // namespace

void Parent::send(const void* bytes, std::size_t size) const {
  write_all(descriptor_, &size, sizeof size);
  write_all(descriptor_, bytes, size);
}

void Parent::send(std::string_view text) const {
  send(std::ssize(text));
  send(text.data(), text.size());
}

void Parent::fail(std::string_view reason) const {
  const std::int64_t size = -std::min(std::ssize(reason), longest_reason);
  write_all(descriptor_, &size, sizeof size);
  write_all(descriptor_, reason.data(), -size);
  _exit(1);
}

Child::Child(std::string failure, std::string crash, std::vector<int> kept,
             const std::function<void(const Parent&)>& work)
    : failure_(std::move(failure)), crash_(std::move(crash)) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail(std::generic_category().message(errno));
  kept.push_back(ends[1]);
  id_ = fork();
  if (id_ == 0) {
    reset_signals();
    keep_only(kept);
    const Parent parent(ends[1]);
    try {
      work(parent);
      parent.send(nullptr, 0);
    } catch (...) {
      _exit(1);  // the stack below is the parent's
    }
    _exit(0);
  }
  const int reason = errno;
  close(ends[1]);
  descriptor_ = ends[0];
  if (id_ < 0) {
    close(descriptor_);
    fail("no process could be started: " + std::generic_category().message(reason));
  }
}

Child::~Child() {
  close(descriptor_);
  // In a program that reaps all of its children, the number may be another's by now.
  if (waitpid(id_, nullptr, WNOHANG) != 0) return;
  kill(id_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(id_, nullptr, 0));
}

void Child::fail(std::string_view reason) const {
  throw Error(failure_ + ": " + std::string(reason));
}

void Child::read_exactly(void* bytes, std::size_t size) const {
  for (char* next = static_cast<char*>(bytes); size > 0;) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor_, next, size));
    if (count <= 0) fail(crash_);
    next += count;
    size -= count;
  }
}

void Child::receive(void* bytes, std::size_t size) const {
  std::int64_t sent = 0;
  read_exactly(&sent, sizeof sent);
  if (sent < 0 && sent >= -longest_reason) {
    std::string reason(-sent, ' ');
    read_exactly(reason.data(), reason.size());
    fail(reason);
  }
  if (std::cmp_not_equal(sent, size)) fail(crash_);
  read_exactly(bytes, size);
}

std::int64_t Child::receive_count(std::int64_t most) const {
  std::int64_t count = 0;
  receive(&count, sizeof count);
  if (count < 0 || count > most) fail(crash_);
  return count;
}

std::string Child::receive_text(std::int64_t longest) const {
  std::string text(receive_count(longest), ' ');
  receive(text.data(), text.size());
  return text;
}

}  // namespace tracery::detail::netcdf
