// A folder's chain-N.csv files, replaced together and only by a finished run.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tracery::detail {

// Until `commit`, the files are named chain-N.csv.partial, and the destructor removes them.
class ChainFiles {
 public:
  // Creates the folder and the partial files, or throws.
  ChainFiles(const std::string& folder, int chains);
  ~ChainFiles();
  ChainFiles(const ChainFiles&) = delete;
  ChainFiles& operator=(const ChainFiles&) = delete;

  // May run at the same time for different chains, which count from 0.
  void append(int chain, std::string_view bytes) const;

  // Also removes the files of further chains, if they start with `signature` and so are ours.
  void commit(std::string_view signature);

 private:
  // Keeps a second run out of the folder, and ends with the process however that ends.
  class Lock {
   public:
    explicit Lock(const std::filesystem::path& folder);
    ~Lock();
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;

   private:
    int descriptor_;
  };

  std::filesystem::path path(int chain, std::string_view suffix) const;
  void remove_partial_files() const noexcept;

  std::filesystem::path folder_;
  int chains_;
  Lock lock_;
  bool is_complete_ = false;
};

}  // namespace tracery::detail
