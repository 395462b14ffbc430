// Stan's readers find the comments by their order and the times by their column, so the layout is
// CmdStan's to the space.
#include "io/src/stan_csv_format.h"

#include <dragonbox/dragonbox_to_chars.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <unordered_set>
#include <utility>

#include "core/src/origin.h"

namespace tracery::detail {
namespace {

constexpr int format_version = 1;
constexpr std::array statistics{"lp__",         "accept_stat__", "stepsize__", "treedepth__",
                                "n_leapfrog__", "divergent__",   "energy__"};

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

// One field, which a spreadsheet does not take for a formula.
std::string field(std::string name) {
  if (name.find_first_of("=+-@\t\r") == 0) name.insert(0, 1, '\'');
  if (name.find_first_of(",\"#\r\n") == std::string::npos) return name;
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace

std::string settings_comment(const std::string& model_name, const NutsOptions& options, int chain) {
  std::string one_line = model_name;
  std::ranges::replace_if(one_line, [](unsigned char c) { return c < ' '; }, ' ');
  using std::to_string;  // unlike a stream, ignores the locale
  std::string lines = std::string(stan_csv_signature) + to_string(format_version) + '\n';
  for (const std::string& line : std::initializer_list<std::string>{
           std::string("tracery_version = ") + TRACERY_VERSION,
           "model = " + one_line,
           "method = sample",
           "  sample",
           "    num_samples = " + to_string(options.draws),
           "    num_warmup = " + to_string(options.warmup),
           "    save_warmup = 0",
           "    thin = " + to_string(options.thin),
           "    adapt",
           "      engaged = " + to_string(options.warmup > 0 ? 1 : 0),
           "      delta = " + real(options.target_accept),
           "      metric_from = " + std::string(name_of(options.adapt)),
           "    algorithm = hmc",
           "      hmc",
           "        engine = nuts",
           "          nuts",
           "            max_depth = " + to_string(options.max_tree_depth),
           "        metric = diag_e",
           "    num_chains = " + to_string(options.chains),
           "id = " + to_string(chain + 1),
           "random",
           "  seed = " + to_string(options.seed),
       }) {
    lines.append("# ").append(line).append("\n");
  }
  return lines;
}

std::string adaptation_comment(const Adaptation& adaptation) {
  std::string lines = "# Adaptation terminated\n# Step size = " + real(adaptation.step_size) +
                      "\n# Diagonal elements of inverse mass matrix:\n#";
  const char* separator = " ";
  for (const double element : adaptation.inverse_metric) {
    lines.append(separator).append(real(element));
    separator = ", ";
  }
  return lines + '\n';
}

std::string timing_comment(const ChainRecord& record) {
  const double total = record.warmup_seconds + record.sampling_seconds;
  // CmdStanPy takes every comment between the metric's diagonal and the times for a row of it.
  const std::size_t rank = record.adaptation.low_rank.size();
  const std::string rank_line = rank > 0 ? "# metric_rank = " + std::to_string(rank) + '\n' : "";
  return text("# \n",  //
              "#  Elapsed Time: ", to_microseconds(record.warmup_seconds), " seconds (Warm-up)\n",
              "#                ", to_microseconds(record.sampling_seconds),
              " seconds (Sampling)\n",  //
              "#                ", to_microseconds(total), " seconds (Total)\n# \n", rank_line);
}

StanCsvColumns::StanCsvColumns(const std::vector<Variable>& variables) {
  std::unordered_set<std::string> fields(statistics.begin(), statistics.end());
  for (const std::string_view name : statistics) header_.append(name).append(",");
  for (const Variable& variable : variables) {
    const Shape& shape = variable.shape;
    const std::size_t first = columns_.size();
    for (std::int64_t column = 0; column < shape.elements(); ++column) {
      std::string name = variable.name;
      std::int64_t rest = column;
      std::size_t row_major = 0;
      for (const std::int64_t extent : shape) {
        name.append(".").append(std::to_string(rest % extent + 1));
        row_major = row_major * extent + rest % extent;
        rest /= extent;
      }
      const auto [written, is_new] = fields.insert(field(name));
      if (!is_new) {
        throw Error(text("Stan CSV: two columns would be named '", name, "'; rename the site '",
                         variable.name, "'"));
      }
      header_.append(*written).append(",");
      columns_.push_back({first + row_major, variable.dtype != DType::f64});
    }
  }
  header_.back() = '\n';
}

std::size_t StanCsvColumns::room_for_row() const {
  return (longest_number + 1) * (statistics.size() + columns_.size());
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
  add(stats.step_size);
  add(stats.tree_depth, true);
  add(stats.leapfrog_steps, true);
  add(stats.divergent ? 1 : 0, true);
  add(stats.energy);
  for (const Column& column : columns_) add(values[column.source], column.is_integer);
  out[-1] = '\n';
  return out;
}

}  // namespace tracery::detail
