#include "io/src/stan_csv/chain_files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <tracery/pytree/error.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>
#include <utility>
#include <vector>

#include "io/src/files.h"

namespace tracery::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "chain-";
constexpr std::string_view finished = ".csv";
constexpr std::string_view partial = ".csv.partial";
constexpr std::string_view surplus = ".csv.surplus";

std::string file_name(int number, std::string_view suffix) {
  return std::string(prefix).append(std::to_string(number)).append(suffix);
}

// 0 for any other name.
int number_in(const std::string& name, std::string_view suffix) {
  int number = 0;
  if (name.starts_with(prefix)) {
    std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number);
  }
  return number > 0 && name == file_name(number, suffix) ? number : 0;
}

fs::path created(const std::string& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail_on_file("create the folder", folder, error);
  return folder;
}

// The folder's files for all chains but the `skipped`, which are in ascending order.
std::vector<fs::path> chain_files_in(const fs::path& folder, std::string_view suffix,
                                     const std::vector<int>& skipped = {}) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    const int number = number_in(entry->path().filename(), suffix);
    if (number > 0 && !std::ranges::binary_search(skipped, number - 1))
      paths.push_back(entry->path());
  }
  return paths;
}

}  // namespace

ChainFiles::Lock::Lock(const fs::path& folder)
    : descriptor_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (descriptor_ < 0) fail_on_file("open the folder", folder);
  // Any other failure means a file system without locks, which is no reason to refuse a run.
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(descriptor_);
    throw Error("cannot write to '" + folder.string() + "': another run is writing there");
  }
}

ChainFiles::Lock::~Lock() { close(descriptor_); }

ChainFiles::ChainFiles(const std::string& folder, int chains)
    : folder_(created(folder)), chains_(chains), lock_(folder_) {
  std::iota(chains_.begin(), chains_.end(), 0);
  remove_partial_files();  // those of a run that was killed
  try {
    for (int chain = 0; chain < chains; ++chain) {
      std::error_code ignored;
      if (fs::is_directory(path(chain, finished), ignored)) {
        fail_on_file("write", path(chain, finished), make_error_code(std::errc::is_a_directory));
      }
      append(chain, "");
    }
  } catch (...) {
    remove_partial_files();
    throw;
  }
}

ChainFiles::~ChainFiles() {
  if (!is_complete_) remove_partial_files();
}

bool ChainFiles::owns(const std::string& name) {
  return std::ranges::any_of(std::array{finished, partial, surplus},
                             [&](std::string_view suffix) { return number_in(name, suffix) > 0; });
}

void ChainFiles::append(int chain, std::string_view bytes) const {
  append_to_file(path(chain, partial), bytes);
}

void ChainFiles::restart(std::vector<int> chains) {
  for (const int chain : std::exchange(chains_, std::move(chains))) {
    std::error_code error;
    fs::remove(path(chain, partial), error);
    if (error) fail_on_file("remove", path(chain, partial), error);
  }
}

void ChainFiles::commit(std::string_view signature) {
  is_complete_ = true;  // from here on, a failure leaves the draws on disk
  std::error_code error;
  for (const int chain : chains_) {
    fs::rename(path(chain, partial), path(chain, finished), error);
    if (error) fail_on_file("rename the finished file", path(chain, partial), error);
  }
  for (const fs::path& stale : chain_files_in(folder_, finished, chains_)) {
    if (start_of_file(stale, signature.size()) == signature) fs::remove(stale, error);
    if (error) fail_on_file("remove an earlier run's", stale, error);
  }
  for (const fs::path& stale : chain_files_in(folder_, surplus)) {
    fs::remove(stale, error);
    if (error) fail_on_file("remove an earlier run's", stale, error);
  }
}

void ChainFiles::append_surplus(int chain, std::string_view bytes) const {
  append_to_file(path(chain, surplus), bytes);
}

std::string ChainFiles::folder_without_result() const {
  if (chain_files_in(folder_, finished).empty()) return folder_;
  for (int number = 1;; ++number) {
    const fs::path inner = folder_ / ("stopped-" + std::to_string(number));
    std::error_code ignored;
    if (!fs::exists(fs::symlink_status(inner, ignored))) return inner;
  }
}

fs::path ChainFiles::path(int chain, std::string_view suffix) const {
  return folder_ / file_name(chain + 1, suffix);
}

void ChainFiles::remove_partial_files() const noexcept {
  std::error_code ignored;
  for (const fs::path& file : chain_files_in(folder_, partial)) fs::remove(file, ignored);
}

}  // namespace tracery::detail
