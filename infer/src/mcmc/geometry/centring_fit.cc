#include "mcmc/geometry/centring_fit.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "mcmc/geometry/score_line.h"
#include "mcmc/geometry/stiffness.h"

namespace tracery::mcmc {
namespace {

using Side = Centring::Side;

// An element's score includes what it does to later effects, which is noisy until those are
// centred. So a hierarchy takes a pass for each level, and a series a few more.
constexpr int most_passes = 10;
constexpr double least_progress = 0.03;

void set_factors(const EffectLayout::Latent& latent, const std::array<ScoreLine, 2>& lines,
                 std::size_t i, Centring& factors) {
  if (lines[0].precision() + lines[1].precision() == 0) return;
  for (const Side side : {Side::own, Side::view}) {
    factors.precision(side, i) = lines[side].precision();
    factors.information(side, i) = lines[side].information(lines[side].precision());
  }
  if (!latent.pools) return;

  // In a steady random walk, where the data's precision is t times the prior's, it falls as the
  // scale to the power 2 / (2 + t). Pooling gets that slope, and keeps the level.
  const Side data = data_side(latent);
  const Side prior = latent.is_centred ? Side::view : Side::own;
  const double pooled_scale = std::sqrt(lines[data].weight() / lines[prior].weight());
  const double scale = pooled_scale - factors.pooling(i);
  const double t = factors.precision(data, i) * pooled_scale * scale / factors.precision(prior, i);
  if (!(scale > 0 && t > 0 && std::isfinite(t))) return;
  factors.pooling(i) = 2 * scale / std::max(t, 0.01);
  const double share = pooled_scale / (scale + factors.pooling(i));
  factors.precision(data, i) *= share;
  factors.information(data, i) *= share;
}

}  // namespace

CentringFit::CentringFit(const EffectLayout& layout)
    : layout_(&layout), latest_{Centring(layout.elements)}, intercepts_(layout) {}

Centring CentringFit::fit(std::span<const Point> draws, ChangedEvaluator& evaluator) {
  double before = INFINITY;
  for (int pass = 0; pass < most_passes; ++pass) {
    const double stiffness = improve(draws, evaluator);
    if (!std::isfinite(stiffness)) {
      *this = CentringFit(*layout_);
      break;
    }
    const bool are_known = intercepts_.end_pass(draws, latest_.centring);
    if (are_known && stiffness > (1 - least_progress) * before) break;
    before = stiffness;
  }
  return intercepts_.parted(latest_.centring);
}

// Returns the total stiffness under the factors that it replaces.
double CentringFit::improve(std::span<const Point> draws, ChangedEvaluator& evaluator) {
  const std::size_t count = layout_->elements;
  Centring& centring = latest_.centring;
  detail::FactorSurvey survey(count);
  std::vector<std::array<ScoreLine, 2>> lines(count);
  std::vector<Point> points;
  evaluator.use(latest_);
  for (std::size_t d = 0; d < draws.size(); ++d) {
    points.push_back(evaluator.from_target(draws[d]));
    evaluator.effect_calls().survey(centring, draws[d].position.span(), points[d].gradient.span(),
                                    survey);
    intercepts_.observe(draws[d], centring, survey);
    for (const Side side : {Side::own, Side::view}) {
      const double* values = survey.values(side);
      const double* scores = survey.scores(side);
      const double* variances = survey.variances(side);
      for (std::size_t i = 0; i < count; ++i)
        lines[i][side].add(values[i], scores[i], variances[i]);
    }
  }
  for (std::size_t i = 0; const EffectLayout::Latent& latent : layout_->latents) {
    for (const std::size_t end = i + latent.size; i < end; ++i)
      set_factors(latent, lines[i], i, centring);
  }
  const std::vector<double> stiffness = stiffness_of(points);
  return std::accumulate(stiffness.begin(), stiffness.end(), 0.0);
}

}  // namespace tracery::mcmc
