// A target's density in the coordinates of a chain.
#pragma once

#include <memory>

#include "infer/journal.h"
#include "mcmc/point.h"

namespace tracery::mcmc {

using detail::Centring;
using detail::EffectLayout;
using detail::Effects;

// Null unless the target has some.
const Effects* effects_of(const Target& target);

// The target's own evaluator and the effects, which may be null, must outlive it.
class ChangedEvaluator final : public Evaluator {
 public:
  ChangedEvaluator(Evaluator& own, std::size_t dimension, const Effects* effects);

  // For the calls that follow, for which they must last. At first they are the target's.
  void use(const Coordinates& coordinates) { coordinates_ = &coordinates; }

  double log_density(std::span<const double> position, std::span<double> gradient) override;
  void constrain(std::span<const double> position, std::span<double> values) override;
  void generate(std::span<const double> position, std::uint64_t seed,
                std::span<double> values) override;
  void use_threads(int count) override { own_.use_threads(count); }

  // To the target's coordinates. Returns the log determinant of the Jacobian.
  double to_target(std::span<const double> position, std::span<double> in_target);
  // These two go with the gradient, which the first evaluates again.
  Point to_target(std::span<const double> position);
  Point from_target(Point point);

  Evaluator& own() { return own_; }
  const Effects* effects() const { return effects_; }
  detail::EffectCalls& effect_calls() { return *calls_; }

 private:
  bool is_centred() const { return coordinates_->centring.elements() > 0; }

  Evaluator& own_;
  const Effects* effects_;
  std::unique_ptr<detail::EffectCalls> calls_;
  const Coordinates* coordinates_;
  Vector standardised_;
  Point in_target_;
};

}  // namespace tracery::mcmc
