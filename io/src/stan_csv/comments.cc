#include "io/src/stan_csv/comments.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "core/src/origin.h"
#include "io/src/csv/cells.h"
#include "io/src/data_entries.h"
#include "io/src/stan_csv/format.h"

namespace tracery::detail {
namespace {

using csv::consume;
using csv::trimmed;

// Removes and returns what comes before the next gap.
std::string_view take(std::string_view& rest, std::string_view gap = " ") {
  const std::string_view first = rest.substr(0, rest.find(gap));
  rest.remove_prefix(std::min(first.size() + gap.size(), rest.size()));
  return first;
}

[[noreturn]] void fail_on(std::string_view word, std::string_view wanted) {
  throw Error(text("the comment has \"", shortened(word), "\" in place of ", wanted));
}

template <class T>
T whole(std::string_view word, T least = 0) {
  T number{};
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
  if (error != std::errc() || end != word.end() || number < least) {
    fail_on(word, text("a whole number from ", least, " to ", std::numeric_limits<T>::max()));
  }
  return number;
}

double real(std::string_view word) {
  const std::optional<double> number = number_in(trimmed(word));
  if (!number) fail_on(word, "a number");
  return *number;
}

std::vector<double> reals(std::string_view list) {
  std::vector<double> numbers;
  while (!list.empty()) numbers.push_back(real(take(list, ", ")));
  return numbers;
}

template <class T, class Name>
T one_of(std::initializer_list<T> choices, std::string_view word, const Name& name,
         std::string_view wanted) {
  const auto found = std::ranges::find_if(choices, [&](T choice) { return name(choice) == word; });
  if (found == choices.end()) fail_on(word, wanted);
  return *found;
}

template <class T>
T& last_of(std::vector<T>& items, std::string_view key) {
  if (items.empty()) throw Error(text("the comment '", key, "' is out of its place"));
  return items.back();
}

}  // namespace

std::optional<double> number_in(std::string_view cell) {
  using Kind = csv::Cell::Kind;
  const std::size_t comma = cell.rfind(',');
  const bool has_decimal_comma = comma != cell.npos && cell.find('.', comma) == cell.npos;
  const csv::Cell read = csv::read_cell(cell, has_decimal_comma ? ',' : '.');
  if (cell.empty() || read.kind == Kind::word || read.kind == Kind::huge_real) return std::nullopt;
  return read.real;
}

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
    const std::string_view key = trimmed(take(line, "="));
    const std::string_view value = trimmed(take(line, "(Default)"));
    read_setting(key, value);
    if (is_ours) read_own(key, value);
  } else if (line.find(" seconds (") != line.npos) {
    has_times = true;
    consume(line, "Elapsed Time:");
    const double seconds = real(take(line, " seconds "));
    if (line == "(Warm-up)") record.warmup_seconds = seconds;
    if (line == "(Sampling)") record.sampling_seconds = seconds;
  }
  ends_warmup = ends_warmup || line == "Adaptation terminated";
  has_end = has_end || line == "end";
}

void StanCsvComments::read_setting(std::string_view key, std::string_view value) {
  if (key == "tracery_csv_format") {
    is_ours = true;
    if (whole<int>(value, 1) > stan_csv_version) {
      throw Error(text("the format's version is ", value, ", but this Tracery reads only up to ",
                       stan_csv_version, "; use a newer one"));
    }
  }
  if (key == "method") method = value;
  if (key == "model") model_name = value;
  if (key == "num_samples") draws = whole<int>(value);
  if (key == "num_warmup") settings.warmup = whole<int>(value);
  if (key == "save_warmup") saves_warmup = value == "1" || value == "true";
  if (key == "thin") settings.thin = whole<int>(value, 1);
  if (key == "delta") settings.target_accept = real(value);
  if (key == "max_depth") settings.max_tree_depth = whole<int>(value);
  if (key == "id") record.id = whole<int>(value) - 1;
  if (key == "seed" && !value.starts_with('-')) settings.seed = whole<std::uint64_t>(value);
  if (key == "Step size") record.adaptation.step_size = real(value);
}

void StanCsvComments::read_own(std::string_view key, std::string_view value) {
  const auto name = [](auto choice) { return name_of(choice); };
  if (key == "metric_from") {
    settings.adapt = one_of({Adapt::automatic, Adapt::diag, Adapt::low_rank, Adapt::stan}, value,
                            name, "a kind of warm-up");
  }
  if (key == "stop_reason") {
    stop_reason = one_of({StopReason::completed, StopReason::target_ess, StopReason::deadline,
                          StopReason::interrupted},
                         value, name, "a reason to stop");
  }
  if (key == "transitions") record.transitions = whole<std::int64_t>(value);
  if (key == "leapfrog_steps") record.leapfrog_steps = whole<std::int64_t>(value);
  if (key == "divergences") record.divergences = whole<std::int64_t>(value);
  if (key == "depth_limited") record.depth_limited = whole<std::int64_t>(value);
  Adaptation& adaptation = record.adaptation;
  if (key == "overshoots") adaptation.overshoots = value == "1";
  if (key == "weight") adaptation.low_rank.push_back({.weight = real(value)});
  if (key == "direction") last_of(adaptation.low_rank, key).direction = reals(value);
  read_site(key, value);
}

void StanCsvComments::read_site(std::string_view key, std::string_view value) {
  if (key == "site") {
    Variable& site = sites.emplace_back();
    site.name = from_word(take(value));
    site.dtype = one_of(
        {DType::boolean, DType::u32, DType::i64, DType::f64}, take(value),
        [](DType dtype) { return to_string(dtype); }, "a type");
    site.deterministic = value == "deterministic";
  } else if (key == "axis") {
    Variable& site = last_of(sites, key);
    site.shape.push_back(whole<std::int64_t>(take(value)));
    if (!value.empty()) site.dims.push_back({.name = from_word(value)});
  } else if (key == "labels") {
    Dim& dim = last_of(last_of(sites, key).dims, key);
    while (!value.empty()) dim.labels.push_back(from_word(take(value)));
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

}  // namespace tracery::detail
