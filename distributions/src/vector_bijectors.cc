// Bijectors of whole vectors.
#include <tracery/core/control_flow.h>
#include <tracery/core/ops.h>
#include <tracery/distributions/bijections.h>

#include "core/src/origin.h"

namespace tracery {
namespace {

// Along the last axis.
Array running_total(const Array& x, bool reverse = false) {
  const auto add = [](Array total, Array term) { return std::pair{total + term, total + term}; };
  const Array totals =
      scan(add, zeros(x.shape().drop_last(1)), moveaxis(x, -1, 0), {.reverse = reverse}).second;
  return moveaxis(totals, 0, -1);
}

// Entry i takes the share sigmoid(x_i - log(K - 1 - i)) of what remains, so that zeros give equal
// entries. It works in logarithms, which keeps tiny entries accurate.
class StickBreaking final : public Bijector {
  std::string name() const override { return "stick_breaking"; }
  int event_rank() const override { return 1; }
  Shape forward_shape(const Shape& x) const override { return x.with(x.rank() - 1, x.back() + 1); }
  Shape inverse_shape(const Shape& y) const override {
    if (y.empty() || y.back() == 0)
      detail::fail("a simplex needs at least one entry, but the shape is ", y);
    return y.with(y.rank() - 1, y.back() - 1);
  }
  Constraint codomain(Parameters, const Constraint& domain) const override {
    return constraints::independent(constraints::simplex, std::max(domain.event_rank() - 1, 0));
  }

  Array forward(Parameters, const Array& x) const override { return exp(log_entries(x)); }
  Array inverse(Parameters, const Array& y) const override {
    const Array later = running_total(slice(y, {.start = 1, .axis = -1}), /*reverse=*/true);
    return log(slice(y, {.stop = -1, .axis = -1}) / later) + offsets(later);
  }
  Array log_det(Parameters, const Array& x) const override { return sum(log_entries(x), -1); }

  static Array offsets(const Array& x) { return log(arange(x.shape().back(), 0, -1)); }
  static Array log_entries(const Array& x) {
    const Array logits = x - offsets(x);
    const Array nothing = zeros(x.shape().with(x.rank() - 1, 1));
    return concatenate({log_sigmoid(logits), nothing}, -1) +
           concatenate({nothing, running_total(log_sigmoid(-logits))}, -1);
  }
};

}  // namespace

Transform transforms::stick_breaking() { return Transform({{std::make_shared<StickBreaking>()}}); }

}  // namespace tracery
