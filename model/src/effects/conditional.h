// The normal that an effect's two factors make, given all that its view depends on. All arrays have
// the effect's vectors, if it has any, along the last axis.
#pragma once

#include <memory>

#include "effects/affine_view.h"

namespace tracery::detail::inline model {

// Up to which the algebra of a vector is written out.
inline constexpr std::int64_t longest_small_vector = 6;

struct Factors {
  // In the order of Centring.
  explicit Factors(Arrays rows)
      : own_precision(rows[0]),
        own_information(rows[1]),
        view_precision(rows[2]),
        view_information(rows[3]),
        pooling(rows[4]),
        coupling(rows[4]) {}

  Array own_precision, own_information, view_precision, view_information, pooling, coupling;
};

// An effect in its other coordinates.
struct Changed {
  Array values;
  Array log_det{};  // sums to that of the Jacobian; only on the way to the effect's own values
  Leaves sums{};    // the coupled sum of each column
};

class Conditional {
 public:
  virtual ~Conditional() = default;

  virtual Changed value(const Array& standardised) const = 0;
  virtual Changed standardised(const Array& value) const = 0;
};

// One that leaves intercepts aside, and can tell what a point says of its factors.
class Surveyor : public Conditional {
 public:
  // The gradient in the value, from that in the standardised coordinates.
  virtual Array gradient(const Array& standardised_gradient) const = 0;
  // The rows of FactorSurvey, from the parts of that gradient which each factor stands for.
  virtual Leaves survey(const Array& value, const Array& own, const Array& through_view) const = 0;
};

std::unique_ptr<Surveyor> surveyor_of(const Effect& effect, const AffineView& view,
                                      const Factors& factors);
// For single numbers or short vectors, each column of which may have an intercept.
std::unique_ptr<Conditional> column_conditional_of(const Effect& effect, const AffineView& view,
                                                   const Factors& factors);

// A masked element may have NaN for its loc or scale, and must still have a coordinate.
Array finite_or(const Array& x, double otherwise);

}  // namespace tracery::detail::inline model
