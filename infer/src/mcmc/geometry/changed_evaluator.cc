#include "mcmc/geometry/changed_evaluator.h"

#include <tracery/support/error.h>

#include "mcmc/geometry/shears.h"

namespace tracery::mcmc {
namespace {

const Coordinates& unchanged() {
  static const Coordinates coordinates;
  return coordinates;
}

}  // namespace

const Effects* effects_of(const Target& target) {
  const auto* model = dynamic_cast<const detail::HasEffects*>(&target);
  try {
    return model != nullptr ? model->effects() : nullptr;
  } catch (const Error&) {
    return nullptr;  // their programs may pass a limit that the model's own do not
  }
}

ChangedEvaluator::ChangedEvaluator(Evaluator& own, std::size_t dimension, const Effects* effects)
    : own_(own),
      effects_(effects),
      calls_(effects != nullptr ? effects->calls() : nullptr),
      coordinates_(&unchanged()),
      standardised_(dimension),
      in_target_(dimension) {}

double ChangedEvaluator::log_density(std::span<const double> position, std::span<double> gradient) {
  if (!coordinates_->are_changed()) return own_.log_density(position, gradient);
  const double log_det = to_target(position, in_target_.position.span());
  if (!std::isfinite(log_det)) return NAN;  // or the model would be run on NaN
  const double log_density = own_.log_density(in_target_.position.span(),
                                              is_centred() ? in_target_.gradient.span() : gradient);
  if (is_centred()) calls_->pull_back(coordinates_->centring, in_target_.gradient.span(), gradient);
  shear_gradient(coordinates_->shears, gradient);
  return log_density + log_det;
}

void ChangedEvaluator::constrain(std::span<const double> position, std::span<double> values) {
  to_target(position, in_target_.position.span());
  own_.constrain(in_target_.position.span(), values);
}

void ChangedEvaluator::generate(std::span<const double> position, std::uint64_t seed,
                                std::span<double> values) {
  to_target(position, in_target_.position.span());
  own_.generate(in_target_.position.span(), seed, values);
}

double ChangedEvaluator::to_target(std::span<const double> position, std::span<double> in_target) {
  if (!coordinates_->shears.empty() || !is_centred()) {
    const std::span<double> standardised = is_centred() ? standardised_.span() : in_target;
    std::ranges::copy(position, standardised.begin());
    unshear_position(coordinates_->shears, standardised);
    position = standardised;
  }
  return is_centred() ? calls_->to_position(coordinates_->centring, position, in_target) : 0;
}

Point ChangedEvaluator::to_target(std::span<const double> position) {
  to_target(position, in_target_.position.span());
  return {in_target_.position.span(), own_};
}

Point ChangedEvaluator::from_target(Point point) {
  if (is_centred()) {
    const Centring& centring = coordinates_->centring;
    swap(point, in_target_);
    calls_->standardise(centring, in_target_.position.span(), point.position.span());
    point.log_density = in_target_.log_density +
                        calls_->to_position(centring, point.position.span(), standardised_.span());
    calls_->pull_back(centring, in_target_.gradient.span(), point.gradient.span());
  }
  shear(coordinates_->shears, point);
  return point;
}

}  // namespace tracery::mcmc
