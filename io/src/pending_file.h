// A file that takes its name only once it is whole, so that a partial one replaces nothing.
#pragma once

#include <string>
#include <string_view>

#include "io/src/descriptor.h"

namespace tracery::detail {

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
  std::string temporary_path() const { return name_.empty() ? held_.alias() : name_; }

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

}  // namespace tracery::detail
