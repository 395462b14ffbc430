// Whole-file reads, with errors that name the file and the system's reason.
#pragma once

#include <cerrno>
#include <cstdint>
#include <string>
#include <string_view>
#include <system_error>

namespace tracery::detail {

// Throws "cannot ACTION 'PATH': REASON".
[[noreturn]] void fail_on_file(std::string_view action, const std::string& path,
                               std::error_code reason = {errno, std::generic_category()});

// Also reads pipes.
std::string read_file(const std::string& path, std::int64_t max_bytes);

// Up to `count` bytes. None if it cannot be read, or is a pipe, from which they would be lost.
std::string start_of_file(const std::string& path, std::size_t count);

// `path` if nothing is there, or else the first free name of NAME.stopped-1.EXTENSION, -2, ...
std::string path_without_result(const std::string& path);

}  // namespace tracery::detail
