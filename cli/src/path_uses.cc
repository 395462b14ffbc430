#include "path_uses.h"

#include <algorithm>
#include <filesystem>

#include "core/origin.h"
#include "io/stored_fit.h"
#include "support/files.h"

namespace tracery::cli {
namespace {

namespace fs = std::filesystem;

// One spelling for each place, whether it exists or not.
fs::path resolved(const std::string& path) {
  const fs::path place = detail::target_of(path);
  return place.has_filename() ? place : place.parent_path();
}

}  // namespace

void Paths::reads(const std::string& flag, const std::vector<std::string>& paths) {
  for (const std::string& path : paths) entries_.push_back({flag, path, Use::read});
}

void Paths::reads_fit(const std::string& flag, const std::vector<std::string>& folders_or_files) {
  reads(flag, folders_or_files);
  for (const std::string& path : folders_or_files) reads(flag, detail::files_of_fit(path));
}

void Paths::writes(const std::string& flag, const std::string& file) {
  if (!file.empty()) entries_.push_back({flag, file, Use::file});
}

void Paths::writes_chains(const std::string& flag, const std::string& folder) {
  if (!folder.empty()) entries_.push_back({flag, folder, Use::chains});
}

bool Paths::overwrites(const Entry& output, const Entry& other) {
  const fs::path written = resolved(output.path);
  const fs::path place = resolved(other.path);
  std::error_code ignored;
  if (written == place || fs::equivalent(written, place, ignored)) return true;
  if (output.use == Use::chains) {
    return place.parent_path() == written && detail::is_chain_file(place.filename());
  }
  // A file cannot also be the folder of another output.
  return other.use != Use::read && std::ranges::mismatch(written, place).in1 == written.end();
}

void Paths::check() const {
  for (const Entry& output : entries_) {
    if (output.use == Use::read) continue;
    for (const Entry& other : entries_) {
      if (&other == &output || !overwrites(output, other)) continue;
      throw Error(detail::text(output.flag, " '", output.path, "' would write over ", other.flag,
                               " '", other.path, "'; choose another path"));
    }
  }
}

}  // namespace tracery::cli
