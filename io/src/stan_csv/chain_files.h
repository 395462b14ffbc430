// A folder's chain-N.csv files, replaced together and only by a finished run.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace tracery::detail {

// Until `commit`, the files are named chain-N.csv.partial, and the destructor removes them.
class ChainFiles {
 public:
  // Creates the folder and the partial files, or throws.
  ChainFiles(const std::string& folder, int chains);
  ~ChainFiles();
  ChainFiles(const ChainFiles&) = delete;
  ChainFiles& operator=(const ChainFiles&) = delete;

  // Whether a run may write or remove a file of this name.
  static bool owns(const std::string& name);

  // May run at the same time for different chains, which count from 0.
  void append(int chain, std::string_view bytes) const;

  // Discards all that was appended. From now on there are files for these chains only, which are
  // in ascending order.
  void restart(std::vector<int> chains);

  // Also removes the files of other chains, if they start with `signature` and so are ours, and an
  // earlier run's surplus.
  void commit(std::string_view signature);

  // To chain-N.csv.surplus, a name that Stan's tools pass over. Comes after `commit`.
  void append_surplus(int chain, std::string_view bytes) const;

  // This folder if it holds no result, or else the first free name of stopped-1, -2, ... in it.
  std::string folder_without_result() const;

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
  std::vector<int> chains_;
  Lock lock_;
  bool is_complete_ = false;
};

}  // namespace tracery::detail
