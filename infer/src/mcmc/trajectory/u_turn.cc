#include "mcmc/trajectory/u_turn.h"

#include "mcmc/simd.h"

namespace tracery::mcmc {
namespace {

// How fast each of two points moves away from the other, summed one group of lanes at a time.
// It has no constructor, since clang 19 fails to link one that only cloned functions call.
struct Separation {
  [[gnu::always_inline]] void add(std::size_t group) {
    const Lanes displacement = lanes_of(later.position)[group] - lanes_of(earlier.position)[group];
    at_earlier += displacement * lanes_of(earlier.momentum)[group];
    at_later += displacement * lanes_of(later.momentum)[group];
  }

  [[gnu::always_inline]] bool grows() const { return total(at_earlier) > 0 && total(at_later) > 0; }

  const PhasePoint& earlier;
  const PhasePoint& later;
  Lanes at_earlier{};
  Lanes at_later{};
};

// The three checks share four points, so they share one pass.
TRACERY_SIMD_CLONES bool stretches_turn(Stretch first, Stretch second) {
  Separation whole{first.earliest, second.latest};
  Separation without_end{first.earliest, second.earliest};
  Separation without_start{first.latest, second.latest};
  for (std::size_t i = 0, n = first.earliest.position.groups(); i < n; ++i) {
    whole.add(i);
    without_end.add(i);
    without_start.add(i);
  }
  return !(whole.grows() && without_end.grows() && without_start.grows());
}

}  // namespace

bool makes_u_turn(Stretch first, Stretch second) { return stretches_turn(first, second); }

}  // namespace tracery::mcmc
