// Stan's readers find the comments by their order and the times by their column, so the layout is
// CmdStan's to the space.
#include "stan_csv/format.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <unordered_map>
#include <utility>

#include "core/origin.h"
#include "data/delimited.h"
#include "stan_csv/reals.h"
#include "support/unicode.h"
#include "words.h"

namespace tracery::detail::inline io {
namespace {

// Never as 1E5, which readers of integers refuse.
char* write_integer(char* out, double number) {
  if (!(std::abs(number) < 0x1p63)) return write_real(out, number);
  return std::to_chars(out, out + longest_number, static_cast<std::int64_t>(number)).ptr;
}

constexpr std::size_t longest_rounded_number = longest_number + 1;  // of 18 digits

char* write_rounded(char* out, double number, int digits) {
  if (!std::isfinite(number)) return write_real(out, number);
  return std::to_chars(out, out + longest_rounded_number, number, std::chars_format::general,
                       digits)
      .ptr;
}

std::string to_microseconds(double seconds) {
  std::array<char, 320> digits{};  // room for any double
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), seconds, std::chars_format::fixed, 6).ptr};
}

std::string on_one_line(std::string words) {
  std::ranges::replace_if(words, [](unsigned char c) { return c < ' '; }, ' ');
  return words;
}

std::string listed(const std::vector<double>& numbers) {
  std::string list;
  for (const double number : numbers)
    list.append(list.empty() ? " " : ", ").append(as_real(number));
  return list;
}

std::string comment_of(std::initializer_list<std::string> lines) {
  std::string comment;
  for (const std::string& line : lines) comment.append("# ").append(line).append("\n");
  return comment;
}

std::string site_comment(const Variable& variable) {
  constexpr std::size_t labels_per_line = 16;  // a spreadsheet cuts long cells
  std::string lines = "# site = " + as_word(variable.name) + ' ' + to_string(variable.dtype) +
                      (variable.deterministic ? " deterministic\n" : "\n");
  for (std::size_t axis = 0; axis < variable.shape.size(); ++axis) {
    lines.append("#   axis = ").append(std::to_string(variable.shape[axis]));
    if (axis < variable.dims.size()) {
      const Dim& dim = variable.dims[axis];
      lines.append(" ").append(as_word(dim.name));
      for (std::size_t i = 0; i < dim.labels.size(); ++i) {
        lines.append(i % labels_per_line == 0 ? "\n#     labels = " : " ");
        lines.append(as_word(dim.labels[i]));
      }
    }
    lines += '\n';
  }
  return lines;
}

}  // namespace

std::string settings_comment(const std::string& model_name, const RunSettings& settings, int chain,
                             int chains, bool has_stats) {
  using std::to_string;
  std::string model = on_one_line(model_name);
  std::ranges::replace(model, '"', '\'');  // which would open a cell
  // Stan's readers cannot do without the warm-up, so -0 says that it is not known.
  const std::string warmup = settings.warmup ? to_string(*settings.warmup) : has_stats ? "-0" : "0";
  std::string lines = std::string(stan_csv_signature) + to_string(stan_csv_version) + '\n';
  const auto add = [&](const char* key, const std::string& value = "") {
    lines.append("# ").append(key).append(value).append("\n");
  };
  add("tracery_version = ", TRACERY_VERSION);
  add("model = ", model);
  add("method = sample");
  add("  sample");
  add("    num_samples = ", to_string(settings.draws.value()));
  add("    num_warmup = ", warmup);
  add("    save_warmup = 0");
  add("    thin = ", to_string(settings.thin.value()));
  if (has_stats) {
    add("    adapt");
    if (settings.warmup) add("      engaged = ", *settings.warmup > 0 ? "1" : "0");
    if (settings.target_accept) add("      delta = ", as_real(*settings.target_accept));
    if (!settings.adapt.empty()) add("      metric_from = ", on_one_line(settings.adapt));
    add("    algorithm = hmc");
    add("      hmc");
    if (!settings.kernel.empty()) add("        engine = ", on_one_line(settings.kernel));
    add("          nuts");
    add("            max_depth = ", to_string(settings.max_tree_depth.value()));
    add("        metric = diag_e");
  } else {
    add("    algorithm = fixed_param");
  }
  add("    num_chains = ", to_string(chains));
  add("id = ", to_string(chain + 1));
  if (settings.seed) add("random\n#   seed = ", to_string(*settings.seed));
  return lines;
}

std::vector<double> row_of_inverse_metric(const Adaptation& adaptation, std::size_t row) {
  std::vector<double> numbers(adaptation.inverse_metric.size());
  for (const auto& [weight, direction] : adaptation.low_rank) {
    for (std::size_t i = 0; i < numbers.size(); ++i)
      numbers[i] += weight * (direction[row] * direction[i]);
  }
  numbers[row] = adaptation.inverse_metric[row];
  return numbers;
}

std::string adaptation_comment(const Adaptation& adaptation, bool is_dense) {
  std::string lines = "# Adaptation terminated\n# Step size = " + as_real(adaptation.step_size);
  if (!is_dense) {
    return lines + "\n# Diagonal elements of inverse mass matrix:\n#" +
           listed(adaptation.inverse_metric) + '\n';
  }
  lines += "\n# Elements of inverse mass matrix:\n";
  for (std::size_t row = 0; row < adaptation.inverse_metric.size(); ++row)
    lines.append("#").append(listed(row_of_inverse_metric(adaptation, row))).append("\n");
  return lines;
}

std::string elapsed_time_lines(const ChainRecord& record, const std::string& prefix) {
  // Rounded first, so that the total is the sum of what is written.
  const double warmup = std::round(record.warmup_seconds * 1e6) / 1e6;
  const double sampling = std::round(record.sampling_seconds * 1e6) / 1e6;
  return text(prefix, '\n', prefix, " Elapsed Time: ", to_microseconds(warmup),
              " seconds (Warm-up)\n", prefix, "               ", to_microseconds(sampling),
              " seconds (Sampling)\n", prefix, "               ",
              to_microseconds(warmup + sampling), " seconds (Total)\n", prefix, '\n');
}

// CmdStanPy takes every comment between the metric's diagonal and the times for a row of it, and
// searches those above the header for words that a label may hold. So ours come last.
std::string closing_comment(const ChainRecord& record, const std::vector<Variable>& variables) {
  using std::to_string;
  std::string lines = elapsed_time_lines(record, "# ");
  lines += comment_of({
      "transitions = " + to_string(record.transitions),
      "leapfrog_steps = " + to_string(record.leapfrog_steps),
      "divergences = " + to_string(record.divergences),
      "depth_limited = " + to_string(record.depth_limited),
      "overshoots = " + to_string(record.adaptation.overshoots ? 1 : 0),
  });
  const std::vector<MetricTerm>& terms = record.adaptation.low_rank;
  if (!terms.empty()) lines += comment_of({"metric_rank = " + to_string(terms.size())});
  for (const MetricTerm& term : terms) {
    lines += comment_of(
        {"  weight = " + as_real(term.weight), "  direction =" + listed(term.direction)});
  }
  for (const Variable& variable : variables) lines += site_comment(variable);
  return lines;
}

std::string column_stem(const std::string& site, const Shape& shape, int version) {
  std::string stem = on_one_line(site);
  // Readers trim cells. In version 1, a space before the indices stayed.
  const bool keeps_end = version == 1 && !shape.empty();
  stem = std::string(trimmed(stem + (keeps_end ? "." : "")));
  if (keeps_end) stem.pop_back();
  if (version > 1) {
    // To Stan's readers these start an index, a tuple, a cell or a comment, and a name that ends in
    // two underscores is the sampler's.
    constexpr std::string_view meaningful = ".:[],\"#";
    std::ranges::replace_if(stem, [&](char c) { return meaningful.find(c) != stem.npos; }, '_');
    while (stem.ends_with("__")) stem.pop_back();
  }
  // Readers pass over unnamed columns, and a spreadsheet would see a formula.
  if ((stem.empty() && !keeps_end) || stem.find_first_of("=+-@") == 0) stem.insert(0, 1, '\'');
  return stem;
}

StanCsvColumn column_of(const std::string& stem, const Shape& shape, std::int64_t column) {
  StanCsvColumn result{stem, 0};
  for (const std::int64_t extent : shape) {
    result.name.append(".").append(std::to_string(column % extent + 1));
    result.element = result.element * extent + column % extent;
    column /= extent;
  }
  return result;
}

std::string column_of_statistic(const std::string& name) {
  const auto* known = std::ranges::find(draw_stats_members, name, &Member<DrawStats>::name);
  return known == draw_stats_members.end() ? name + "__" : known->stan_name;
}

StanCsvColumns::StanCsvColumns(const std::vector<Variable>& statistics,
                               const std::vector<Variable>& variables) {
  std::unordered_map<std::string, std::string> sites;  // by their stems
  for (const Variable& statistic : statistics) {
    header_.append(column_of_statistic(statistic.name)).append(",");
    statistics_.push_back({statistics_.size(), statistic.dtype != DType::f64});
  }
  for (const Variable& variable : variables) {
    const std::size_t first = columns_.size();
    const std::string stem = column_stem(variable.name, variable.shape);
    if (const auto [other, is_new] = sites.emplace(stem, variable.name); !is_new) {
      throw Error(text("Stan CSV: the sites '", other->second, "' and '", variable.name,
                       "' would both have columns named '", stem, "'; rename one"));
    }
    for (std::int64_t column = 0; column < variable.shape.elements(); ++column) {
      const auto [name, element] = column_of(stem, variable.shape, column);
      header_.append(name).append(",");
      columns_.push_back({first + element, variable.dtype != DType::f64});
    }
  }
  header_.back() = '\n';
  values_ = columns_.size();
}

StanCsvColumns::StanCsvColumns(const std::vector<NamedColumn>& statistics,
                               const std::vector<NamedColumn>& columns, std::size_t values,
                               std::optional<int> digits)
    : values_(values), digits_(digits) {
  const auto add = [&](const std::vector<NamedColumn>& named, std::vector<Column>& list) {
    for (const auto& [name, source, is_integer] : named) {
      header_.append(name).append(",");
      list.push_back({source, is_integer});
    }
  };
  add(statistics, statistics_);
  add(columns, columns_);
  if (header_.empty()) throw Error("Stan CSV: there are no columns to write");
  header_.back() = '\n';
}

std::size_t StanCsvColumns::room_for_row() const {
  return (longest_rounded_number + 1) * (statistics_.size() + columns_.size());
}

char* StanCsvColumns::write_row(char* out, std::span<const double> statistics,
                                std::span<const double> values) const {
  if (values.size() != values_) {
    throw Error(text("Stan CSV: a draw has ", values.size(), " values, not ", values_));
  }
  const auto add = [&](double number, bool is_integer) {
    out = is_integer ? write_integer(out, number)
          : digits_  ? write_rounded(out, number, *digits_)
                     : write_real(out, number);
    *out++ = ',';
  };
  for (const Column& column : statistics_) add(statistics[column.source], column.is_integer);
  for (const Column& column : columns_) add(values[column.source], column.is_integer);
  out[-1] = '\n';
  return out;
}

}  // namespace tracery::detail::inline io
