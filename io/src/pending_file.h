// A file that takes its name only once it is whole, so that a partial one replaces nothing.
#pragma once

#include <string>
#include <string_view>

namespace tracery::detail {

class PendingFile {
 public:
  // Makes the folder if need be, and an empty temporary file in it, or throws.
  explicit PendingFile(std::string path);
  // Removes the temporary file, unless it was committed.
  ~PendingFile();
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  const std::string& path() const { return path_; }
  const std::string& temporary_path() const { return temporary_path_; }

  void write(std::string_view bytes) const;  // appends
  void commit() { commit_as(path_); }
  // `path` is in the same folder.
  void commit_as(const std::string& path);

 private:
  std::string path_;
  std::string temporary_path_;
  bool is_committed_ = false;
};

// All at once.
void replace_file(const std::string& path, std::string_view bytes);

}  // namespace tracery::detail
