// Double exponential quadrature: a change of variable after which a smooth integrand dies off so
// quickly at both ends that the trapezoid rule doubles its digits each time the spacing is halved.
#pragma once

#include <optional>

#include "core/program.h"

namespace tracery::detail::inline core {

// Points that are this near, for their size, may differ only by rounding.
inline constexpr double coincidence = 1e-13;

// Limits in order. Either may be infinite.
struct Span {
  Array low;
  Array high;

  Array is_bounded() const;
};

struct Nodes {
  Array x;
  Array weights;
};

// The change of variable, which increases. A few units of `t` on either side of zero cover the
// span.
Nodes nodes_at(const Array& t, const Span& span);

struct Integral {
  Array value;  // NaN if it has not settled
  Array size;   // of the function's absolute value
};

// Adds the integral over `whole`, or over one part of it, to that over the earlier parts.
Integral add_integral(const Integral& earlier, const Closure& f, const Span& whole, double rtol,
                      const std::optional<Span>& part = {});

}  // namespace tracery::detail::inline core
