// All that Tracery needs beyond C++ and POSIX. src/system/ has it for Linux with glibc, and a port
// to another system is a port of that folder and of the two macros here.
#pragma once

#include <sys/types.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Puts a file into the program, as the bytes from NAME_begin to NAME_end.
#define TRACERY_EMBED_FILE(name, path)                                          \
  __asm__(".pushsection .rodata\n" #name "_begin: .incbin \"" path "\"\n" #name \
          "_end:\n.popsection");                                                \
  extern "C" [[gnu::visibility("hidden")]] const char name##_begin[], name##_end[]

#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define TRACERY_THREAD_SANITIZER
#endif
#endif

// Compiles a function twice, for the loader to choose. Both add in the same order and neither fuses
// a multiplication, so they give the same bits. ThreadSanitizer starts too late for the loader.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(TRACERY_THREAD_SANITIZER)
#define TRACERY_SIMD_CLONES __attribute__((target_clones("avx2", "default")))
#else
#define TRACERY_SIMD_CLONES
#endif

namespace tracery::detail::inline support::os {

// Makes a system call again for as long as signals interrupt it.
template <class Call>
auto uninterrupted(const Call& call) {
  auto result = call();
  while (result == -1 && errno == EINTR) result = call();
  return result;
}

// Processors and memory.

// Those that this process may run on, but no more than its container's quota pays for.
int usable_processors();
// That quota, rounded up, as the files under `root` state it.
std::optional<int> processor_quota(const std::string& root = "/");
std::optional<std::int64_t> address_space_in_use();
void prefer_huge_pages(void* first, std::size_t bytes);

// Files. Those that return a number or a flag fail as system calls do, with errno.

int open_memory_file();
// A file that vanishes with the process, unless it is given a name.
int open_unnamed_file(const std::string& folder, mode_t mode);
bool name_file(int file, const std::string& name);
// Leads to an open file, even if it has no name.
std::string path_of_descriptor(int file);
bool reserve_space(int file, std::int64_t bytes);
bool sync_contents(int file);
void close_descriptors_from(int first);
// Gives a file the owner, group, mode and access lists of another, as far as this user may. What
// cannot be copied leaves it more private, never less. Does nothing if there is no file `from`.
void copy_permissions(const std::string& from, int to);

// Processes. What cannot be found out is 0, empty or false.

std::string program_path();
pid_t parent_of(pid_t process);
// Whether it was started with this "NAME=VALUE".
bool has_setting(pid_t process, const std::string& setting);
// By the start of the file's name.
bool has_loaded(pid_t process, const std::string& library);
void end_with_parent();

// Loaded code.

struct LoadedFile {
  std::string path;
  std::uintptr_t bias = 0;  // what the loader has added to the file's addresses
};
std::optional<LoadedFile> file_at(std::uintptr_t address);
// That of the C or C++ library.
bool is_system_library(std::string_view path);

// The function `name` of `operands` vectors of `lanes` doubles: the C library's, or else SLEEF's.
// Null if neither is installed.
void* vector_function(const std::string& name, int operands, int lanes);
void* sleef_function(const std::string& name, int lanes);

}  // namespace tracery::detail::inline support::os
