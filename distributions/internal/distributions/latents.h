// Distributions as the priors of latents, whose values come from unconstrained coordinates.
#pragma once

#include <tracery/distributions/bijections.h>
#include <tracery/distributions/distribution.h>

#include <limits>
#include <vector>

namespace tracery::detail::inline distributions {

inline constexpr double unbounded = std::numeric_limits<double>::infinity();

// The least and greatest numbers of a set; infinite where it has none.
struct Ends {
  Array least{};
  Array most{};
};

// A value together with what rounding took from it. A share within 1e-16 of 1 is stored as 1, but
// its coordinate still tells how far from 1 it is, and much of a prior's mass may lie there.
struct Unrounded {
  Array value{};
  Constraint::Kind kind = Constraint::Kind::anything;  // of the set that `point` is mapped onto
  Array point{};
  // For single numbers: the ends of the set, and the logarithms of the distances from them.
  Ends ends{};
  Array from_least{};
  Array to_most{};

  // log |value - bound|, which is exact where the bound is one of the ends.
  Array log_distance(const Array& bound) const;
  // With a new batch axis just before those of the event.
  Unrounded with_batch_axis(int event_rank) const;
};

// `value` must be biject_to(set)(point).
Unrounded unrounded(const Constraint& set, const Array& point, const Array& value);

// These take any distribution.
Array log_prior_of(const Distribution& distribution, const Unrounded& x);
// Infinite where a draw has rounded to an end of its support.
Array sample_point_of(const Distribution& distribution, const Array& key);
std::vector<Requirement> latent_requirements_of(const Distribution& distribution);

// The standard deviation of the logarithm of the radius. A thinner ring takes more steps to go
// around, and in a thicker one a well-known angle is a funnel.
inline constexpr double ring_width = 0.15;

// From pairs of numbers onto an interval whose ends are one point.
Transform onto_circle(const Array& lower, const Array& upper);

}  // namespace tracery::detail::inline distributions
