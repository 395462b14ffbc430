// Keeps a command from writing over what it reads, or one of its outputs over another.
#pragma once

#include <string>
#include <vector>

namespace tracery::cli {

class Paths {
 public:
  // `flag` is for the message. An empty path is passed over.
  void reads(const std::string& flag, const std::vector<std::string>& paths);
  void reads_fit(const std::string& flag, const std::vector<std::string>& folders_or_files);
  void writes(const std::string& flag, const std::string& file);
  void writes_chains(const std::string& flag, const std::string& folder);

  // Throws if two of them clash.
  void check() const;

 private:
  enum class Use { read, file, chains };
  struct Entry {
    std::string flag;
    std::string path;
    Use use;
  };
  static bool overwrites(const Entry& output, const Entry& other);

  std::vector<Entry> entries_;
};

}  // namespace tracery::cli
