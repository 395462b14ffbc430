// A folder's chain-N.csv files, replaced together and only by a finished run.
#pragma once

#include <atomic>
#include <exception>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "support/files.h"

namespace tracery::detail::inline io {

// Until `commit`, each is a PendingFile.
class ChainFiles {
 public:
  // Creates the folder and the pending files, or throws.
  ChainFiles(const std::string& folder, int chains);
  ChainFiles(const ChainFiles&) = delete;
  ChainFiles& operator=(const ChainFiles&) = delete;

  // May run at the same time for different chains, which count from 0. A failure must not end the
  // run, so `commit` throws it.
  void append(int chain, std::string_view bytes);

  // Discards all that was appended. From now on there are files for these chains only, which are
  // in ascending order.
  void restart(const std::vector<int>& chains);

  // Also removes the files of other chains, if they start with `signature` and so are ours, and an
  // earlier run's surplus.
  void commit(std::string_view signature);

  // To chain-N.csv.surplus, a name that Stan's tools pass over. Comes after `commit`, and before
  // `commit_surplus`.
  void append_surplus(int chain, std::string_view bytes);
  void commit_surplus();

  // This folder if it holds no result, or else the first free name of stopped-1, -2, ... in it.
  std::string folder_without_result() const;

 private:
  std::filesystem::path path(int chain, std::string_view suffix) const;
  std::string earlier_result() const;

  std::filesystem::path folder_;
  Descriptor lock_;      // keeps a second run out of the folder, and ends with the process
  std::string earlier_;  // a file of the result before this one, for its permissions
  std::map<int, PendingFile> files_;
  std::map<int, PendingFile> surplus_;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr failure_;
};

}  // namespace tracery::detail::inline io
