// Gathers what the comments of a Stan CSV file say, line by line.
#pragma once

#include <tracery/infer/nuts.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tracery::detail {

class StanCsvComments {
 public:
  // Takes a line without its '#', and throws an Error with just the cause if it is damaged.
  void read(std::string_view line);

  bool is_ours = false;
  bool has_end = false;  // the last line of our files
  bool has_times = false;
  bool ends_warmup = false;
  bool saves_warmup = false;
  std::string method;
  std::string model_name = "model";
  std::optional<int> draws;  // before thinning
  NutsOptions settings;
  StopReason stop_reason = StopReason::completed;
  ChainRecord record;
  std::vector<Variable> sites;

 private:
  void read_setting(std::string_view key, std::string_view value);
  void read_own(std::string_view key, std::string_view value);
  void read_site(std::string_view key, std::string_view value);
  void read_metric_row(std::string_view line);

  enum class Metric { none, diagonal, dense };
  Metric metric_ = Metric::none;  // whose rows come next
};

// With either decimal mark. Nothing if the cell is empty or not a number.
std::optional<double> number_in(std::string_view cell);

}  // namespace tracery::detail
