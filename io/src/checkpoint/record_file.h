// A file of records that grows atomically: whenever its writer dies, it holds whole records only.
// checkpoint.proto gives the layout.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/files.h"

namespace tracery::detail::inline io {

struct Records {
  std::vector<std::string_view> items{};
  std::uint64_t length = 0;  // of the body
  std::uint32_t checksum = 0;
};

// Throws an Error that starts with "it" for bytes that are not such a file, or are damaged.
Records split_records(std::string_view bytes);

class RecordFile {
 public:
  static constexpr std::int64_t max_bytes = std::int64_t{1} << 36;  // to read

  // Creates the file and its folder if need be, and keeps other runs out of it. Changes no byte.
  explicit RecordFile(std::string path);

  const std::string& path() const { return path_; }
  bool was_empty() const { return was_empty_; }
  // Leaves a file that was missing or empty as it was found.
  void discard() const;

  // Takes up the file's own records, and drops what a writer left half done after them.
  void continue_after(const Records& records);
  // Comes after `continue_after`, also in a new file.
  void append(std::string_view record);

 private:
  void write_head(std::uint64_t length, std::uint32_t checksum);

  std::string path_;
  bool was_missing_;
  Descriptor file_;
  bool was_empty_ = false;
  std::uint64_t length_ = 0;
  std::uint32_t checksum_ = 0;
};

}  // namespace tracery::detail::inline io
