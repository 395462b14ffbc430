#include "netcdf/helper_process.h"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <tracery/support/error.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>
#include <utility>

#include "support/system.h"

// The library holds the program, so a model that is copied elsewhere needs no second file.
TRACERY_EMBED_FILE(tracery_netcdf_helper, TRACERY_NETCDF_HELPER);

namespace tracery::detail::inline io::netcdf {
namespace {

constexpr const char* program_name = "tracery-netcdf";

// Takes the descriptors that the program gets, in order from 0. It closes any others.
class Launcher {
 public:
  explicit Launcher(const std::vector<int>& descriptors) {
    posix_spawn_file_actions_init(&actions_);
    const int count = static_cast<int>(descriptors.size());
    for (int number = 0; number < count; ++number) {
      // Out of the way, or one could be replaced before its turn.
      copies_.emplace_back(fcntl(descriptors[number], F_DUPFD_CLOEXEC, count));
      if (!copies_.back().is_open()) error_ = errno;
      posix_spawn_file_actions_adddup2(&actions_, copies_.back().number(), number);
    }

    // A fault ends it, and Ctrl-C is for this process to weigh. With SIGXFSZ blocked, a write
    // fails.
    sigset_t blocked;
    sigset_t fatal;
    sigfillset(&blocked);
    sigemptyset(&fatal);
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF}) {
      sigdelset(&blocked, signal);
      sigaddset(&fatal, signal);
    }
    posix_spawnattr_init(&attributes_);
    posix_spawnattr_setsigmask(&attributes_, &blocked);
    posix_spawnattr_setsigdefault(&attributes_, &fatal);
    posix_spawnattr_setflags(&attributes_, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  }
  ~Launcher() {
    posix_spawn_file_actions_destroy(&actions_);
    posix_spawnattr_destroy(&attributes_);
  }
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;

  pid_t start(const char* program, std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), program_name);
    std::vector<char*> words(arguments.size() + 1);
    for (std::size_t i = 0; i < arguments.size(); ++i) words[i] = arguments[i].data();
    pid_t id = -1;
    const int error =
        error_ != 0 ? error_
                    : posix_spawnp(&id, program, &actions_, &attributes_, words.data(), environ);
    if (error != 0) throw Error(std::generic_category().message(error));
    return id;
  }

 private:
  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
  std::vector<Descriptor> copies_;
  int error_ = 0;
};

// A system may forbid programs in memory. The copy that is installed with Tracery is for that.
pid_t start(const std::vector<std::string>& arguments, const std::vector<int>& descriptors) {
  try {
    const Descriptor image = Descriptor::of_bytes(
        {tracery_netcdf_helper_begin, tracery_netcdf_helper_end}, program_name);
    std::vector<int> with_image = descriptors;
    with_image.push_back(image.number());
    const std::string alias = os::path_of_descriptor(static_cast<int>(descriptors.size()));
    return Launcher(with_image).start(alias.c_str(), arguments);
  } catch (const Error& in_memory) {
    try {
      return Launcher(descriptors).start(program_name, arguments);
    } catch (const Error& installed) {
      throw Error(std::string(program_name) + " starts neither from memory (" + in_memory.what() +
                  ") nor from the PATH (" + installed.what() + ")");
    }
  }
}

}  // namespace

HelperProcess::HelperProcess(const std::vector<std::string>& arguments, const Descriptor& file,
                             std::string failure, std::string crash)
    : failure_(std::move(failure)), crash_(std::move(crash)) {
  // Unlike a pipe, a socket can be written to without the risk of SIGPIPE.
  const auto connect = [&](Descriptor& ours, int flags) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0, ends.data()) != 0) {
      fail(std::generic_category().message(errno));
    }
    ours = Descriptor(ends[0]);
    return Descriptor(ends[1]);
  };
  const Descriptor stream = connect(stream_, 0);
  const Descriptor errors = connect(errors_, SOCK_NONBLOCK);  // read only after its end
  try {
    id_ = start(arguments, {stream.number(), stream.number(), errors.number(), file.number()});
  } catch (const Error& error) {
    fail(error.what());
  }
}

HelperProcess::~HelperProcess() {
  // In a program that reaps all of its children, the number may be another's by now.
  if (id_ < 0 || waitpid(id_, nullptr, WNOHANG) != 0) return;
  kill(id_, SIGKILL);
  os::uninterrupted([&] { return waitpid(id_, nullptr, 0); });
}

void HelperProcess::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = os::uninterrupted(
        [&] { return ::send(stream_.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL); });
    if (count < 0) explain_end();
    bytes.remove_prefix(count);
  }
}

void HelperProcess::receive(std::span<char> bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        os::uninterrupted([&] { return read(stream_.number(), bytes.data(), bytes.size()); });
    if (count <= 0) explain_end();
    bytes = bytes.subspan(count);
  }
}

void HelperProcess::fail(std::string_view reason) const {
  throw Error(failure_ + ": " + std::string(reason));
}

// The reason may also be the loader's, that libnetcdf is missing.
void HelperProcess::explain_end() {
  stream_ = Descriptor();
  int status = 0;
  const pid_t id = std::exchange(id_, -1);
  os::uninterrupted([&] { return waitpid(id, &status, 0); });
  std::array<char, 1024> reason{};
  const ssize_t size = read(errors_.number(), reason.data(), reason.size());
  if (size <= 0 || WIFSIGNALED(status)) fail(crash_);
  fail(std::string(absl::StripAsciiWhitespace(std::string(reason.data(), size))));
}

}  // namespace tracery::detail::inline io::netcdf
