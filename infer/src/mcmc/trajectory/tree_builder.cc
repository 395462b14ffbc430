#include "mcmc/trajectory/tree_builder.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "mcmc/trajectory/selection.h"
#include "mcmc/trajectory/u_turn.h"

namespace tracery::mcmc {

class TreeBuilder::Trajectory {
 public:
  Trajectory(TreeBuilder& builder, const PointPool::Shared& start, const Metric& metric,
             double step_size, Stepping stepping, RandomStream& random)
      : builder_(builder),
        integrator_{metric, stepping.two_stage},
        random_(random),
        step_size_(step_size),
        jittered_(stepping.two_stage ? step_size * (1 + jitter * (2 * random.uniform() - 1))
                                     : step_size),
        start_energy_(start->energy),
        earliest_(start),
        latest_(start),
        selection_(start),
        refines_(stepping.refines) {}

  // Doubles the length. Returns whether the trajectory may grow further.
  bool extend(bool forwards) {
    PointPool::Shared& near_end = forwards ? latest_ : earliest_;
    const PointPool::Shared& far_end = forwards ? earliest_ : latest_;
    Subtree added;
    if (!build_subtree(*near_end, forwards, added)) return false;

    selection_.accept_doubling(random_);
    const bool may_grow = !turns({*far_end, *near_end}, added, depth_++, forwards);
    near_end = std::move(added.outer);
    return may_grow;
  }

  bool met_gap() const { return met_gap_; }
  int depth() const { return depth_ + (integrator_.two_stage ? 1 : 0); }
  double worst_energy_error() const {
    return divergent_ ? std::numeric_limits<double>::infinity() : worst_energy_error_;
  }
  PhasePoint& draw() const { return *selection_.chosen(); }

  DrawStats stats() const {
    return {.lp = draw().log_density,
            .accept_stat = acceptance_sum_ / steps_,
            .step_size = step_size_,
            .tree_depth = depth(),
            .leapfrog_steps = steps_ * integrator_.gradients() + refining_gradients_,
            .divergent = divergent_,
            .energy = draw().energy};
  }

 private:
  // A two-stage step may take a stiff direction through just half a period, with little energy
  // error. Of one size, such steps would only ever mirror it.
  static constexpr double jitter = 0.12;

  // `before` lists its ends in the order of building, which is that of time only going forwards.
  bool turns(Stretch before, const Subtree& after, int depth, bool forwards) const {
    if (depth == 0 && last_step_separates_) return !*last_step_separates_;
    return forwards ? makes_u_turn(before, {*after.inner, *after.outer})
                    : makes_u_turn({*after.outer, *after.inner}, {before.latest, before.earliest});
  }

  // Takes 2^depth steps, joining siblings as a binary counter carries. Returns false, and the
  // points do not count, if a step diverges or cannot be retraced, or a part turns back.
  bool build_subtree(const PhasePoint& end, bool forwards, Subtree& built) {
    const double step = forwards ? jittered_ : -jittered_;
    const PhasePoint* previous = &end;
    for (unsigned leaf = 0;; ++leaf) {
      built.outer = builder_.pool_.take();
      last_step_separates_ = integrator_.step(builder_.evaluator_, *previous, step, *built.outer);
      if (StepRefiner::is_too_coarse(*previous, *built.outer) && refines_) [[unlikely]] {
        if (!refine_step(*previous, step, built.outer)) return false;
      } else if (!record_step(built.outer)) {
        return false;
      }
      previous = built.outer.get();
      built.inner = built.outer;

      int depth = 0;
      for (; (leaf >> depth & 1) != 0; ++depth) {
        Subtree sibling = std::move(builder_.waiting_[depth]);
        if (turns({*sibling.inner, *sibling.outer}, built, depth, forwards)) return false;
        built.inner = std::move(sibling.inner);
      }
      if (depth == depth_) return true;
      builder_.waiting_[depth] = std::exchange(built, {});
    }
  }

  // The acceptance stays that of the whole step, which is what warm-up tunes.
  bool refine_step(const PhasePoint& from, double step, const PointPool::Shared& to) {
    const double acceptance = acceptance_sum_ + std::min(1.0, std::exp(start_energy_ - to->energy));
    const auto [gradients, is_reversible] = builder_.refiner_.refine(integrator_, from, step, *to);
    refining_gradients_ += gradients;
    last_step_separates_.reset();
    const bool goes_on = record_step(to) && is_reversible;
    acceptance_sum_ = acceptance;
    return goes_on;
  }

  bool record_step(const PointPool::Shared& point) {
    ++steps_;
    const double energy_error = point->energy - start_energy_;
    divergent_ = !std::isfinite(energy_error) || energy_error > max_energy_error;
    if (divergent_) {
      constexpr double calm_energy_error = 5;
      met_gap_ = !std::isfinite(point->log_density) && worst_energy_error_ < calm_energy_error;
      if (met_gap_)
        builder_.gap_.assign(point->position.span().begin(), point->position.span().end());
      return false;
    }
    worst_energy_error_ = std::max(worst_energy_error_, energy_error);
    acceptance_sum_ += selection_.add(point, -energy_error, random_);
    return true;
  }

  TreeBuilder& builder_;
  Integrator integrator_;
  RandomStream& random_;
  double step_size_;
  double jittered_;
  double start_energy_;
  PointPool::Shared earliest_;
  PointPool::Shared latest_;
  Selection<PointPool::Shared> selection_;
  double acceptance_sum_ = 0;
  double worst_energy_error_ = 0;
  int depth_ = 0;
  int steps_ = 0;
  int refining_gradients_ = 0;
  bool refines_;
  bool divergent_ = false;
  bool met_gap_ = false;
  std::optional<bool> last_step_separates_;
};

TreeBuilder::TreeBuilder(Evaluator& evaluator, std::size_t dimension)
    : evaluator_(evaluator), pool_(dimension), refiner_(evaluator, dimension) {
  gap_.reserve(dimension);
}

Transition TreeBuilder::transition(Point& point, const Metric& metric, double step_size,
                                   Stepping stepping, RandomStream& random) {
  PointPool::Shared start = pool_.take();
  swap(*start, point);
  metric.draw_momentum(*start, random);
  Trajectory trajectory(*this, start, metric, step_size, stepping, random);
  start.reset();

  const std::uint64_t directions = random.bits();
  bool may_grow = true;
  do {
    may_grow = trajectory.extend((directions >> trajectory.depth() & 1) != 0);
  } while (may_grow && trajectory.depth() < stepping.max_depth);

  const Transition made{.stats = trajectory.stats(),
                        .depth_limited = may_grow,
                        .worst_energy_error = trajectory.worst_energy_error(),
                        .met_gap = trajectory.met_gap()};
  swap(point, trajectory.draw());
  return made;
}

}  // namespace tracery::mcmc
