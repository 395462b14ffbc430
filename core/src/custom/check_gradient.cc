#include <tracery/core/custom.h>
#include <tracery/core/ops.h>
#include <tracery/core/transforms.h>

#include <limits>
#include <ostream>

#include "core/internal_ops.h"
#include "core/origin.h"

namespace tracery {

GradientCheck check_gradient(const std::function<Array(Array)>& f, const Operand& x, double rtol) {
  if (!x.is_concrete()) detail::fail("check_gradient: the point must be concrete");
  const Array point = reshape(detail::as_real(x), {x.size()});
  const auto values = [&](const Array& at) {
    const Array y = detail::as_real(f(reshape(at, x.shape())));
    return reshape(y, {y.size()});
  };
  const Array centre = values(point);
  if (!all(isfinite(centre)).item<bool>())
    detail::fail("check_gradient: the function is not finite at this point");
  if (centre.size() == 0 || point.size() == 0) return {};

  const Array steps = 1e-5 * where(point == 0.0, 1.0, abs(point));
  const auto differences = [&](double share) {
    std::vector<Array> columns;
    columns.reserve(point.size());
    for (std::int64_t j = 0; j < point.size(); ++j) {
      const Array step = share * steps[j];
      columns.push_back((values(point.at(j).add(step)) - values(point.at(j).add(-step))) /
                        (2.0 * step));
    }
    return stack(columns, 1);
  };
  std::vector<Array> rows;
  rows.reserve(centre.size());
  for (std::int64_t i = 0; i < centre.size(); ++i)
    rows.push_back(grad([&](const Array& at) { return values(at)[i]; })(point));
  const Array derivatives = stack(rows);

  // Two sizes of step show how far the differences themselves can be trusted.
  const Array fine = differences(1);
  const Array rounding =
      16 * std::numeric_limits<double>::epsilon() * outer(abs(centre), 1.0 / steps);
  const Array allowed = rtol * abs(fine) + abs(fine - differences(2)) + rounding;
  const Array excess = where(derivatives == fine, 0.0, abs(derivatives - fine) / allowed);
  const Array ratios =
      reshape(where(isnan(excess), std::numeric_limits<double>::infinity(), excess), {-1});
  const auto worst = argmax(ratios).item<std::int64_t>();
  return {ratios[worst].item() <= 1, worst / point.size(), worst % point.size(),
          reshape(derivatives, {-1})[worst].item(), reshape(fine, {-1})[worst].item()};
}

std::ostream& operator<<(std::ostream& out, const GradientCheck& check) {
  if (check.passed) return out << "The derivatives agree with finite differences.";
  return out << "The derivative of output " << check.output << " in input " << check.input << " is "
             << check.derivative << ", but finite differences give " << check.difference << '.';
}

}  // namespace tracery
