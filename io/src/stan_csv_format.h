// The text of a Stan CSV file, part by part.
#pragma once

#include <tracery/infer/fit.h>
#include <tracery/infer/nuts.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tracery::detail {

// How every file starts. The format's version follows.
inline constexpr std::string_view stan_csv_signature = "# tracery_csv_format = ";

std::string settings_comment(const std::string& model_name, const NutsOptions& options, int chain);
// Follows the settings, if the run was stopped.
inline std::string stop_comment(StopReason reason) {
  return "# stop_reason = " + std::string(name_of(reason)) + '\n';
}
std::string adaptation_comment(const Adaptation& adaptation);
std::string timing_comment(const ChainRecord& record);

// The sampler's statistics, then each variable in column-major order.
class StanCsvColumns {
 public:
  // Throws if two columns would have one name.
  explicit StanCsvColumns(const std::vector<Variable>& variables);

  const std::string& header() const { return header_; }
  std::size_t room_for_row() const;

  // Writes a line where there are `room_for_row` bytes, and returns its end.
  char* write_row(char* out, const DrawStats& stats, std::span<const double> values) const;

 private:
  struct Column {
    std::size_t source;  // its place among a draw's values
    bool is_integer;
  };

  std::string header_;
  std::vector<Column> columns_;
};

}  // namespace tracery::detail
