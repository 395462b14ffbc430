// Stan's readers find the comments by their order and the times by their column, so the layout is
// CmdStan's to the space.
#include "io/src/stan_csv/format.h"

#include <dragonbox/dragonbox_to_chars.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <unordered_set>
#include <utility>

#include "core/src/origin.h"
#include "io/src/csv/cells.h"

namespace tracery::detail {
namespace {

constexpr std::size_t longest_number = 24;  // -2.2250738585072014e-308

// The shortest digits that read back as the same double, in half the time of std::to_chars.
char* write_real(char* out, double number) { return jkj::dragonbox::to_chars_n(number, out); }

// Never as 1E5, which readers of integers refuse.
char* write_integer(char* out, double number) {
  if (!(std::abs(number) < 0x1p63)) return write_real(out, number);
  return std::to_chars(out, out + longest_number, static_cast<std::int64_t>(number)).ptr;
}

// For comments, which people read.
std::string real(double number) {
  std::array<char, longest_number> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr};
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

std::string field(const std::string& name) {
  if (name.find_first_of(",\"#") == std::string::npos) return name;
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string listed(const std::vector<double>& numbers) {
  std::string list;
  for (const double number : numbers) list.append(list.empty() ? " " : ", ").append(real(number));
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

std::string as_word(std::string_view text) {
  constexpr std::string_view hex = "0123456789ABCDEF";
  std::string word = text.empty() ? "%" : "";
  for (const unsigned char c : text) {
    if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '-' && c <= '9') || c == '_') {
      word += static_cast<char>(c);
    } else {
      word += {'%', hex[c / 16], hex[c % 16]};
    }
  }
  return word;
}

std::string from_word(std::string_view word) {
  std::string text;
  while (!word.empty()) {
    unsigned char byte = word[0];
    word.remove_prefix(1);
    if (byte == '%') {
      if (word.size() < 2) break;
      std::from_chars(word.begin(), word.begin() + 2, byte, 16);
      word.remove_prefix(2);
    }
    text += static_cast<char>(byte);
  }
  return text;
}

std::string settings_comment(const std::string& model_name, const NutsOptions& options, int chain,
                             bool has_stats) {
  using std::to_string;  // unlike a stream, ignores the locale
  std::string model = on_one_line(model_name);
  std::ranges::replace(model, '"', '\'');  // which would open a cell
  const std::string algorithm =
      has_stats ? comment_of({
                      "    adapt",
                      "      engaged = " + to_string(options.warmup > 0 ? 1 : 0),
                      "      delta = " + real(options.target_accept),
                      "      metric_from = " +
                          std::string(name_of(options.kernel ? Adapt::stan : options.adapt)),
                      "    algorithm = hmc",
                      "      hmc",
                      "        engine = " +
                          (options.kernel ? on_one_line(options.kernel->name()) : "nuts"),
                      "          nuts",
                      "            max_depth = " + to_string(options.max_tree_depth),
                      "        metric = diag_e",
                  })
                : comment_of({"    algorithm = fixed_param"});
  return std::string(stan_csv_signature) + to_string(stan_csv_version) + '\n' +
         comment_of({
             std::string("tracery_version = ") + TRACERY_VERSION,
             "model = " + model,
             "method = sample",
             "  sample",
             "    num_samples = " + to_string(options.draws),
             "    num_warmup = " + to_string(options.warmup),
             "    save_warmup = 0",
             "    thin = " + to_string(options.thin),
         }) +
         algorithm +
         comment_of({
             "    num_chains = " + to_string(options.chains),
             "id = " + to_string(chain + 1),
             "random",
             "  seed = " + to_string(options.seed),
         });
}

std::string adaptation_comment(const Adaptation& adaptation) {
  return "# Adaptation terminated\n# Step size = " + real(adaptation.step_size) +
         "\n# Diagonal elements of inverse mass matrix:\n#" + listed(adaptation.inverse_metric) +
         '\n';
}

// CmdStanPy takes every comment between the metric's diagonal and the times for a row of it, and
// searches those above the header for words that a label may hold. So ours come last.
std::string closing_comment(const ChainRecord& record, const std::vector<Variable>& variables) {
  using std::to_string;
  // Rounded first, so that the total is the sum of what is written.
  const double warmup = std::round(record.warmup_seconds * 1e6) / 1e6;
  const double sampling = std::round(record.sampling_seconds * 1e6) / 1e6;
  std::string lines = comment_of({
      "",
      " Elapsed Time: " + to_microseconds(warmup) + " seconds (Warm-up)",
      "               " + to_microseconds(sampling) + " seconds (Sampling)",
      "               " + to_microseconds(warmup + sampling) + " seconds (Total)",
      "",
      "transitions = " + to_string(record.transitions),
      "leapfrog_steps = " + to_string(record.leapfrog_steps),
      "divergences = " + to_string(record.divergences),
      "depth_limited = " + to_string(record.depth_limited),
      "overshoots = " + to_string(record.adaptation.overshoots ? 1 : 0),
  });
  const std::vector<MetricTerm>& terms = record.adaptation.low_rank;
  if (!terms.empty()) lines += comment_of({"metric_rank = " + to_string(terms.size())});
  for (const MetricTerm& term : terms) {
    lines +=
        comment_of({"  weight = " + real(term.weight), "  direction =" + listed(term.direction)});
  }
  for (const Variable& variable : variables) lines += site_comment(variable);
  return lines + "# end\n";
}

StanCsvColumn column_of(const Variable& variable, std::int64_t column) {
  StanCsvColumn result{on_one_line(variable.name), 0};
  for (const std::int64_t extent : variable.shape) {
    result.name.append(".").append(std::to_string(column % extent + 1));
    result.element = result.element * extent + column % extent;
    column /= extent;
  }
  // Readers trim cells and pass over unnamed columns, and a spreadsheet would see a formula.
  result.name = std::string(csv::trimmed(result.name));
  if (result.name.empty() || result.name.find_first_of("=+-@") == 0) result.name.insert(0, 1, '\'');
  return result;
}

StanCsvColumns::StanCsvColumns(const std::vector<Variable>& variables, bool has_stats)
    : has_stats_(has_stats) {
  std::unordered_set<std::string> names(stan_csv_statistics.begin(), stan_csv_statistics.end());
  for (const std::string_view name :
       std::span(stan_csv_statistics).first(has_stats ? stan_csv_statistics.size() : 2)) {
    header_.append(name).append(",");
  }
  for (const Variable& variable : variables) {
    const std::size_t first = columns_.size();
    for (std::int64_t column = 0; column < variable.shape.elements(); ++column) {
      const auto [name, element] = column_of(variable, column);
      if (!names.insert(name).second) {
        throw Error(text("Stan CSV: two columns would be named '", name, "'; rename the site '",
                         variable.name, "'"));
      }
      header_.append(field(name)).append(",");
      columns_.push_back({first + element, variable.dtype != DType::f64});
    }
  }
  header_.back() = '\n';
}

std::size_t StanCsvColumns::room_for_row() const {
  return (longest_number + 1) * (stan_csv_statistics.size() + columns_.size());
}

char* StanCsvColumns::write_row(char* out, const DrawStats& stats,
                                std::span<const double> values) const {
  if (values.size() != columns_.size()) {
    throw Error(text("Stan CSV: a draw has ", values.size(), " values, not ", columns_.size()));
  }
  const auto add = [&](double number, bool is_integer = false) {
    out = is_integer ? write_integer(out, number) : write_real(out, number);
    *out++ = ',';
  };
  add(stats.lp);
  add(stats.accept_stat);
  if (has_stats_) {
    add(stats.step_size);
    add(stats.tree_depth, true);
    add(stats.leapfrog_steps, true);
    add(stats.divergent ? 1 : 0, true);
    add(stats.energy);
  }
  for (const Column& column : columns_) add(values[column.source], column.is_integer);
  out[-1] = '\n';
  return out;
}

}  // namespace tracery::detail
