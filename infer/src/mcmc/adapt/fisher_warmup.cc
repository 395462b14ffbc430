#include "mcmc/adapt/fisher_warmup.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "mcmc/adapt/rank_choice.h"
#include "mcmc/adapt/step_size_search.h"

namespace tracery::mcmc {
namespace {

// The closing part of warm-up tunes the step size, and the trajectories in a transition.
constexpr double closing_share = 0.3;
constexpr int shortest_closing = 15;
// A window holds the latest transitions, so that the way in from the start is soon forgotten.
constexpr double window_share = 0.4;
constexpr int shortest_fisher_window = 5;

// What a fit may cost, as a share of the transitions' work. One that found no axes lowers it.
constexpr double fit_share = 0.5;
constexpr double fruitless_fit_share = 0.15;
constexpr double priceless_gradient = 1e15;  // beside which all else costs nothing

// Two stages pay once a trajectory takes seven leapfrog steps, and not three. With many dimensions
// it always does; with few, that is known only under the final metric.
constexpr double largest_step_for_two_stages = 0.8;
constexpr std::size_t most_dimensions_for_three_steps = 16;
constexpr int first_transition_for_two_stages = 30;
// Three such steps pass the U-turn. Longer ones would go all the way round.
constexpr double largest_two_stage_step = 0.65;

// From the last to the first.
std::vector<int> plan_windows(int warmup) {
  std::vector<int> ends;
  int end = warmup - std::max(shortest_closing, static_cast<int>(closing_share * warmup));
  while (end >= shortest_fisher_window) {
    ends.push_back(end);
    end -= std::max(shortest_fisher_window, static_cast<int>(window_share * end));
  }
  return ends;
}

std::size_t window_capacity(std::size_t dimension) {
  constexpr std::size_t most_numbers = std::size_t{1} << 22;
  return std::clamp<std::size_t>(most_numbers / dimension, 32, 2 * max_rank);
}

}  // namespace

FisherWarmup::FisherWarmup(const NutsOptions& options, double gradient_cost, const Chain& chain)
    : warmup_(options.warmup),
      adapt_(options.adapt),
      auto_geometry_(options.auto_geometry),
      may_take_two_stages_(auto_geometry_ && options.max_tree_depth >= 3),
      dimension_(chain.point.position.size()),
      gradient_cost_(adapt_ == Adapt::low_rank ? priceless_gradient : gradient_cost),
      window_ends_(plan_windows(options.warmup)),
      window_(dimension_),
      tuner_(chain.step_size, options.target_accept),
      depth_limit_(options.warmup, window_ends_.empty() ? 0 : window_ends_.front(),
                   options.max_tree_depth),
      coordinates_(gradient_cost_, adapt_ != Adapt::diag),
      slow_(dimension_, options.max_tree_depth,
            warmup_ - (window_ends_.empty() ? 0 : window_ends_.front())) {
  open_window(0);
}

void FisherWarmup::open_window(std::int64_t begin) {
  if (window_ends_.empty()) return;
  window_ = FisherWindow(
      dimension_, window_ends_.back() - begin,
      adapt_ == Adapt::diag ? CoordinateChoice::draws_for_centring : window_capacity(dimension_));
}

void FisherWarmup::learn(std::int64_t transition, const Transition& made, Chain& chain,
                         ChangedEvaluator& evaluator) {
  depth_limit_.observe(transition, made);
  chain.step_size = tuner_.update(made.stats.accept_stat);
  if (transition + 1 == warmup_) chain.step_size = tuner_.settled_step_size();
  if (window_ends_.empty()) {
    if (auto_geometry_) slow_.observe(made, chain);
    return;
  }

  window_.add(chain.point, is_unhindered(made));
  coordinates_.count(made);
  work_ += made.stats.leapfrog_steps * step_cost(gradient_cost_, dimension_, chain.metric.rank());
  if (transition + 1 == window_ends_.back()) close_window(transition + 1, chain, evaluator);
}

void FisherWarmup::close_window(std::int64_t end, Chain& chain, ChangedEvaluator& evaluator) {
  window_ends_.pop_back();
  if (auto_geometry_ && coordinates_.reconsider(window_ends_.size(), window_, chain, evaluator)) {
    chain.metric = Metric(chain.metric.variances());
    work_at_last_fit_ = 0;
  }
  if (window_ends_.empty()) slow_.remember(window_);
  const bool takes_two_stages =
      may_take_two_stages_ && !chain.two_stage && end >= first_transition_for_two_stages &&
      (dimension_ > most_dimensions_for_three_steps || window_ends_.empty()) &&
      tuner_.settled_step_size() < largest_step_for_two_stages;
  chain.two_stage = chain.two_stage || takes_two_stages;

  const double added_cost = CoordinateChoice::added_cost(chain.coordinates, evaluator.effects());
  if (refit(chain.metric, gradient_cost_ + added_cost) || takes_two_stages) {
    search_step_size(evaluator, chain);
    const double largest = chain.two_stage ? largest_two_stage_step : HUGE_VAL;
    chain.step_size = std::min(chain.step_size, largest);
    tuner_.restart(chain.step_size, largest);
  }
  open_window(end);
}

// Returns whether the metric changed.
bool FisherWarmup::refit(Metric& metric, double gradient_cost) {
  std::vector<double> variances = window_.variances(metric.variances());
  const bool was_fruitless = work_at_last_fit_ > 0 && metric.rank() == 0;
  const double share = was_fruitless ? fruitless_fit_share : fit_share;
  // The last fit serves the rest of the run, which is usually a few times the work so far.
  const double budget = share * (window_ends_.empty() ? 3 * work_ : work_ - work_at_last_fit_);
  const std::size_t rank =
      adapt_ == Adapt::diag ? 0
                            : rank_to_search(dimension_, window_.stored(), metric.rank(), budget);
  if (rank < metric.rank()) return false;  // axes that paid are kept until they can be found again
  if (rank > 0) {
    work_at_last_fit_ = work_;
    const std::optional<LowRankFit> fit = fit_low_rank(window_, variances, rank);
    if (fit) {
      const std::vector<Axis> axes = worthwhile_axes(*fit, gradient_cost);
      if (!axes.empty()) {
        metric = Metric(fit->variances, axes);
        return true;
      }
    }
  }
  metric = Metric(variances);
  return true;
}

}  // namespace tracery::mcmc
