// Distributions made from other distributions.
#pragma once

#include <tracery/distributions/bijections.h>
#include <tracery/distributions/distribution.h>

#pragma GCC visibility push(default)
namespace tracery {

// The distribution of transform(x), where x has the distribution `base`.
struct TransformedDistribution : Distribution {
  using Distribution::Distribution;
  TransformedDistribution(const Distribution& base, const Transform& transform,
                          Location where = Location::current());
};

// Both bounds are kept. One that is left out, or infinite, cuts off nothing.
struct Truncation {
  Array low{};
  Array high{};
};

// `base` given that its value lies within the bounds. It must have a cdf.
struct TruncatedDistribution : Distribution {
  using Distribution::Distribution;
  TruncatedDistribution(const Distribution& base, const Truncation& bounds,
                        Location where = Location::current());
};

struct TruncatedNormal : Distribution {
  using Distribution::Distribution;
  TruncatedNormal(const Operand& loc, const Operand& scale, const Truncation& bounds);
};

struct TruncatedCauchy : Distribution {
  using Distribution::Distribution;
  TruncatedCauchy(const Operand& loc, const Operand& scale, const Truncation& bounds);
};

// `base` given that its value lies in `support`: an interval or a half-line, or else
// `ordered_vector` or `positive_ordered_vector`, for which the last batch axis of `base` becomes
// the event. It must have a cdf.
struct RestrictedDistribution : Distribution {
  using Distribution::Distribution;
  RestrictedDistribution(const Distribution& base, const Constraint& support,
                         Location where = Location::current());
};

// The distribution of abs(x), where x has the distribution `base`.
struct FoldedDistribution : Distribution {
  using Distribution::Distribution;
  explicit FoldedDistribution(const Distribution& base, Location where = Location::current());
};

// Where `censored`, all that is known is that x is at most the value. Draws are not censored.
struct LeftCensoredDistribution : Distribution {
  using Distribution::Distribution;
  LeftCensoredDistribution(const Distribution& base, const Operand& censored);
};

// Where `censored`, all that is known is that x is more than the value. Draws are not censored.
struct RightCensoredDistribution : Distribution {
  using Distribution::Distribution;
  RightCensoredDistribution(const Distribution& base, const Operand& censored);
};

// A value is a pair on the last axis, and says that first < x <= second. Either may be infinite.
// Two equal numbers are an exact observation, as draws are.
struct IntervalCensoredDistribution : Distribution {
  using Distribution::Distribution;
  explicit IntervalCensoredDistribution(const Distribution& base,
                                        Location where = Location::current());
};

// Zero with probability `gate`, and otherwise a draw of `base`.
struct ZeroInflatedDistribution : Distribution {
  using Distribution::Distribution;
  ZeroInflatedDistribution(const Distribution& base, const Operand& gate);
  static ZeroInflatedDistribution logits(const Distribution& base, const Operand& gate_logits);
};

// Zero with probability `gate`, and otherwise a draw of `base` given that it is not zero.
struct HurdleDistribution : Distribution {
  using Distribution::Distribution;
  HurdleDistribution(const Distribution& base, const Operand& gate);
  static HurdleDistribution logits(const Distribution& base, const Operand& gate_logits);
};

// `mixing` is a Categorical that picks along the last batch axis of `components`.
struct MixtureSameFamily : Distribution {
  using Distribution::Distribution;
  MixtureSameFamily(const Distribution& mixing, const Distribution& components,
                    Location where = Location::current());
};

// `mixing` is a Categorical that picks one of `components`, whose families may differ.
struct MixtureGeneral : Distribution {
  using Distribution::Distribution;
  MixtureGeneral(const Distribution& mixing, const std::vector<Distribution>& components,
                 Location where = Location::current());
};

// Always `value`, where its log_prob is `log_density`.
struct Delta : Distribution {
  using Distribution::Distribution;
  explicit Delta(const Operand& value, const Operand& log_density = 0.0);
};

}  // namespace tracery
#pragma GCC visibility pop
