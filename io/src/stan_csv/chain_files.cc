#include "stan_csv/chain_files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <tracery/support/error.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>
#include <utility>
#include <vector>

#include "io/stored_fit.h"
#include "support/files.h"

namespace tracery::detail::inline io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "chain-";
constexpr std::string_view finished = ".csv";
constexpr std::string_view partial = ".csv.partial";  // as earlier releases left them
constexpr std::string_view surplus = ".csv.surplus";
constexpr std::string_view stopped = "stopped-";

std::string file_name(int number, std::string_view suffix) {
  return std::string(prefix).append(std::to_string(number)).append(suffix);
}

// 0 for any other name.
int chain_number_in(const std::string& name, std::string_view suffix) {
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
    const int number = chain_number_in(entry->path().filename(), suffix);
    if (number > 0 && !std::ranges::binary_search(skipped, number - 1))
      paths.push_back(entry->path());
  }
  return paths;
}

Descriptor locked(const fs::path& folder) {
  Descriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock.is_open()) fail_on_file("open the folder", folder);
  // Any other failure means a file system without locks, which is no reason to refuse a run.
  if (flock(lock.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error("cannot write to '" + folder.string() + "': another run is writing there");
  }
  return lock;
}

}  // namespace

ChainFiles::ChainFiles(const std::string& folder, int chains)
    : folder_(created(folder)), lock_(locked(folder_)), earlier_(earlier_result()) {
  std::error_code ignored;
  for (const fs::path& file : chain_files_in(folder_, partial)) fs::remove(file, ignored);
  std::vector<int> all(chains);
  std::iota(all.begin(), all.end(), 0);
  restart(all);
}

void require_writable_chains(const std::string& folder) { const ChainFiles trial(folder, 1); }

bool is_chain_file(const std::string& name) {
  return std::ranges::any_of(std::array{finished, partial, surplus}, [&](std::string_view suffix) {
    return chain_number_in(name, suffix) > 0;
  });
}

void ChainFiles::append(int chain, std::string_view bytes) {
  if (has_failed_) return;
  try {
    files_.at(chain).write(bytes);
  } catch (const Error&) {
    if (has_failed_.exchange(true)) return;
    failure_ = std::current_exception();
    // The run's other files may need the room.
    std::error_code ignored;
    for (const auto& entry : files_) fs::resize_file(entry.second.temporary_path(), 0, ignored);
  }
}

void ChainFiles::restart(const std::vector<int>& chains) {
  files_.clear();
  has_failed_ = false;
  for (const int chain : chains) files_.try_emplace(chain, path(chain, finished), earlier_);
}

void ChainFiles::commit(std::string_view signature) {
  if (has_failed_) std::rethrow_exception(failure_);
  std::vector<int> chains;
  for (auto& [chain, file] : files_) {
    file.commit_without_waiting();  // the wait would be most of a small model's run
    chains.push_back(chain);
  }
  std::error_code error;
  for (const fs::path& stale : chain_files_in(folder_, finished, chains)) {
    if (start_of_file(stale, signature.size()) == signature) fs::remove(stale, error);
    if (error) fail_on_file("remove an earlier run's", stale, error);
  }
  for (const fs::path& stale : chain_files_in(folder_, surplus)) {
    fs::remove(stale, error);
    if (error) fail_on_file("remove an earlier run's", stale, error);
  }
}

void ChainFiles::append_surplus(int chain, std::string_view bytes) {
  if (!surplus_.contains(chain))
    surplus_.try_emplace(chain, path(chain, surplus), earlier_result());
  surplus_.at(chain).write(bytes);
}

void ChainFiles::commit_surplus() {
  for (auto& entry : surplus_) entry.second.commit_without_waiting();
}

std::string ChainFiles::folder_without_result() const {
  if (chain_files_in(folder_, finished).empty()) return folder_;
  for (int number = 1;; ++number) {
    const fs::path inner = folder_ / std::string(stopped).append(std::to_string(number));
    std::error_code ignored;
    if (!fs::exists(fs::symlink_status(inner, ignored))) return inner;
  }
}

fs::path ChainFiles::path(int chain, std::string_view suffix) const {
  return folder_ / file_name(chain + 1, suffix);
}

// A file of this folder, or of the one whose result a stopped run leaves alone.
std::string ChainFiles::earlier_result() const {
  std::vector<fs::path> files = chain_files_in(folder_, finished);
  if (files.empty() && folder_.filename().string().starts_with(stopped)) {
    files = chain_files_in(folder_.parent_path(), finished);
  }
  return files.empty() ? fs::path() : std::ranges::min(files);
}

}  // namespace tracery::detail::inline io
