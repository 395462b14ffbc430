// Quasi-Newton steps also come to rest at a saddle, at a kink, and where a transform is saturated.
// So each round measures the widths anew, and searches along the coordinates that still slope. Once
// a round gains nothing, the climb is repeated from a nearby point, which must gain nothing either.
#include "optimize/mode_search.h"

#include <algorithm>
#include <numeric>

#include "core/origin.h"
#include "fit/draws.h"
#include "mcmc/random_stream.h"
#include "optimize/coordinate_search.h"
#include "optimize/lbfgs.h"
#include "support/thread_pool.h"

namespace tracery::detail::inline infer {
namespace {

constexpr std::size_t secants_kept = 20;
constexpr std::int64_t steps_a_round = 200;
constexpr std::int64_t steps_a_sweep = 10;  // what it counts for among the iterations
constexpr Eigen::Index most_dense_coordinates = 1000;
constexpr double least_gain = 1e-9;
constexpr double least_slope = 1e-4;  // in widths
constexpr int most_smooth_in_a_row = 16;
constexpr double kick_size = 0.1;  // in reaches
constexpr int most_kicks = 3;
constexpr double agreement = 1e-4;  // of the log densities at which two climbs end

class ModeSearch {
 public:
  ModeSearch(const Target& target, Evaluator& evaluator, std::span<const double> start,
             const OptimizeOptions& options)
      : target_(target),
        evaluator_(evaluator),
        options_(options),
        size_(std::ssize(start)),
        mode_{Iterate(evaluator, vector_of(start)), Widths(size_)},
        crests_(size_, Crest::smooth) {}

  Mode run() && {
    note(at_);
    if (can_go_on()) {
      widths_ = widths_at(evaluator_, at_, widths_);
      at_ = climb(at_, widths_);
    }
    double highest = at_.log_density;
    while (can_go_on()) {
      widths_ = widths_at(evaluator_, at_, widths_);
      sweep();
      at_ = climb(at_, widths_);
      if (!is_above(at_, highest) && !climbs_after_kick(std::max(highest, at_.log_density))) {
        mode_.verdict = verdict();
        break;
      }
      highest = at_.log_density;
    }
    return std::move(mode_);
  }

 private:
  bool can_go_on() const {
    return steps_ < options_.iterations && !options_.stop_token.stop_requested();
  }
  static bool is_above(const Iterate& at, double log_density) {
    return at.log_density > log_density + least_gain + 10 * at.rounding();
  }
  void note(const Iterate& at) {
    if (mode_.losses.empty() || -at.log_density < mode_.losses.back())
      mode_.losses.push_back(-at.log_density);
  }
  bool has(Crest crest) const { return std::ranges::count(crests_, crest) > 0; }
  double reach(Eigen::Index i) const { return reach_of(widths_.values[i], at_.gradient[i]); }
  Vector noise() {
    Vector drawn(size_);
    random_.fill_normal({drawn.data(), crests_.size()});
    return drawn;
  }

  // Among shared kinks, that no coordinate can climb alone is no reason to hold it.
  bool is_held(Eigen::Index i) const {
    return crests_[i] == Crest::wall || crests_[i] == Crest::overflow ||
           (crests_[i] == Crest::kink && !shares_kinks_);
  }

  Iterate climb(const Iterate& from, const Widths& widths) {
    Vector scales = widths.values;
    for (Eigen::Index i = 0; i < size_; ++i) scales[i] = is_held(i) ? 0 : scales[i];
    const Eigen::Index free = (scales.array() > 0).count();
    const bool is_dense = mode_.has_kinks && free <= most_dense_coordinates;
    Lbfgs lbfgs(evaluator_, from, scales, is_dense ? Lbfgs::whole : secants_kept);
    const std::int64_t last = steps_ + steps_a_round + (is_dense && shares_kinks_ ? 100 * free : 0);
    for (; steps_ < last && can_go_on() && lbfgs.step(); ++steps_) note(lbfgs.iterate());
    return lbfgs.iterate();
  }

  // The steepest coordinates first, and only while that finds kinks or walls, since each takes
  // many gradients. Exactly at a kink at zero, the gradient does not show it.
  void sweep() {
    const Vector slopes = at_.gradient.cwiseProduct(widths_.values).cwiseAbs() +
                          (at_.position.array() == 0).cast<double>().matrix();
    std::vector<Eigen::Index> order(size_);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](Eigen::Index i) { return std::pair(-slopes[i], i); });
    std::ranges::fill(crests_, Crest::smooth);
    int smooth_in_a_row = 0;
    for (const Eigen::Index i : order) {
      if (slopes[i] < least_slope || smooth_in_a_row == most_smooth_in_a_row || !can_go_on()) break;
      crests_[i] = search_coordinate(evaluator_, at_, i, widths_);
      smooth_in_a_row = crests_[i] == Crest::smooth ? smooth_in_a_row + 1 : 0;
    }
    shares_kinks_ = shares_kinks_ || has(Crest::shared_kink);
    mode_.has_kinks = mode_.has_kinks || shares_kinks_ || has(Crest::kink);
    steps_ += steps_a_sweep;
    note(at_);
  }

  // A random step, which also takes each coordinate on a plateau back to its ledge.
  Iterate kicked() {
    Vector kick = noise();
    for (Eigen::Index i = 0; i < size_; ++i) {
      const bool is_level = std::abs(at_.gradient[i]) * widths_.values[i] < kick_size;
      kick[i] = is_held(i)                           ? 0
                : is_level && widths_.ledges[i] != 0 ? widths_.ledges[i] * widths_.values[i]
                                                     : kick_size * reach(i) * kick[i];
    }
    for (int trial = 0; trial < 20; ++trial, kick /= 2) {
      Iterate tried(evaluator_, at_.position + kick);
      if (tried.is_finite()) return tried;
    }
    return at_;
  }

  // At shared kinks no slope shows that a point is the mode, so another climb must end as high.
  bool climbs_after_kick(double highest) {
    is_confirmed_ = !shares_kinks_;
    for (int kick = 0; kick < (is_confirmed_ ? 1 : most_kicks) && can_go_on(); ++kick) {
      const Iterate start = kicked();
      Iterate end = climb(start, widths_at(evaluator_, start, widths_));
      if (is_above(end, highest)) {
        at_ = std::move(end);
        return true;
      }
      is_confirmed_ = is_confirmed_ || end.log_density > highest - agreement - 10 * end.rounding();
    }
    return false;
  }

  // Whether a coordinate can pass its wall once the others have moved.
  bool has_slanted_wall() {
    int tried = 0;
    for (Eigen::Index wall = 0; wall < size_ && tried < most_smooth_in_a_row; ++wall) {
      if (crests_[wall] != Crest::wall) continue;
      ++tried;
      const Vector drawn = noise();
      for (const double side : {-1.0, 1.0}) {
        Vector position = at_.position;
        for (Eigen::Index i = 0; i < size_; ++i) {
          const double uphill = std::copysign(1.0, at_.gradient[i]);
          position[i] += i == wall
                             ? uphill * std::max(1e-7 * reach(i), 4 * least_width(position[i]))
                         : crests_[i] == Crest::wall ? -1e-4 * uphill * reach(i)
                                                     : 1e-4 * side * drawn[i] * reach(i);
        }
        if (Iterate(evaluator_, position).log_density > at_.log_density - 1e-2) return true;
      }
    }
    return false;
  }

  // Follows the coordinates on plateaus outwards. If the density does not fall, the latents either
  // close in on the edge of their support, or run off.
  void follow_plateaus() {
    const Vector outwards =
        (widths_.ledges.array() != 0 && at_.position.array().abs() > widths_.values.array() / 4 &&
         at_.gradient.array().abs() * widths_.values.array() < least_slope)
            .select(at_.position, 0);
    if (outwards.isZero(0)) return;
    std::vector<std::vector<double>> values;
    for (const double distance : {0, 3, 15}) {
      const Iterate far(evaluator_, at_.position + distance * outwards);
      // Far out, a latent that rounds to its bound may have no density.
      if (far.log_density < at_.log_density - agreement && far.is_finite()) return;
      values.emplace_back(values_per_draw(target_.variables()));
      evaluator_.constrain(span_of(far.position), values.back());
    }
    mode_.is_on_edge = true;
    std::size_t k = 0;
    for (const Variable& variable : target_.variables()) {
      for (const std::size_t end = k + variable.shape.elements(); k < end; ++k) {
        const double first = std::abs(values[1][k] - values[0][k]);
        const double second = std::abs(values[2][k] - values[1][k]);
        const bool grows = std::isinf(first) ||
                           (second > first && second > std::abs(values[0][k]) && second > 1e-6);
        if (grows && !variable.deterministic) mode_.runaway = variable.name;
      }
    }
  }

  Mode::Verdict verdict() {
    using enum Mode::Verdict;
    if (has(Crest::overflow)) return unbounded;
    for (Eigen::Index i = 0; i < size_; ++i) {
      const bool is_a_spike = widths_.values[i] <= 2 * least_width(at_.position[i]);
      if (is_a_spike && crests_[i] != Crest::wall) return unbounded;
    }
    follow_plateaus();
    if (!mode_.runaway.empty()) return runs_off;
    mode_.is_on_edge = mode_.is_on_edge || has(Crest::wall);
    if (!is_confirmed_ && !can_go_on()) return unfinished;
    return is_confirmed_ && !has_slanted_wall() ? found : unconfirmed;
  }

  const Target& target_;
  Evaluator& evaluator_;
  const OptimizeOptions& options_;
  Eigen::Index size_;
  Mode mode_;
  Iterate& at_ = mode_.at;
  Widths& widths_ = mode_.widths;
  std::vector<Crest> crests_;  // as the last sweep found them
  bool shares_kinks_ = false;
  bool is_confirmed_ = false;
  std::int64_t steps_ = 0;
  mcmc::RandomStream random_{options_.seed, 1};
};

}  // namespace

Mode search_mode(const Target& target, Evaluator& evaluator, std::span<const double> start,
                 const OptimizeOptions& options) {
  evaluator.use_threads(threads_or_processors(options.threads));
  return ModeSearch(target, evaluator, start, options).run();
}

std::string doubt_about(const Mode& mode) {
  switch (mode.verdict) {
    case Mode::Verdict::unbounded:
      return "there is no mode to be found: the density rises without end.\n  It does so where a "
             "hierarchical scale nears zero, or under a prior with a pole. Try a non-centred "
             "model, or the mode with --jacobian.";
    case Mode::Verdict::runs_off:
      return text("there is no mode to be found: the density keeps rising as '", mode.runaway,
                  "' goes to infinity.\n  Give it a proper prior.");
    case Mode::Verdict::unconfirmed:
      return "no mode was confirmed: the search halted at kinks or walls that involve several "
             "latents.\n  Write a hard limit as the support of a latent, or compare other seeds.";
    default:
      return "no mode was found before the search was ended.\n  Try more --iterations. The density "
             "may also rise without end, as it does where a hierarchical scale nears zero.";
  }
}

}  // namespace tracery::detail::inline infer
