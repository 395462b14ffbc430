// Tests draws against the density of their own family. The first quarter of the draws, the pilot,
// chooses cells or a weight function, so that the choice is independent of the draws it tests.
#include <tracery/core/ops.h>
#include <tracery/core/transforms.h>
#include <tracery/distributions/bijections.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "checker/inspection.h"
#include "circle.h"

namespace tracery::detail::inline distributions {
namespace {

constexpr double least_expected = 25;  // draws in a cell
constexpr double mass_tolerance = 1e-3;

std::int64_t pilot_size(const Inspection& inspection) { return inspection.options.draws / 4; }

std::string member_at(const Inspection& inspection, std::size_t member) {
  return Inspection::at(member, inspection.distribution.batch_shape());
}

struct Cell {
  double mass = 0;
  double count = 0;
};

// Pearson's test, on runs of neighbouring cells that are large enough for it.
void test_cells(Inspection& inspection, std::size_t member, const std::vector<Cell>& cells) {
  const auto tested = static_cast<double>(inspection.options.draws - pilot_size(inspection));
  const double least_mass = std::max(least_expected / tested, 0.02);
  std::vector<Cell> runs(1);
  const auto add_to_last = [&](const Cell& cell) {
    runs.back().mass += cell.mass;
    runs.back().count += cell.count;
  };
  for (const Cell& cell : cells) {
    if (runs.back().mass >= least_mass) runs.emplace_back();
    add_to_last(cell);
  }
  if (runs.size() > 1 && runs.back().mass * tested < least_expected) {
    const Cell rest = runs.back();
    runs.pop_back();
    add_to_last(rest);
  }
  double statistic = 0;
  for (const Cell& run : runs) {
    statistic += std::pow(run.count - run.mass * tested, 2) / (run.mass * tested);
  }
  const double freedom = std::max(static_cast<double>(runs.size()) - 1, 1.0);
  if (gammaincc(freedom / 2, statistic / 2).item() >= inspection.options.significance) return;
  inspection.fail("the draws", member_at(inspection, member),
                  " do not follow log_prob: chi-square is ", statistic, " on ", freedom,
                  " degrees of freedom");
}

// Each value of the pilot is a cell, and all others together are one more.
void fit_masses(Inspection& inspection, std::size_t member, std::span<const Numbers> coordinates,
                const Numbers& log_probs) {
  const std::size_t pilot = pilot_size(inspection);
  std::map<Numbers, Cell> by_value;
  Cell others{.mass = 1};
  for (std::size_t i = 0; i < log_probs.size(); ++i) {
    Numbers value;
    for (const Numbers& coordinate : coordinates) value.push_back(coordinate[i]);
    if (i < pilot) {
      by_value[value].mass = std::exp(log_probs[i]);
    } else {
      const auto found = by_value.find(value);
      ++(found == by_value.end() ? others : found->second).count;
    }
  }
  std::vector<Cell> cells;
  for (const auto& [value, cell] : by_value) {
    cells.push_back(cell);
    others.mass -= cell.mass;
  }
  const auto tested = static_cast<double>(log_probs.size() - pilot);
  const double seen = 1 - others.count / tested;
  const double slack =
      inspection.sigmas() * std::sqrt(std::abs(others.mass) / tested) + least_expected / tested;
  if (others.mass < -1e-6 || std::abs(1 - others.mass - seen) > slack) {
    inspection.fail("values that make up ", seen, " of the draws", member_at(inspection, member),
                    " have a total probability of ", 1 - others.mass);
  } else if (seen * tested < least_expected) {
    inspection.skip("too few values are drawn twice");
  } else {
    cells.push_back(others);
    test_cells(inspection, member, cells);
  }
}

// The density of the unconstrained coordinates.
Array free_log_prob(const Distribution& distribution, const Transform& onto, const Array& free) {
  const Array log_prob = distribution.log_prob(onto(free));
  const Array log_det = onto.log_det(free);
  return log_prob + sum(log_det, Axes::last(std::max(log_det.rank() - log_prob.rank(), 0)));
}

// The draws of one scalar: point masses, which show as repeated values or at an end of the support,
// and the rest in unconstrained space.
struct ScalarDraws {
  std::map<double, Cell> atoms;
  Numbers pilot;  // ascending
  Numbers tested;
  bool rounded = false;  // draws pile up at an end where the density is infinite
};

ScalarDraws separate(const Numbers& values, const Numbers& free, const Numbers& log_probs,
                     std::size_t pilot) {
  std::map<double, std::size_t> repeats;
  for (const double value : values) ++repeats[value];
  ScalarDraws draws;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (log_probs[i] <= 0 && (repeats[values[i]] > 1 || !std::isfinite(free[i]))) {
      Cell& atom = draws.atoms[values[i]];
      atom.mass = std::exp(log_probs[i]);
      atom.count += i < pilot ? 0 : 1;
    } else if (std::isfinite(free[i]) && repeats[values[i]] <= values.size() / 100) {
      (i < pilot ? draws.pilot : draws.tested).push_back(free[i]);
    } else {
      draws.rounded = true;
    }
  }
  std::ranges::sort(draws.pilot);
  return draws;
}

// The ends of the panels of quadrature. They start narrow at quantiles of the pilot and widen away
// from them, so that neither tails nor gaps between modes hide any mass.
Numbers panel_edges(const Numbers& pilot) {
  constexpr std::size_t quantiles = 100;
  Numbers knots;
  for (std::size_t k = 0; k <= quantiles && !pilot.empty(); ++k) {
    knots.push_back(pilot[k * (pilot.size() - 1) / quantiles]);
  }
  knots.erase(std::unique(knots.begin(), knots.end()), knots.end());
  if (knots.size() < 2) knots = {-1, 1};
  const double reach = 1e9 * (knots.back() - knots.front());
  knots.insert(knots.begin(), knots.front() - reach);
  knots.push_back(knots.back() + reach);

  Numbers edges = knots;
  for (std::size_t k = 1; k + 1 < knots.size(); ++k) {
    const double before = knots[k] - knots[k - 1];
    const double after = knots[k + 1] - knots[k];
    double distance = std::min(before, after) / 16;
    while (distance > 0 && distance < std::max(before, after) / 2) {
      if (distance < before / 2) edges.push_back(knots[k] - distance);
      if (distance < after / 2) edges.push_back(knots[k] + distance);
      distance *= 1.7;
    }
  }
  std::ranges::sort(edges);
  return edges;
}

// Gauss and Legendre's rule of three points on each panel.
Array panel_masses(const Distribution& distribution, const Transform& onto, const Array& edges) {
  const Array half = 0.5 * diff(edges, 0);
  const Array middle = edges.slice(0, half.shape()[0]) + half;
  const auto density = [&](double offset) {
    const Array found = exp(free_log_prob(distribution, onto, middle + offset * half));
    return where(isfinite(found), found, 0.0);  // far out, values round to the end of the support
  };
  const double node = std::sqrt(0.6);
  return half * (5.0 * (density(-node) + density(node)) + 8.0 * density(0)) / 9.0;
}

void fit_scalars(Inspection& inspection, const std::vector<Numbers>& values,
                 const std::vector<Numbers>& log_probs) {
  const Distribution& distribution = inspection.distribution;
  const Transform onto = biject_to(cut_open(distribution.support()));
  const std::vector<Numbers> free = columns_of(onto.inverse(inspection.draws));
  std::vector<ScalarDraws> members;
  std::vector<Numbers> edges;
  std::size_t longest = 0;
  for (std::size_t k = 0; k < values.size(); ++k) {
    members.push_back(separate(values[k], free[k], log_probs[k], pilot_size(inspection)));
    edges.push_back(panel_edges(members.back().pilot));
    longest = std::max(longest, edges.back().size());
  }
  for (Numbers& column : edges) column.resize(longest, Numbers::value_type{column.back()});
  const std::vector<Numbers> masses =
      columns_of(panel_masses(distribution, onto, from_columns(edges, distribution.batch_shape())));

  for (std::size_t k = 0; k < members.size(); ++k) {
    if (members[k].rounded) {
      inspection.draws_are_rounded = true;
      inspection.skip("draws round to an end of the support");
      continue;
    }
    std::vector<Cell> cells;
    for (const double mass : masses[k]) cells.push_back({.mass = mass});
    for (const double draw : members[k].tested) {
      const auto inner = edges[k].begin() + 1;
      ++cells[std::upper_bound(inner, edges[k].end() - 1, draw) - inner].count;
    }
    for (const auto& [value, atom] : members[k].atoms) cells.push_back(atom);
    double total = 0;
    for (const Cell& cell : cells) total += cell.mass;
    if (std::abs(total - 1) > mass_tolerance) {
      inspection.fail("the density", member_at(inspection, k), " integrates to ", total, ", not 1");
    } else {
      test_cells(inspection, k, cells);
    }
  }
}

Array median_row(const Array& rows) { return sort(rows, 0)[rows.shape()[0] / 2]; }

// Stein's identities: the score has mean 0, and its product with the coordinates has mean -I.
void test_score(Inspection& inspection, std::size_t member, const Array& centred,
                const Array& score) {
  constexpr std::int64_t neighbours = 6;  // keeps the work linear in the dimension
  const Array coordinates = transpose(centred);
  const Array slopes = transpose(score);
  const std::int64_t dimension = slopes.shape()[0];
  const auto expect = [&](const Array& terms, double expected, const std::string& what) {
    const Estimate found = inspection.estimate(terms.to_vector());
    if (found.admits(expected)) return;
    inspection.fail("the draws", member_at(inspection, member),
                    " do not follow log_prob: in unconstrained space, ", what, " has the mean ",
                    found.mean, " +- ", found.margin, ", not ", expected);
  };
  for (std::int64_t i = 0; i < dimension; ++i) {
    expect(slopes[i], 0, text("slope ", i));
    for (std::int64_t j = i; j < std::min(dimension, i + neighbours); ++j) {
      expect(slopes[i] * coordinates[j], i == j ? -1 : 0,
             text("slope ", i, " times coordinate ", j));
    }
  }
}

// The score knows nothing of the constant. But for any other density q, the mean of q / p is 1. A
// normal cut off at an ellipsoid keeps that ratio bounded.
void test_constant(Inspection& inspection, std::size_t member, const Array& centred,
                   const Array& log_prob, const Array& pilot_score) {
  const auto dimension = static_cast<double>(centred.shape().back());
  const Array root = cholesky(matmul(transpose(pilot_score), pilot_score) / pilot_score.shape()[0]);
  const Array radius = sum(square(matmul(centred, root)), -1);
  const Array inside = radius <= dimension;
  const Array log_q = sum(log(diagonal(root))) - 0.5 * radius -
                      0.5 * dimension * std::log(2 * std::numbers::pi) -
                      log_gammainc(dimension / 2, dimension / 2);
  const Estimate found = inspection.estimate(where(inside, exp(log_q - log_prob), 0.0).to_vector());
  if (!found.reliable || sum(inside).item() < 4 * least_expected) {
    inspection.report.skipped.emplace_back("constant: too few draws lie near the centre");
  } else if (!found.admits(1)) {
    inspection.fail("the density", member_at(inspection, member), " integrates to about ",
                    1 / found.mean, ", not 1");
  }
}

void fit_vectors(Inspection& inspection, std::size_t member_count) {
  const Distribution& distribution = inspection.distribution;
  const Transform onto = biject_to(cut_open(distribution.support()));
  const Array free = onto.inverse(inspection.draws);
  const std::int64_t count = inspection.options.draws;
  const Array repeats = diff(sort(free, 0), 0) == 0.0;
  if (!all(isfinite(free)).item<bool>() || max(sum(repeats, 0)).item() > 2) {
    inspection.skip("some coordinates have point masses, or round to an end of the support");
    return;
  }
  const auto by_member = [&](const Array& x) {
    return moveaxis(reshape(x, {count, member_count, -1}), 1, 0);
  };
  const auto total = [&](const Array& at) { return sum(free_log_prob(distribution, onto, at)); };
  const Array coordinates = by_member(free);
  const Array scores = by_member(grad(total)(free));
  const Array log_probs = squeeze(by_member(free_log_prob(distribution, onto, free)), -1);
  const std::int64_t pilot = pilot_size(inspection);
  for (std::size_t k = 0; k < member_count; ++k) {
    const Array centred =
        coordinates[k].slice(pilot, count) - median_row(coordinates[k].slice(0, pilot));
    test_score(inspection, k, centred, scores[k].slice(pilot, count));
    test_constant(inspection, k, centred, log_probs[k].slice(pilot, count),
                  scores[k].slice(0, pilot));
  }
}

}  // namespace

void check_fit(Inspection& inspection) {
  const Distribution& distribution = inspection.distribution;
  const Array& draws = inspection.draws;
  const std::vector<Numbers> values = columns_of(draws);
  const std::vector<Numbers> log_probs = columns_of(distribution.log_prob(draws));
  if (distribution.support().is_discrete() || all(draws == draws[0]).item<bool>()) {
    const std::size_t size = distribution.event_shape().elements();
    for (std::size_t k = 0; k < log_probs.size(); ++k) {
      fit_masses(inspection, k, std::span(values).subspan(k * size, size), log_probs[k]);
    }
  } else if (distribution.event_shape().empty()) {
    fit_scalars(inspection, values, log_probs);
  } else {
    fit_vectors(inspection, log_probs.size());
  }
}

}  // namespace tracery::detail::inline distributions
