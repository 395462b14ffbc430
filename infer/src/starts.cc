#include "infer/starts.h"

#include <tracery/core/ops.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "mcmc/starting_point.h"

namespace tracery::detail::inline infer {

namespace {

using Latent = StagedModel::Latent;

constexpr int most_tries = 100;

// The search for one start. The support of a given value may depend on a random one, so any fault
// is worth another try.
class StartSearch {
 public:
  StartSearch(const std::function<void()>& model, const std::vector<Latent>& latents,
              const Target& target, const StartPlan& plan, Array key)
      : model_(model),
        latents_(latents),
        target_(target),
        evaluator_(target.evaluator()),
        plan_(plan),
        key_(std::move(key)) {}

  std::optional<mcmc::Point> run() {
    if (plan_.given.size() == latents_.size()) return first_finite(1);
    if (plan_.others != StartPlan::Others::uniform) return first_finite(most_tries);
    std::optional<mcmc::Point> near =
        mcmc::search_near_origin(*evaluator_, plan_.radius, [&](double radius) {
          plan_.radius = radius;
          return propose();
        });
    if (near) return near;
    plan_.others = StartPlan::Others::prior;
    plan_.radius = StartPlan().radius;
    return first_finite(most_tries);
  }

  // Why the first try failed.
  std::string cause() const { return first_fault_ ? *first_fault_ : target_.explain(first_); }
  // Whether it was for more than a density that is not finite, such as a param out of its bounds.
  bool met_fault() const { return first_fault_.has_value(); }
  int tries() const { return tries_; }

 private:
  // Gives only finite positions.
  std::optional<std::vector<double>> propose() {
    ++tries_;
    try {
      std::vector<double> position =
          position_of(initial_coordinates(model_, latents_, plan_, rng::fold_in(key_, tries_)));
      if (tries_ == 1) first_ = position;
      if (is_finite(mcmc::Point(position, *evaluator_))) return position;
    } catch (const InitialValueMismatch&) {
      throw;
    } catch (const Error& error) {
      if (tries_ == 1) first_fault_ = error.what();
    }
    return std::nullopt;
  }

  std::optional<mcmc::Point> first_finite(int tries) {
    for (int i = 0; i < tries; ++i) {
      if (const auto position = propose()) return mcmc::Point(*position, *evaluator_);
    }
    return std::nullopt;
  }

  const std::function<void()>& model_;
  const std::vector<Latent>& latents_;
  const Target& target_;
  std::unique_ptr<Evaluator> evaluator_;
  StartPlan plan_;
  Array key_;
  int tries_ = 0;
  std::vector<double> first_;
  std::optional<std::string> first_fault_;
};

}  // namespace

mcmc::Starts find_starts(const std::function<void()>& model, const std::vector<Latent>& latents,
                         const Target& target, const StartPlan& plan, int count,
                         std::uint64_t seed) {
  mcmc::Starts starts;
  starts.reserve(count);
  mcmc::RandomStream random(seed, mcmc::RandomStream::for_starts);
  for (int chain = 0; chain < count; ++chain) {
    StartSearch search(model, latents, target, plan, rng::fold_in(rng::key(seed), chain));
    std::optional<mcmc::Point> start = search.run();
    if (!start && plan.given.empty() && plan.others == StartPlan::Others::uniform &&
        !search.met_fault()) {
      start = mcmc::find_starting_point(target, *target.evaluator(), random, plan.caller);
    }
    if (!start) {
      const int tries = search.tries();
      throw Error(text(plan.caller, ": cannot start from ",
                       !plan.given.empty()                         ? "the initial values"
                       : plan.others == StartPlan::Others::uniform ? "random values"
                                                                   : "the prior",
                       tries > 1 ? text(" in ", tries, " tries; at the first, ") : ": ",
                       search.cause()));
    }
    starts.emplace_back(start->position.span().begin(), start->position.span().end());
  }
  return starts;
}

}  // namespace tracery::detail::inline infer

namespace tracery::mcmc {

Starts find_starts(const std::function<void()>& model, const Target& target,
                   const NutsOptions& options) {
  using detail::StartPlan;
  const bool from_prior = options.init_strategy == InitStrategy::prior;
  if (options.init_values.empty() && !from_prior) return {};
  return detail::find_starts(
      model, detail::StagedModel(model).latents(), target,
      {.given = options.init_values,
       .others = from_prior ? StartPlan::Others::prior : StartPlan::Others::uniform},
      options.chains, options.seed);
}

}  // namespace tracery::mcmc
