#include "stan_csv/comments.h"

#include <algorithm>

#include "core/origin.h"
#include "data/delimited.h"
#include "stan_csv/format.h"
#include "support/unicode.h"
#include "words.h"

namespace tracery::detail::inline io {
namespace {

std::vector<double> reals(std::string_view list) {
  std::vector<double> numbers;
  while (!list.empty()) numbers.push_back(real_in(take_word(list, ", ")));
  return numbers;
}

template <class T, class Name>
T one_of(std::initializer_list<T> choices, std::string_view word, const Name& name,
         std::string_view wanted) {
  const auto found = std::ranges::find_if(choices, [&](T choice) { return name(choice) == word; });
  if (found == choices.end()) fail_on_word(word, wanted);
  return *found;
}

template <class T>
T& last_of(std::vector<T>& items, std::string_view key) {
  if (items.empty()) throw Error(text("the comment '", key, "' is out of its place"));
  return items.back();
}

}  // namespace

void StanCsvComments::read(std::string_view line) {
  line = trimmed(line);
  if (metric_ != Metric::none && line.find_first_of("-0123456789") == 0) {
    read_metric_row(line);
    return;
  }
  metric_ = line.starts_with("Diagonal elements of")  ? Metric::diagonal
            : line.starts_with("Elements of inverse") ? Metric::dense
                                                      : Metric::none;
  if (line.find('=') != line.npos) {
    const std::string_view key = trimmed(take_word(line, "="));
    const std::string_view value = trimmed(take_word(line, "(Default)"));
    read_setting(key, value);
    version > 0 ? read_own(key, value) : read_foreign(key, value);
  } else if (line.find(" seconds (") != line.npos) {
    has_times = true;
    consume(line, "Elapsed Time:");
    const double seconds = real_in(take_word(line, " seconds "));
    if (line == "(Warm-up)") record.warmup_seconds = seconds;
    if (line == "(Sampling)") record.sampling_seconds = seconds;
  }
  is_from_rstan_ = is_from_rstan_ || line.find("enerated by Stan") != line.npos;
  ends_warmup = ends_warmup || line == "Adaptation terminated";
  has_end = has_end || line == "end";
}

void StanCsvComments::read_setting(std::string_view key, std::string_view value) {
  if (key == "tracery_csv_format") {
    version = whole_in<int>(value, 1);
    if (version > stan_csv_version) {
      throw Error(text("the format's version is ", value, ", but this Tracery reads only up to ",
                       stan_csv_version, "; use a newer one"));
    }
  }
  if (key == "method") method = value;
  if (key == "model") model_name = value;
  if (key == "num_samples") promise_draws(key, whole_in<int>(value));
  if (key == "save_warmup") saves_warmup = value == "1" || value == "true";
  if (key == "id" || key == "chain_id") record.id = whole_in<int>(value) - 1;
  if (key == "Step size") record.adaptation.step_size = real_in(value);

  if (value.starts_with('-')) return;  // the setting is not known
  if (key == "num_warmup") header.warmup = whole_in<int>(value);
  if (key == "thin") header.thin = whole_in<int>(value, 1);
  if (key == "delta" || key == "adapt_delta") header.target_accept = real_in(value);
  if (key == "max_depth" || key == "max_treedepth") header.max_tree_depth = whole_in<int>(value);
  if (key == "seed") header.seed = whole_in<std::uint64_t>(value);
  if (key == "engine") header.kernel = take_word(value);
  if (key == "metric_from") header.adapt = value;
}

void StanCsvComments::read_foreign(std::string_view key, std::string_view value) {
  if ((method == "variational" && key == "output_samples") ||
      (method == "laplace" && key == "draws")) {
    promise_draws(key, whole_in<int>(value));
  }
  // RStan counts the warm-up among the iterations, and names no method.
  if (!method.empty()) return;
  if (key == "iter") iterations_ = whole_in<int>(value);
  if (key == "warmup") header.warmup = whole_in<int>(value);
  if ((key == "iter" || key == "warmup") && iterations_ && header.warmup) {
    promise_draws("iter", std::max(*iterations_ - *header.warmup, 0));
  }
  if (key == "algorithm" && (value == "meanfield" || value == "fullrank")) method = "variational";
}

void StanCsvComments::promise_draws(std::string_view key, int count) {
  draws_key = key;
  header.draws = count;
}

RunNotes StanCsvComments::run_notes() const {
  if (version > 1) return notes_;
  RunNotes found{.settings = header};
  for (const char* other : {"optimize", "variational", "laplace", "pathfinder"}) {
    if (method == other) found = {{.seed = header.seed}, {}, {{.method = "Stan's " + method}}};
  }
  return found;
}

void StanCsvComments::read_own(std::string_view key, std::string_view value) {
  const auto name = [](auto choice) { return name_of(choice); };
  notes_.read(key, value);
  if (key == "stop_reason") {
    stop_reason = one_of({StopReason::completed, StopReason::target_ess, StopReason::deadline,
                          StopReason::interrupted},
                         value, name, "a reason to stop");
  }
  if (key == "transitions") record.transitions = whole_in<std::int64_t>(value);
  if (key == "leapfrog_steps") record.leapfrog_steps = whole_in<std::int64_t>(value);
  if (key == "divergences") record.divergences = whole_in<std::int64_t>(value);
  if (key == "depth_limited") record.depth_limited = whole_in<std::int64_t>(value);
  Adaptation& adaptation = record.adaptation;
  if (key == "overshoots") adaptation.overshoots = value == "1";
  if (key == "weight") adaptation.low_rank.push_back({.weight = real_in(value)});
  if (key == "direction") last_of(adaptation.low_rank, key).direction = reals(value);
  read_site(key, value);
}

void StanCsvComments::read_site(std::string_view key, std::string_view value) {
  if (key == "site") {
    Variable& site = sites.emplace_back();
    site.name = from_word(take_word(value));
    site.dtype = one_of(
        {DType::boolean, DType::u32, DType::i64, DType::f64}, take_word(value),
        [](DType dtype) { return to_string(dtype); }, "a type");
    site.deterministic = value == "deterministic";
  } else if (key == "axis") {
    Variable& site = last_of(sites, key);
    site.shape.push_back(whole_in<std::int64_t>(take_word(value)));
    if (!value.empty()) site.dims.push_back({.name = from_word(value)});
  } else if (key == "labels") {
    Dim& dim = last_of(last_of(sites, key).dims, key);
    while (!value.empty()) dim.labels.push_back(from_word(take_word(value)));
  }
}

// Of a dense metric, only the diagonal is kept.
void StanCsvComments::read_metric_row(std::string_view line) {
  std::vector<double>& diagonal = record.adaptation.inverse_metric;
  std::vector<double> row = reals(line);
  if (metric_ == Metric::diagonal) {
    diagonal = std::move(row);
    metric_ = Metric::none;
  } else if (diagonal.size() < row.size()) {
    diagonal.push_back(row[diagonal.size()]);
  }
}

}  // namespace tracery::detail::inline io
