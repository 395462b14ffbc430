#include "mcmc/geometry/intercepts.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "mcmc/geometry/score_line.h"

namespace tracery::mcmc {
namespace {

// What is missing is the share of the intercept's own prior.
constexpr double least_correlation = 0.9;
// Of the data's precision. It keeps a difference of sums clear of rounding.
constexpr double least_prior_share = 1e-9;

}  // namespace

InterceptSearch::InterceptSearch(const EffectLayout& layout)
    : layout_(&layout), columns_(layout.columns.size()) {}

Centring::Side InterceptSearch::side_of(std::size_t column) const {
  return data_side(layout_->latents[layout_->columns[column].latent]);
}

void InterceptSearch::observe(const Point& draw, Centring& centring, detail::FactorSurvey& survey) {
  std::map<std::size_t, double> levels;  // by intercept: it and the means of all of its columns
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    const Centring::Side side = side_of(c);
    double scores = 0;
    double precisions = 0;
    double values = 0;
    for (const std::size_t i : layout_->columns[c].elements) {
      scores += survey.scores(side)[i];
      precisions += centring.precision(side, i);
      values += centring.precision(side, i) * survey.values(side)[i];
    }
    columns_[c].score_sums.push_back(scores);
    columns_[c].mean = precisions > 0 ? values / precisions : 0;
    if (const std::optional<Intercept>& found = columns_[c].intercept) {
      levels.try_emplace(found->coordinate, draw.position[found->coordinate]).first->second +=
          columns_[c].mean / found->coefficient;
    }
  }
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    const std::optional<Intercept>& found = columns_[c].intercept;
    if (!found) continue;
    const double rest = found->coefficient * levels[found->coordinate] - columns_[c].mean;
    for (const std::size_t i : layout_->columns[c].elements) survey.values(side_of(c))[i] += rest;
    columns_[c].added += rest;
  }
}

std::optional<InterceptSearch::Intercept> InterceptSearch::best_match(
    std::span<const Point> draws, std::span<const double> score_sums) const {
  std::optional<Intercept> best;
  double closest = least_correlation;
  for (const EffectLayout::Latent& latent : layout_->free_latents) {
    for (std::size_t k = latent.first_coordinate; k < latent.first_coordinate + latent.size; ++k) {
      ScoreLine line;
      for (std::size_t d = 0; d < draws.size(); ++d) line.add(score_sums[d], draws[d].gradient[k]);
      if (!(std::abs(line.correlation()) > closest)) continue;
      closest = std::abs(line.correlation());
      best = {k, line.slope()};
    }
  }
  if (!best) return best;
  const auto& [k, coefficient, precision, information] = *best;
  ScoreLine prior;
  for (std::size_t d = 0; d < draws.size(); ++d)
    prior.add(coefficient * draws[d].position[k],
              draws[d].gradient[k] / coefficient - score_sums[d]);
  return Intercept{k, coefficient, std::fmax(0, -prior.slope()), prior.information(0)};
}

bool InterceptSearch::end_pass(std::span<const Point> draws, Centring& centring) {
  bool are_same = true;
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    Column& column = columns_[c];
    const double added = column.added / static_cast<double>(draws.size());
    for (const std::size_t i : layout_->columns[c].elements)
      centring.information(side_of(c), i) -= centring.precision(side_of(c), i) * added;
    const std::optional<Intercept> found = best_match(draws, column.score_sums);
    are_same = are_same && found.has_value() == column.intercept.has_value();
    column = {found};
  }
  return are_same;
}

Centring InterceptSearch::parted(Centring centring) const {
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    const std::optional<Intercept>& found = columns_[c].intercept;
    if (!found) continue;
    const Centring::Side side = side_of(c);
    double precision = 0;
    double information = found->information;
    for (const std::size_t i : layout_->columns[c].elements) {
      precision += centring.precision(side, i);
      information += centring.information(side, i);
    }
    if (precision == 0) continue;
    precision += std::max(found->precision, least_prior_share * precision);
    for (const std::size_t i : layout_->columns[c].elements) {
      centring.information(side, i) -= centring.precision(side, i) * information / precision;
      centring.coupling(i) = centring.precision(side, i) / std::sqrt(precision);
    }
    centring.intercepts.push_back(
        {c, found->coordinate, 1 / (found->coefficient * std::sqrt(precision))});
  }
  return centring;
}

}  // namespace tracery::mcmc
