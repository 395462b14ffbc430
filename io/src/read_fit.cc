// Finds the files of a fit, and picks their reader.
#include <tracery/io/read_fit.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/origin.h"
#include "data/delimited.h"
#include "io/stored_fit.h"
#include "netcdf/reader.h"
#include "stan_csv/reader.h"
#include "support/files.h"
#include "support/unicode.h"

namespace tracery {
namespace detail::inline io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t telling_bytes = std::size_t{1} << 14;
constexpr std::string_view unfinished =
    "is from a run that is still going, or was killed. Wait for it, or run it again; with a "
    "checkpoint, it can resume";

std::vector<std::string> files_in(const std::string& folder, std::string_view folded_suffix) {
  std::vector<std::string> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.starts_with('.') || !folded(name).ends_with(folded_suffix)) continue;
    if (std::error_code ignored; !entry->is_directory(ignored)) files.push_back(entry->path());
  }
  if (error) fail_on_file("read the folder", folder, error);
  // So that 2 comes before 10.
  std::ranges::sort(files, {}, [](const std::string& file) {
    return std::pair{file.size(), std::string_view(file)};
  });
  return files;
}

std::string without_digits(std::string name) {
  std::erase_if(name, [](char c) { return c >= '0' && c <= '9'; });
  return name;
}

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool is_netcdf(const std::string& path) {
  return start_of_file(path, netcdf_signature.size()) == netcdf_signature ||
         (path.ends_with(".nc") && !is_folder(path));
}

StanCsvChain read_chain(const std::string& file) {
  if (is_netcdf(file)) throw Error(text("fit: '", file, "' is a whole fit; give it alone"));
  if (file.ends_with(".partial")) throw Error(text("fit: '", file, "' ", unfinished));
  return parse_stan_csv(read_file(file, max_stan_csv_bytes), file);
}

}  // namespace

std::vector<std::string> files_of_fit(const std::string& folder_or_file) {
  if (!is_folder(folder_or_file)) return {folder_or_file};
  // Data and summaries may lie there too. A file named like a chain is one, however damaged.
  std::vector<std::string> files = files_in(folder_or_file, "_csv");
  std::set<std::string> patterns{without_digits(fs::path(folder_or_file) / "chain-1.csv")};
  for (const std::string& file : files) {
    if (starts_as_stan_csv(start_of_file(file, telling_bytes))) {
      patterns.insert(without_digits(file));
    }
  }
  std::erase_if(files, [&](const auto& file) { return !patterns.contains(without_digits(file)); });
  if (!files.empty()) return files;
  const std::vector<std::string> partial = files_in(folder_or_file, "_csv_partial");
  throw Error(text("fit: '", folder_or_file, "' holds no finished Stan CSV file",
                   partial.empty() ? "" : text("; '", partial[0], "' ", unfinished)));
}

StoredFit read_stored_fit(const std::vector<std::string>& paths) {
  if (paths.size() == 1 && is_netcdf(paths[0])) {
    return {read_netcdf(paths[0]), fs::path(paths[0]).stem()};
  }
  std::vector<StanCsvChain> chains;
  for (const std::string& path : paths) {
    for (const std::string& file : files_of_fit(path)) chains.push_back(read_chain(file));
  }
  std::vector<StanCsvChain> surplus;
  if (paths.size() == 1 && is_folder(paths[0])) {
    for (const std::string& file : files_in(paths[0], "_csv_surplus")) {
      surplus.push_back(read_chain(file));
    }
  }
  return join_chains(std::move(chains), std::move(surplus));
}

}  // namespace detail::inline io

Fit read_fit(const std::string& folder_or_file) {
  return detail::read_stored_fit({folder_or_file}).fit;
}

Values read_log_likelihood(const std::string& folder_or_file) {
  constexpr const char* stans_name = "log_lik";
  if (detail::is_netcdf(folder_or_file)) {
    if (Values found = detail::read_netcdf_log_likelihood(folder_or_file); !found.empty())
      return found;
  }
  const Fit fit = read_fit(folder_or_file);
  if (fit.contains(stans_name)) return {{stans_name, fit[stans_name]}};
  throw Error(detail::text(
      "fit: '", folder_or_file,
      "' has no log likelihood. Run its model with --netcdf FILE, which holds one unless ",
      "--keep leaves out the observed sites, or record a deterministic site named ", stans_name));
}

}  // namespace tracery
