#include "support/files.h"

#include <tracery/support/error.h>

#include <cstdio>
#include <filesystem>
#include <memory>

#include "support/text.h"

namespace tracery::detail::inline support {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

}  // namespace

void fail_on_file(std::string_view action, const std::string& path, std::error_code reason) {
  throw Error(text("cannot ", action, " '", path, "': ", reason.message()));
}

std::string read_file(const std::string& path, std::int64_t max_bytes) {
  const auto check_size = [&](std::uintmax_t size) {
    if (size <= static_cast<std::uintmax_t>(max_bytes)) return;
    throw Error(text("cannot read '", path, "': it is over the limit of ", max_bytes, " bytes"));
  };
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) fail_on_file("read", path);

  std::string bytes;
  std::error_code has_no_size;
  if (const auto size = std::filesystem::file_size(path, has_no_size); !has_no_size) {
    check_size(size);
    bytes.reserve(size);
  }
  std::string block(std::size_t{1} << 16, '\0');
  while (std::feof(file.get()) == 0) {
    const std::size_t count = std::fread(block.data(), 1, block.size(), file.get());
    if (std::ferror(file.get()) != 0) fail_on_file("read", path);
    check_size(bytes.size() + count);
    bytes.append(block, 0, count);
  }
  return bytes;
}

std::string start_of_file(const std::string& path, std::size_t count) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return "";
  const File file(std::fopen(path.c_str(), "rbe"));
  std::string start(count, '\0');
  start.resize(file ? std::fread(start.data(), 1, count, file.get()) : 0);
  return start;
}

std::string path_without_result(const std::string& path) {
  namespace fs = std::filesystem;
  fs::path free = path;
  std::error_code ignored;
  for (int number = 1; fs::exists(free, ignored); ++number) {
    free = fs::path(path).replace_extension(
        text(".stopped-", number, fs::path(path).extension().string()));
  }
  return free;
}

}  // namespace tracery::detail::inline support
