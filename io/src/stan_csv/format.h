// The text of a Stan CSV file, part by part.
#pragma once

#include <tracery/fit/fit.h>

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fit/statistics.h"
#include "io/cmdstan_csv.h"
#include "run_notes.h"

namespace tracery::detail::inline io {

// How every file starts. The format's version follows.
inline constexpr std::string_view stan_csv_signature = "# tracery_csv_format = ";

inline constexpr int stan_csv_version = 2;

// What Stan's readers assume where a file does not say.
inline constexpr int stan_default_warmup = 1000;
inline constexpr int stan_default_max_depth = 10;

// The column of a statistic of a Fit.
std::string column_of_statistic(const std::string& name);

// Needs the draws, the thinning and the depth limit. Draws without statistics are laid out as those
// of Stan's fixed_param sampler.
std::string settings_comment(const std::string& model_name, const RunSettings& settings, int chain,
                             int chains, bool has_stats = true);
// Follows the settings, if the run was stopped.
inline std::string stop_comment(StopReason reason) {
  return "# stop_reason = " + std::string(name_of(reason)) + '\n';
}
// The times, and then what Stan has no place for.
std::string closing_comment(const ChainRecord& record, const std::vector<Variable>& variables);
// Comes last.
inline std::string end_comment(const RunNotes& notes) { return notes.lines("# ") + "# end\n"; }

// What a site's columns are called before their indices, in that version of the format.
std::string column_stem(const std::string& site, const Shape& shape,
                        int version = stan_csv_version);

// The statistics, then each variable in column-major order.
class StanCsvColumns {
 public:
  // Throws if two columns would have one name.
  StanCsvColumns(const std::vector<Variable>& statistics, const std::vector<Variable>& variables);
  // With those columns alone, for draws of so many values. `digits` rounds the reals.
  StanCsvColumns(const std::vector<NamedColumn>& statistics,
                 const std::vector<NamedColumn>& columns, std::size_t values,
                 std::optional<int> digits);

  const std::string& header() const { return header_; }
  std::size_t room_for_row() const;

  // Writes a line where there are `room_for_row` bytes, and returns its end.
  char* write_row(char* out, std::span<const double> statistics,
                  std::span<const double> values) const;

 private:
  struct Column {
    std::size_t source;  // its place among a draw's values
    bool is_integer;
  };

  std::string header_;
  std::vector<Column> statistics_;
  std::vector<Column> columns_;
  std::size_t values_ = 0;  // in a draw
  std::optional<int> digits_;
};

}  // namespace tracery::detail::inline io
