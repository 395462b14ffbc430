#include "centred_target.h"

#include <tracery/core/ops.h>

#include "mcmc/geometry/description.h"
#include "mcmc/nuts_kernel.h"
#include "support/thread_pool.h"

namespace tracery::detail::inline infer {
namespace {

// Its last fit of the centring comes after 105 transitions, and its last window ends at 175.
constexpr int pilot_warmup = 250;
constexpr int pilot_transitions = 105;
constexpr int pilot_depth = 5;

class CentredEvaluator final : public Evaluator {
 public:
  CentredEvaluator(const Target& target, const Effects& effects,
                   const mcmc::Coordinates& coordinates)
      : own_(target.evaluator()), changed_(*own_, target.dimension(), &effects) {
    changed_.use(coordinates);
  }

  double log_density(std::span<const double> position, std::span<double> gradient) override {
    return changed_.log_density(position, gradient);
  }
  void constrain(std::span<const double> position, std::span<double> values) override {
    changed_.constrain(position, values);
  }
  void generate(std::span<const double> position, std::uint64_t seed,
                std::span<double> values) override {
    changed_.generate(position, seed, values);
  }
  void use_threads(int count) override { own_->use_threads(count); }

 private:
  std::unique_ptr<Evaluator> own_;
  mcmc::ChangedEvaluator changed_;
};

}  // namespace

std::unique_ptr<CentredTarget> CentredTarget::of(const Target& target, const Pilot& pilot) {
  if (mcmc::effects_of(target) == nullptr) return nullptr;
  // That mode asks what a change gains, and not what it costs.
  const NutsOptions options{
      .warmup = pilot_warmup, .max_tree_depth = pilot_depth, .adapt = Adapt::low_rank};
  const std::unique_ptr<Evaluator> evaluator = target.evaluator();
  evaluator->use_threads(threads_or_processors(pilot.threads));
  mcmc::NutsKernel kernel(target, *evaluator, options);
  try {
    mcmc::NutsState state = kernel.init({pilot.seed, mcmc::RandomStream::for_pilot}, pilot.start);
    while (state.transitions < pilot_transitions && !pilot.stop_token.stop_requested())
      kernel.learn(state, kernel.transition(state));
    if (state.chain.coordinates.centring.elements() == 0) return nullptr;
    return std::make_unique<CentredTarget>(target, state.chain.coordinates.centring);
  } catch (const Error&) {
    return nullptr;  // the method that was asked for will say, in its own words, if it cannot go on
  }
}

CentredTarget::CentredTarget(const Target& target, Centring centring)
    : target_(target), effects_(*mcmc::effects_of(target)), coordinates_{std::move(centring)} {}

std::unique_ptr<Evaluator> CentredTarget::evaluator() const {
  return std::make_unique<CentredEvaluator>(target_, effects_, coordinates_);
}

std::string CentredTarget::explain(std::span<const double> position) const {
  std::vector<double> own(position.size());
  effects_.calls()->to_position(coordinates_.centring, position, own);
  return target_.explain(own);
}

std::vector<double> CentredTarget::standardised(std::span<const double> own_position) const {
  std::vector<double> position(own_position.size());
  effects_.calls()->standardise(coordinates_.centring, own_position, position);
  return position;
}

Array CentredTarget::own_directions(const Array& position, const Array& columns) const {
  constexpr double step = 1e-3;
  const std::unique_ptr<EffectCalls> calls = effects_.calls();
  const auto own_at = [&](const Array& at) {
    std::vector<double> own(dimension());
    calls->to_position(coordinates_.centring, at.reals(), own);
    return array(own);
  };
  std::vector<Array> moves;
  for (std::int64_t k = 0; k < columns.shape()[1]; ++k) {
    const Array move = step * take(columns, k, 1);
    moves.push_back((own_at(position + move) - own_at(position - move)) / (2 * step));
  }
  return stack(moves, 1);
}

Fit CentredTarget::described(const Fit& fit) const {
  RunSettings settings = fit.settings();
  mcmc::GeometryChanges::of(coordinates_).describe(target_, settings);
  return fit.with_settings(std::move(settings));
}

}  // namespace tracery::detail::inline infer
