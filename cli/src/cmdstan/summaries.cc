// bin/stansummary and bin/diagnose: Tracery's summary and warnings, with Stan's names.
#include <tracery/core/ops.h>
#include <tracery/fit/warnings.h>

#include <algorithm>
#include <filesystem>
#include <iomanip>
#include <ostream>

#include "cmdstan/parts.h"
#include "findings.h"
#include "fit/statistics.h"
#include "io/stored_fit.h"
#include "summary_table.h"
#include "support/files.h"
#include "support/text.h"

namespace tracery::cli::cmdstan {
namespace {

constexpr std::string_view stansummary_help = R"(Usage: stansummary [OPTIONS] FILE...
  -s, --sig_figs N         Significant digits (default 2; in the CSV file 6)
  -p, --percentiles LIST   Separated by commas (default 5,50,95)
  -i, --include_param NAME A variable or an element to show; may repeat
  -c, --csv_filename FILE  Also write the table to this new file
)";

struct StansummaryArguments {
  Words files;
  Words names;
  std::string percentiles = "5,50,95";
  std::string csv;
  std::optional<int> digits;
};

StansummaryArguments stansummary_arguments(const Words& words) {
  StansummaryArguments arguments;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const std::string name = word.substr(0, word.find('='));
    const auto value = [&] { return option_value("stansummary", words, i); };
    if (!word.starts_with('-')) {
      arguments.files.push_back(word);
    } else if (name == "-s" || name == "--sig_figs") {
      arguments.digits = number_of<int>(name, value());
      if (*arguments.digits < 1 || *arguments.digits > 18)
        throw Error(name + " must be from 1 to 18");
    } else if (name == "-p" || name == "--percentiles") {
      arguments.percentiles = value();
    } else if (name == "-i" || name == "--include_param") {
      arguments.names.push_back(value());
    } else if (name == "-c" || name == "--csv_filename") {
      arguments.csv = value();
    } else {
      refuse("the stansummary option " + name, "see stansummary --help");
    }
  }
  if (arguments.files.empty()) throw Error("stansummary needs Stan CSV files");
  if (std::error_code ignored; std::filesystem::exists(arguments.csv, ignored))
    throw Error("'" + arguments.csv + "' exists already; --csv_filename needs a new file");
  return arguments;
}

std::vector<double> probabilities_in(std::string percentiles) {
  std::erase(percentiles, ' ');
  std::vector<double> probabilities;
  if (percentiles.empty()) return probabilities;
  for (const std::string& word : split_at_commas(percentiles)) {
    const auto percent = number_of<double>("--percentiles", word);
    if (!(percent >= 0 && percent <= 100)) throw Error("--percentiles must be from 0 to 100");
    probabilities.push_back(percent / 100);
  }
  return probabilities;
}

// The sampler's columns come first, as variables.
Fit with_statistics_as_variables(const Fit& fit) {
  std::vector<Variable> variables;
  std::vector<Array> draws;
  for (const auto& [name, values] : fit.statistics()) {
    const auto* known =
        std::ranges::find(detail::draw_stats_members, name, &detail::Member<DrawStats>::name);
    variables.push_back(
        {known == detail::draw_stats_members.end() ? name + "__" : known->stan_name});
    draws.push_back(astype(values, DType::f64));
  }
  for (const Variable& variable : fit.variables()) {
    variables.push_back(variable);
    draws.push_back(fit[variable.name]);
  }
  return {variables, draws, fit.chains()};
}

// So that elements are named as in the program.
void count_from_one(Summary& summary) {
  for (VariableSummary& site : summary.variables) {
    Variable& variable = site.variable;
    variable.name = printable(variable.name);
    variable.dims.assign(variable.shape.size(), {});
    for (std::size_t axis = 0; axis < variable.shape.size(); ++axis) {
      for (std::int64_t i = 1; i <= variable.shape[axis]; ++i)
        variable.dims[axis].labels.push_back(std::to_string(i));
    }
  }
}

// The column stem "t.2:1" is the program's t[2].1.
std::string with_tuple_members(const std::string& name) {
  std::string shown;
  bool is_open = false;
  for (const char c : name) {
    if (c == '.') {
      shown += std::exchange(is_open, true) ? ',' : '[';
    } else if (c == ':') {
      shown += std::exchange(is_open, false) ? "]." : ".";
    } else {
      shown += c;
    }
  }
  return is_open ? shown + ']' : shown;
}

double median_of(std::vector<double>& numbers) {
  std::ranges::sort(numbers);
  return (numbers[(numbers.size() - 1) / 2] + numbers[numbers.size() / 2]) / 2;
}

// Scaled to be the standard deviation of a normal.
double median_absolute_deviation(std::vector<double> draws) {
  constexpr double normal_scale = 1.4826;
  if (!std::ranges::all_of(draws, [](double x) { return std::isfinite(x); })) return NAN;
  const double centre = median_of(draws);
  for (double& x : draws) x = std::abs(x - centre);
  return normal_scale * median_of(draws);
}

struct SummaryRow {
  std::string name;
  std::vector<double> figures;
};

std::vector<SummaryRow> summary_rows(const Fit& fit, const std::vector<double>& probabilities,
                                     const Words& names) {
  Summary summary = summarize(fit, {probabilities});
  count_from_one(summary);
  double seconds = 0;
  for (const ChainRecord& chain : fit.chains()) seconds += chain.sampling_seconds;
  Words unmet = names;
  std::vector<SummaryRow> rows;
  for (std::size_t k = 0; k < summary.variables.size(); ++k) {
    const VariableSummary& site = summary.variables[k];
    const std::int64_t count = std::ssize(fit.chains()) * fit.draws_per_chain();
    const Array by_element = transpose(reshape(astype(fit[fit.variables()[k].name], DType::f64),
                                               {count, std::ssize(site.elements)}));
    for (std::int64_t i = 0; i < std::ssize(site.elements); ++i) {
      const std::string name = with_tuple_members(site.element_name(i));
      const auto is_meant = [&](const std::string& given) {
        return given == name || given == name.substr(0, name.find_first_of("[."));
      };
      if (!names.empty() && std::ranges::none_of(names, is_meant)) continue;
      std::erase_if(unmet, is_meant);
      const ElementSummary& element = site.elements[i];
      std::vector figures{element.mean, element.mcse_mean, element.sd,
                          median_absolute_deviation(by_element[i].to_vector())};
      figures.insert(figures.end(), element.quantiles.begin(), element.quantiles.end());
      figures.insert(figures.end(), {element.ess_bulk, element.ess_tail,
                                     seconds > 0 ? element.ess_bulk / seconds : NAN, element.rhat});
      rows.push_back({name, std::move(figures)});
    }
  }
  if (!unmet.empty()) throw Error("--include_param: the files have no '" + unmet[0] + "'");
  return rows;
}

// For people, a large number keeps its whole part, and R-hat three decimals.
std::string figure_for_people(double number, int digits, bool is_rhat) {
  if (is_rhat && std::isfinite(number)) return detail::fixed(number, std::max(digits, 3));
  const bool is_whole = std::abs(number) >= std::pow(10, digits - 1) && std::abs(number) < 1e9;
  return is_whole ? detail::fixed(number, 0) : detail::text(std::setprecision(digits), number);
}

}  // namespace

void run_stansummary(const Words& words, const Console& console) {
  if (words == Words{"--help"} || words == Words{"-h"}) {
    console.out << stansummary_help;
    return;
  }
  const StansummaryArguments arguments = stansummary_arguments(words);
  const std::vector<double> probabilities = probabilities_in(arguments.percentiles);
  const auto [fit, model] = detail::read_stored_fit(arguments.files);

  Words header{"", "Mean", "MCSE", "StdDev", "MAD"};
  for (const double probability : probabilities)
    header.push_back(detail::text(100 * probability, '%'));
  header.insert(header.end(), {"ESS_bulk", "ESS_tail", "ESS_bulk/s", "R_hat"});
  std::vector<Words> table{header};
  std::string csv = "name";
  for (std::size_t i = 1; i < header.size(); ++i) csv += ',' + header[i];
  for (const auto& [name, figures] :
       summary_rows(with_statistics_as_variables(fit), probabilities, arguments.names)) {
    Words& cells = table.emplace_back(Words{name});
    csv += detail::text('\n', std::quoted(name, '"', '"'));
    for (const double& figure : figures) {
      const double number = std::isnan(figure) ? NAN : figure;  // without its sign
      cells.push_back(
          figure_for_people(number, arguments.digits.value_or(2), &figure == &figures.back()));
      csv += detail::text(',', std::setprecision(arguments.digits.value_or(6)), number);
    }
  }
  console.out << printable(model) << ": " << size_of(fit) << "\n\n" << aligned(table);
  if (!arguments.csv.empty()) detail::replace_file(arguments.csv, csv + '\n');
}

void run_diagnose(const Words& words, const Console& console) {
  if (words.empty()) throw Error("diagnose needs Stan CSV files");
  for (const std::string& word : words) {
    if (word.starts_with('-')) refuse("the diagnose option " + word, "it takes only files");
  }
  const auto [fit, model] = detail::read_stored_fit(words);
  Summary summary = summarize(fit);
  count_from_one(summary);
  const Words found = warnings(fit, summary);
  console.out << printable(model) << ": " << size_of(fit) << '\n'
              << worst_diagnostics(summary) << '\n';
  print_warnings(console.out, found);
  if (found.empty()) console.out << "\nNo problems were found.\n";
}

}  // namespace tracery::cli::cmdstan
