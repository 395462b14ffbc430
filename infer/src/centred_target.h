// A target in the coordinates that centre its effects, for the methods that fit a normal to it. A
// funnel is far from any normal, and so is the ridge that a non-centred form has under strong data.
#pragma once

#include <tracery/infer/target.h>

#include <memory>
#include <stop_token>

#include "mcmc/geometry/changed_evaluator.h"

namespace tracery::detail::inline infer {

class CentredTarget final : public Target {
 public:
  struct Pilot {
    std::span<const double> start{};  // empty for a random one
    std::uint64_t seed = 0;
    int threads = 0;
    std::stop_token stop_token{};
  };

  // Runs the first part of a short warm-up of NUTS. Null unless that centres the effects. The
  // target must outlive the result.
  static std::unique_ptr<CentredTarget> of(const Target& target, const Pilot& pilot);
  CentredTarget(const Target& target, Centring centring);

  std::size_t dimension() const override { return target_.dimension(); }
  const std::vector<Variable>& variables() const override { return target_.variables(); }
  std::unique_ptr<Evaluator> evaluator() const override;
  bool generates() const override { return target_.generates(); }
  double gradient_cost() const override { return target_.gradient_cost() + effects_.cost(); }
  std::string explain(std::span<const double> position) const override;

  std::vector<double> standardised(std::span<const double> own_position) const;
  // The target's own position, and the log determinant. The position may be symbolic.
  std::pair<Array, Array> own_position(const Array& position) const {
    return effects_.to_position(coordinates_.centring, position);
  }
  // What each column of small moves from that position is in the target's own coordinates.
  Array own_directions(const Array& position, const Array& columns) const;

  // With a line about the change among its settings.
  Fit described(const Fit& fit) const;

 private:
  const Target& target_;
  const Effects& effects_;
  mcmc::Coordinates coordinates_;
};

}  // namespace tracery::detail::inline infer
