// Gathers what the comments of a Stan CSV file say, line by line.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "run_notes.h"

namespace tracery::detail::inline io {

class StanCsvComments {
 public:
  // Takes a line without its '#', and throws an Error with just the cause if it is damaged.
  void read(std::string_view line);

  RunNotes run_notes() const;
  // Whether a Stan program wrote it, and so ended each of its lines.
  bool is_from_stan() const { return !method.empty() || is_from_rstan_ || header.draws; }

  int version = 0;       // of our format; 0 for another program's file
  bool has_end = false;  // the last line of our files
  bool has_times = false;
  bool ends_warmup = false;
  bool saves_warmup = false;
  std::string method;
  std::string model_name = "model";
  RunSettings header;     // as Stan's readers see them; `draws` are those that the file covers
  std::string draws_key;  // of the comment that gives those
  StopReason stop_reason = StopReason::completed;
  ChainRecord record;
  std::vector<Variable> sites;

 private:
  void read_setting(std::string_view key, std::string_view value);
  void read_foreign(std::string_view key, std::string_view value);
  void promise_draws(std::string_view key, int count);
  void read_own(std::string_view key, std::string_view value);
  void read_site(std::string_view key, std::string_view value);
  void read_metric_row(std::string_view line);

  enum class Metric { none, diagonal, dense };
  Metric metric_ = Metric::none;  // whose rows come next
  RunNotes notes_;
  bool is_from_rstan_ = false;
  std::optional<int> iterations_;
};

}  // namespace tracery::detail::inline io
