#include "infer/src/mcmc/trajectory/u_turn.h"

#include "infer/src/mcmc/simd.h"

namespace tracery::mcmc {
namespace {

// How fast each of two points moves away from the other, summed one group of lanes at a time.
class Separation {
 public:
  Separation(const PhasePoint& earlier, const PhasePoint& later)
      : earlier_x_(lanes_of(earlier.position)),
        earlier_p_(lanes_of(earlier.momentum)),
        later_x_(lanes_of(later.position)),
        later_p_(lanes_of(later.momentum)) {}

  [[gnu::always_inline]] void add(std::size_t group) {
    const Lanes displacement = later_x_[group] - earlier_x_[group];
    at_earlier_ += displacement * earlier_p_[group];
    at_later_ += displacement * later_p_[group];
  }

  [[gnu::always_inline]] bool grows() const {
    return total(at_earlier_) > 0 && total(at_later_) > 0;
  }

 private:
  Lanes at_earlier_{};
  Lanes at_later_{};
  const Lanes* earlier_x_;
  const Lanes* earlier_p_;
  const Lanes* later_x_;
  const Lanes* later_p_;
};

TRACERY_SIMD_CLONES bool points_turn(const PhasePoint& earlier, const PhasePoint& later) {
  Separation separation(earlier, later);
  for (std::size_t i = 0, n = earlier.position.groups(); i < n; ++i) separation.add(i);
  return !separation.grows();
}

// The three checks share four points, so they share one pass.
TRACERY_SIMD_CLONES bool stretches_turn(Stretch first, Stretch second) {
  Separation whole(first.earliest, second.latest);
  Separation without_end(first.earliest, second.earliest);
  Separation without_start(first.latest, second.latest);
  for (std::size_t i = 0, n = first.earliest.position.groups(); i < n; ++i) {
    whole.add(i);
    without_end.add(i);
    without_start.add(i);
  }
  return !(whole.grows() && without_end.grows() && without_start.grows());
}

}  // namespace

bool makes_u_turn(Stretch first, Stretch second) {
  if (&first.earliest == &first.latest) return points_turn(first.earliest, second.latest);
  return stretches_turn(first, second);
}

}  // namespace tracery::mcmc
