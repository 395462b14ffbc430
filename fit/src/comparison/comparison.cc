// Ranks models by their elpd, weighs them by stacking, and prints the result.
#include <tracery/fit/comparison.h>

#include <algorithm>
#include <iomanip>
#include <ostream>

#include "comparison/elpd.h"
#include "core/origin.h"

namespace tracery {
namespace {

using detail::name_of;
using detail::text;

// The elpd of every entry: in the order of `first`'s sites if the model has the same ones.
std::vector<double> entries_of(const Elpd& model, const Elpd& first) {
  const bool same_sites = model.elpd_i.size() == first.elpd_i.size() &&
                          std::ranges::all_of(first.elpd_i, [&](const auto& site) {
                            return model.elpd_i.contains(site.first);
                          });
  std::vector<double> entries;
  for (const auto& site : (same_sites ? first : model).elpd_i) {
    const std::vector<double> own = model.elpd_i[site.first].to_vector();
    entries.insert(entries.end(), own.begin(), own.end());
  }
  return entries;
}

// [model, observation], without the masked entries.
Array pointwise_table(const FrozenDict<Elpd>& models) {
  const auto& [first_name, first] = *models.begin();
  const std::vector<double> first_entries = entries_of(first, first);
  const auto is_masked = [](double elpd) { return elpd == 0; };
  std::vector<Array> rows;
  for (const auto& [name, model] : models) {
    if (model.kind != first.kind) {
      throw Error(text("compare: '", first_name, "' is from ", name_of(first.kind), " but '", name,
                       "' from ", name_of(model.kind), "; use one of them for all models"));
    }
    std::vector<double> entries = entries_of(model, first);
    const bool masked_alike = entries.size() != first_entries.size() ||
                              std::ranges::equal(entries, first_entries, {}, is_masked, is_masked);
    std::erase_if(entries, is_masked);
    rows.push_back(array(entries));
    if (entries.empty()) throw Error(text("compare: '", name, "' has no observations"));
    if (rows.back().size() != rows.front().size()) {
      throw Error(text("compare: the models must be fitted to the same observations, but '",
                       first_name, "' has ", rows.front().size(), " and '", name, "' has ",
                       entries.size()));
    }
    if (!masked_alike) {
      throw Error(text("compare: '", first_name, "' and '", name, "' mask different observations"));
    }
  }
  return stack(rows);
}

// Maximises the mean log of the weighted predictive densities (Yao et al. 2018), less the sum of
// the weights, which makes that sum 1. A shrinking log barrier keeps them positive, and shares the
// weight evenly between equal models. Newton's steps are relative to the weights.
Array stacking_weights(const Array& elpd) {
  constexpr int barrier_digits = 10;
  constexpr int most_steps = 100;  // for each size of the barrier; about five are needed
  constexpr double settled = 1e-4;
  const std::int64_t models = elpd.shape()[0];
  const Array densities = exp(elpd - max(elpd, 0));
  Array weights = full({models, 1}, 1.0 / models);
  for (int digits = 0; digits <= barrier_digits; ++digits) {
    const double barrier = std::pow(10.0, -digits);
    for (int i = 0; i < most_steps; ++i) {
      const Array shares = weights * densities / sum(weights * densities, 0);
      const Array slope = mean(shares, 1, /*keepdims=*/true) - weights + barrier;
      const Array curvature =
          matmul(shares, transpose(shares)) / elpd.shape()[1] + barrier * eye(models);
      const Array step = solve(curvature, slope);
      const double longest = max(abs(step)).item();
      weights *= 1 + step / (1 + longest);  // damped so that it always gains
      if (longest < settled) break;
    }
  }
  return squeeze(weights / sum(weights), 1);
}

std::string rounded(double number) {
  if (std::isnan(number)) return "-";
  const std::string digits = text(&std::fixed, std::setprecision(2), number);
  return digits == "-0.00" ? "0.00" : digits;
}

template <class Cell>
std::string row_of(std::initializer_list<Cell> cells) {
  std::string row;
  for (const Cell& cell : cells) row += text(std::setw(10), cell, ' ');
  return row;
}

}  // namespace

Comparison compare(const FrozenDict<Elpd>& models) {
  if (models.empty()) throw Error("compare: there are no models");
  const Array elpd = pointwise_table(models);
  const Array weights = stacking_weights(elpd);
  const auto elpd_of = [](const auto& model) { return model.second.elpd; };
  const auto best = std::ranges::max_element(models, {}, elpd_of);
  const std::int64_t best_row = best - models.begin();

  Comparison comparison;
  for (const auto& [name, estimate] : models) {
    const std::int64_t row = std::ssize(comparison.models);
    comparison.models.push_back(
        {.name = name,
         .estimate = estimate,
         .elpd_diff = estimate.elpd - best->second.elpd,
         .dse = row == best_row ? 0 : detail::standard_error_of_sum(elpd[row] - elpd[best_row]),
         .weight = weights[row].item()});
  }
  std::ranges::sort(comparison.models, [](const ComparedModel& a, const ComparedModel& b) {
    return a.elpd_diff != b.elpd_diff ? a.elpd_diff > b.elpd_diff : a.name < b.name;
  });
  return comparison;
}

const ComparedModel& Comparison::operator[](std::string_view name) const {
  const auto found = std::ranges::find(models, name, &ComparedModel::name);
  if (found == models.end()) throw Error(text("comparison: no model is named '", name, "'"));
  return *found;
}

std::ostream& operator<<(std::ostream& out, const Elpd& estimate) {
  const char* kind = name_of(estimate.kind);
  out << text("elpd_", kind, ' ', rounded(estimate.elpd), ", se ", rounded(estimate.se), ", p_",
              kind, ' ', rounded(estimate.p), ", observations ", estimate.observations, '\n');
  for (const std::string& warning : estimate.warnings) out << "Warning: " << warning << '\n';
  return out;
}

std::ostream& operator<<(std::ostream& out, const Comparison& comparison) {
  out << row_of({"elpd", "se", "p", "elpd_diff", "dse", "weight"}) << " model\n";
  for (const auto& [name, estimate, elpd_diff, dse, weight] : comparison.models) {
    out << row_of({rounded(estimate.elpd), rounded(estimate.se), rounded(estimate.p),
                   rounded(elpd_diff), rounded(dse), rounded(weight)})
        << ' ' << name << '\n';
  }
  for (const ComparedModel& model : comparison.models) {
    for (const std::string& warning : model.estimate.warnings) {
      out << "Warning for " << model.name << ": " << warning << '\n';
    }
  }
  return out;
}

}  // namespace tracery
