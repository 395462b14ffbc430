#include <tracery/fit/warnings.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/origin.h"
#include "diagnostics/left_out.h"
#include "fit/draws.h"
#include "fit/independent_draws.h"
#include "fit/statistics.h"
#include "handlers/hints.h"
#include "support/text.h"

namespace tracery {
namespace {

using detail::counted;
using detail::fixed;
using detail::text;

// As Vehtari et al. (2021) recommend.
constexpr double highest_good_rhat = 1.01;
constexpr double least_ess_per_chain = 100;
constexpr std::int64_t least_draws_for_diagnostics = 4;

using detail::least_good_bfmi;

template <class Visit>
void for_each_element(const Summary& summary, const Visit& visit) {
  for (const VariableSummary& variable : summary.variables) {
    for (std::int64_t i = 0; i < std::ssize(variable.elements); ++i) visit(variable, i);
  }
}

// "1.004 (tau)"
template <class IsWorse>
std::string worst(const Summary& summary, double Diagnostics::* figure, IsWorse is_worse,
                  int decimals) {
  double value = Diagnostics::undefined;
  std::string name;
  for_each_element(summary, [&](const VariableSummary& variable, std::int64_t i) {
    const double candidate = variable.elements[i].*figure;
    if (std::isnan(candidate) || !(std::isnan(value) || is_worse(candidate, value))) return;
    value = candidate;
    name = variable.element_name(i);
  });
  return std::isnan(value) ? "undefined" : text(fixed(value, decimals), " (", name, ")");
}

using Test = std::function<bool(const ElementSummary&)>;
// Says in words what passes a test, or nothing if nothing does.
using Naming = std::string (*)(const Summary&, const Test&);

constexpr std::int64_t most_named = 3;

// "5 elements (mu, z[0], z[1], ...)"
std::string elements_where(const Summary& summary, const Test& holds) {
  std::int64_t count = 0;
  std::string names;
  for_each_element(summary, [&](const VariableSummary& variable, std::int64_t i) {
    if (!holds(variable.elements[i]) || ++count > most_named) return;
    names += (count > 1 ? ", " : "") + variable.element_name(i);
  });
  if (count <= most_named) return names;
  return text(count, " elements (", names, ", ...)");
}

// "mu, z, which are not kept"
std::string left_out_sites_where(const Summary& summary, const Test& holds) {
  std::int64_t count = 0;
  std::string names;
  for (const VariableSummary& site : summary.variables) {
    if (std::ranges::none_of(site.elements, holds) || ++count > most_named) continue;
    names += (count > 1 ? ", " : "") + site.variable.name;
  }
  if (count == 0) return "";
  if (count > most_named) names += text(" and ", count - most_named, " more");
  return names + (count == 1 ? ", which is not kept" : ", which are not kept");
}

std::int64_t total(const Fit& fit, std::int64_t ChainRecord::* count) {
  std::int64_t sum = 0;
  for (const ChainRecord& chain : fit.chains()) sum += chain.*count;
  return sum;
}

void add_sampler_warnings(std::vector<std::string>& found, const Fit& fit) {
  const RunSettings& settings = fit.settings();
  const std::string transitions = counted(total(fit, &ChainRecord::transitions), "transition");
  if (const std::int64_t count = total(fit, &ChainRecord::divergences); count > 0) {
    const double accept = settings.target_accept.value_or(0.8);
    const char* next = accept < 0.95    ? "0.95"
                       : accept < 0.99  ? "0.99"
                       : accept < 0.999 ? "0.999"
                                        : nullptr;
    found.push_back(text("Warning: ", count, " of ", transitions,
                         " diverged, so the draws may be biased.\n  Try ",
                         next != nullptr ? text("--target-accept ", next, ", or ") : "",
                         "tighter priors on the scales."));
  }
  if (const std::int64_t count = total(fit, &ChainRecord::depth_limited); count > 0) {
    found.push_back(
        text("Warning: ", count, " of ", transitions, " stopped at the tree depth limit",
             settings.max_tree_depth ? text(" of ", *settings.max_tree_depth) : "",
             ".\n  The chains move slowly. Try --max-tree-depth ",
             settings.max_tree_depth.value_or(10) + 2, ", or less correlated parameters."));
  }
}

void add_energy_warning(std::vector<std::string>& found, const Fit& fit) {
  std::vector<double> low = bfmi(fit).to_vector();
  std::erase_if(low, [](double value) { return !(value < least_good_bfmi); });
  if (low.empty()) return;
  found.push_back(
      text("Warning: E-BFMI is below ", least_good_bfmi, " in ", low.size(), " of ",
           counted(std::ssize(fit.chains()), "chain"), " (lowest ", fixed(std::ranges::min(low), 2),
           "), so the tails may be poorly explored.\n  Try priors with lighter tails."));
}

// Derived values, and single elements such as those of a triangle, are often constant by design.
void add_stuck_warning(std::vector<std::string>& found, const Summary& summary, Naming naming) {
  const auto is_constant = [](const ElementSummary& element) { return element.sd == 0; };
  Summary stuck;
  for (const VariableSummary& each : summary.variables) {
    if (each.variable.deterministic || each.variable.dtype != DType::f64 ||
        each.variable.name.ends_with(detail::unobserved_suffix))
      continue;
    if (std::ranges::all_of(each.elements, is_constant)) stuck.variables.push_back(each);
  }
  const std::string elements = naming(stuck, is_constant);
  if (elements.empty()) return;
  found.push_back(text("Warning: every draw is the same for ", elements,
                       ".\n  Unless the model holds them constant, the chains are stuck."));
}

void add_convergence_warnings(std::vector<std::string>& found, const Summary& summary,
                              std::int64_t chains, Naming naming,
                              const RunSettings& settings = {}) {
  const auto warn_of = [&](const Test& holds, const std::string& finding,
                           const std::string& advice) {
    const std::string elements = naming(summary, holds);
    if (!elements.empty()) found.push_back(text("Warning: ", finding, elements, ".\n  ", advice));
  };
  const auto times = [](const char* flag, const std::optional<int>& count, double factor) {
    return count > 0 ? text(flag, ' ', static_cast<std::int64_t>(*count * factor))
                     : text("more ", flag);
  };
  warn_of([](const ElementSummary& element) { return element.rhat > highest_good_rhat; },
          text("R-hat is above ", highest_good_rhat, " for "),
          text("The chains disagree. Try ", times("--warmup", settings.warmup, 2), " and ",
               times("--draws", settings.draws, 2), ", and look for several modes."));
  const double least = least_ess_per_chain * chains;
  double lowest = least;
  for_each_element(summary, [&](const VariableSummary& variable, std::int64_t i) {
    lowest =
        std::fmin(lowest, std::fmin(variable.elements[i].ess_bulk, variable.elements[i].ess_tail));
  });
  warn_of(
      [&](const ElementSummary& element) {
        return element.ess_bulk < least || element.ess_tail < least;
      },
      text("ESS is below ", least, " for "),
      text("Their estimates are rough. Try ",
           times("--draws", settings.draws, std::min(std::ceil(1.25 * least / lowest), 20.0)),
           "."));
  add_stuck_warning(found, summary, naming);
}

void add_nan_warning(std::vector<std::string>& found, const Summary& summary) {
  const std::string elements = elements_where(
      summary, [](const ElementSummary& element) { return !std::isfinite(element.mean); });
  if (elements.empty()) return;
  found.push_back(text("Warning: some draws are NaN or infinite for ", elements,
                       ".\n  Check how the model computes them."));
}

}  // namespace

double detail::finite_mean(std::span<const double> losses) {
  const auto is_finite = [](double loss) { return std::isfinite(loss); };
  double total = 0;
  for (const double loss : losses) total += is_finite(loss) ? loss : 0;
  return total / static_cast<double>(std::ranges::count_if(losses, is_finite));
}

std::vector<std::string> detail::left_out_warnings(const Summary& summary, std::int64_t chains) {
  std::vector<std::string> found;
  add_convergence_warnings(found, summary, chains, left_out_sites_where);
  return found;
}

std::string worst_diagnostics(const Summary& summary) {
  return text("Worst: R-hat ", worst(summary, &Diagnostics::rhat, std::greater(), 3),  //
              ", bulk ESS ", worst(summary, &Diagnostics::ess_bulk, std::less(), 0),   //
              ", tail ESS ", worst(summary, &Diagnostics::ess_tail, std::less(), 0));
}

std::string describe(const RunSettings& settings) {
  std::string line;
  const auto add = [&]<class T>(const std::string& name, const T& value) {
    if (value == T()) return;
    line += text(line.empty() ? "" : ", ", name, ' ');
    if constexpr (std::is_same_v<T, std::string>) {
      line += value;
    } else {
      line += text(*value);
    }
  };
  detail::for_each_setting(add, settings);
  for (const auto& [name, value] : settings.options) add(name, value);
  return line;
}

std::string describe(const Approximation& approximation) {
  std::string line = approximation.method;
  if (!approximation.losses.empty()) {
    // The last tenth, since a single step's loss may be noisy.
    const std::span losses(approximation.losses);
    const double last =
        detail::finite_mean(losses.last(approximation.noisy_losses ? (losses.size() + 9) / 10 : 1));
    line += text(": ", counted(std::ssize(losses), "step"), ", final loss ", fixed(last, 2));
  }
  const char* joint = approximation.losses.empty() ? ": " : ", ";
  if (approximation.log_evidence)
    line += text(joint, "log evidence ", fixed(*approximation.log_evidence, 2));
  if (approximation.pareto_k) line += ", Pareto k " + fixed(*approximation.pareto_k, 2);
  return line;
}

std::vector<std::string> warnings(const Fit& fit, const Summary& summary) {
  const std::vector<std::string> findings = fit.findings();
  std::vector<std::string> found = findings;
  if (const std::optional<Approximation>& approximation = fit.approximation()) {
    found.insert(found.end(), approximation->warnings.begin(), approximation->warnings.end());
    add_nan_warning(found, summary);
    return found;
  }
  if (detail::has_independent_draws(fit)) {
    add_nan_warning(found, summary);
    return found;
  }
  // A note of the run says what the model's form may have to do with the sampler's trouble.
  const auto is_note = [](const std::string& finding) { return finding.starts_with("Note: "); };
  std::erase_if(found, is_note);
  add_sampler_warnings(found, fit);
  if (fit.draws_per_chain() >= least_draws_for_diagnostics && !fit.chains()[0].stats.empty())
    add_energy_warning(found, fit);
  std::ranges::copy_if(findings, std::back_inserter(found), is_note);
  if (fit.draws_per_chain() < least_draws_for_diagnostics) {
    found.push_back(text("Warning: R-hat and ESS need at least ", least_draws_for_diagnostics,
                         " draws a chain. Try more --draws."));
    return found;
  }
  add_convergence_warnings(found, summary, std::ssize(fit.chains()), elements_where,
                           fit.settings());
  add_nan_warning(found, summary);
  if (fit.chains().size() == 1) found.emplace_back("Note: R-hat needs at least 2 --chains.");
  return found;
}

}  // namespace tracery
