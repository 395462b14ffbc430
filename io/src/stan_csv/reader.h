// Reads Stan CSV files, ours and CmdStan's: each as a chain, and then the chains as a fit.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/stored_fit.h"
#include "stan_csv/comments.h"
#include "stan_csv/header.h"

namespace tracery::detail::inline io {

inline constexpr std::int64_t max_stan_csv_bytes = std::int64_t{1} << 33;
inline constexpr std::int64_t max_stan_csv_columns = 10'000'000;

struct StanCsvChain {
  std::string file{};
  StanCsvComments comments{};  // its record has the statistics too
  std::vector<StoredVariable> variables{};
  FrozenDict<std::size_t> statistics{};  // the columns of those that are not in the record
  std::size_t width = 0;
  std::vector<double> cells{};  // [draw, column]

  std::int64_t draws() const { return cells.size() / width; }
};

// Whether a file that starts so is meant to be one.
bool starts_as_stan_csv(std::string_view start);

// Messages call the text `file`.
StanCsvChain parse_stan_csv(std::string_view bytes, const std::string& file);

// Needs a chain or more. Each of `surplus` becomes a fit of its own.
StoredFit join_chains(std::vector<StanCsvChain> chains, std::vector<StanCsvChain> surplus = {});

}  // namespace tracery::detail::inline io
