// Stan CSV files as a CmdStan model reads and writes them, for a caller who names the columns.
#pragma once

#include <tracery/fit/fit.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/files.h"

namespace tracery::detail::inline io {

class StanCsvColumns;

struct StanCsvColumn {
  std::string name;     // "m.2.1"
  std::size_t element;  // in row-major order
};
// A variable's columns count from 0, in column-major order.
StanCsvColumn column_of(const std::string& stem, const Shape& shape, std::int64_t column);

struct NamedColumn {
  std::string name{};
  std::size_t source = 0;  // its place among the numbers of a draw
  bool is_integer = false;
};

// One of all a fit's draws, counting through the chains, as a sink receives it.
void read_draw(const std::vector<Array>& draws, std::int64_t row, std::vector<double>& values);

std::vector<double> row_of_inverse_metric(const Adaptation& adaptation, std::size_t row);
std::string adaptation_comment(const Adaptation& adaptation, bool is_dense = false);
// Each line starts with `prefix`.
std::string elapsed_time_lines(const ChainRecord& record, const std::string& prefix);

// One file, which gets its name at `commit`.
class CmdStanCsv {
 public:
  static constexpr int max_digits = 18;

  // Without `digits`, reals read back exactly.
  CmdStanCsv(const std::string& path, std::optional<int> digits);
  ~CmdStanCsv();

  // Takes whole lines, with their '#'.
  void comment(std::string_view lines) { buffer_ += lines; }
  // Comes before the rows, each of which has so many values.
  void header(const std::vector<NamedColumn>& statistics, const std::vector<NamedColumn>& columns,
              std::size_t values);
  void row(std::span<const double> statistics, std::span<const double> values);
  void commit();

 private:
  PendingFile file_;
  std::optional<int> digits_;
  std::unique_ptr<const StanCsvColumns> columns_;
  std::string buffer_;
};

// All rows of a file, also those of warm-up and the mean of a variational fit.
struct StanCsvTable {
  std::vector<std::string> header{};
  std::vector<double> cells{};  // [row, column]
};
StanCsvTable read_stan_csv_table(const std::string& file);

}  // namespace tracery::detail::inline io
