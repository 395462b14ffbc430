#include <tracery/core/transforms.h>
#include <tracery/terms/splines.h>

#include <cmath>

#include "points.h"

namespace tracery {
namespace {

using detail::fail;

// The recursion of Cox and de Boor, on knots that reach `degree` beyond each end of the range.
Array cox_de_boor(const Array& x, const Array& knots, int degree) {
  const std::int64_t count = knots.size();
  const Array at = expand_dims(x, -1);
  // The last interval holds its end too.
  const Array interval = clip(sum(at >= knots, -1, true) - 1, degree, count - degree - 2);
  Array basis = where(isnan(at), NAN, interval == arange(count - 1));
  for (int order = 1; order <= degree; ++order) {
    const Array from = knots.slice(0, count - order);
    const Array width = knots.slice(order, count) - from;
    const Array rising = basis * (at - from) * where(width > 0.0, 1.0 / width, 0.0);
    basis =
        slice(rising, {.stop = -1, .axis = -1}) + slice(basis - rising, {.start = 1, .axis = -1});
  }
  return basis;
}

// With each end `degree` times more.
Array clamped(const char* what, const Array& knots, int degree) {
  if (degree < 0) fail(what, ": the degree is ", degree);
  if (knots.rank() != 1 || knots.size() < 2)
    fail(what, ": needs a vector of two knots or more, not shape ", knots.shape());
  if (knots.is_concrete() && !(all(diff(knots) > 0) && all(isfinite(knots))).item<bool>())
    fail(what, ": the knots must be finite and increase, but are ", knots);
  return detail::as_real(concatenate({full({degree}, knots[0]), knots, full({degree}, knots[-1])}));
}

Array clamped_basis(const char* what, const Array& x, const Array& knots, int degree) {
  const Array all = clamped(what, knots, degree);
  return cox_de_boor(detail::within(what, detail::as_real(x), all[0], all[-1]), all, degree);
}

}  // namespace

Array bspline_basis(const Operand& x, const Operand& knots, int degree) {
  return clamped_basis("bspline_basis", x, knots, degree);
}

Array mspline_basis(const Operand& x, const Operand& knots, int degree) {
  const Array all = clamped("mspline_basis", knots, degree);
  const Array widths = all.slice(degree + 1, all.size()) - all.slice(0, -degree - 1);
  return clamped_basis("mspline_basis", x, knots, degree) * ((degree + 1) / widths);
}

// Each is the sum of the later B-splines of one degree more.
Array ispline_basis(const Operand& x, const Operand& knots, int degree) {
  if (degree < 0) fail("ispline_basis: the degree is ", degree);
  const Array later =
      slice(clamped_basis("ispline_basis", x, knots, degree + 1), {.start = 1, .axis = -1});
  return flip(cumsum(flip(later, -1)), -1);
}

Array penalized_spline_basis(const Operand& x, double low, double high, std::int64_t count) {
  constexpr int degree = 3;
  constexpr std::int64_t most = 1000;
  if (!(low < high && std::isfinite(high - low)))
    fail("penalized_spline_basis: the range from ", low, " to ", high, " is empty or infinite");
  if (count < 2 || count > most)
    fail("penalized_spline_basis: the count must be from 2 to ", most, ", not ", count);
  const std::int64_t splines = count + 2;
  const Array knots = arange(-degree, splines + 1) / static_cast<double>(splines - degree);
  const auto unit_basis = [&](const Array& share) { return cox_de_boor(share, knots, degree); };

  // The weights whose second differences are z. What a line explains is taken out over the range,
  // and the rest is turned so that the first column is the smoothest.
  const Array grid = (arange(8 * splines) + 0.5) / static_cast<double>(8 * splines);
  const Array on_grid = unit_basis(grid);
  const Array numbers = astype(arange(splines), DType::f64);
  const Array ramps = maximum(expand_dims(numbers, 1) - arange(1, splines - 1), 0.0);
  const Array lines = stack({ones({splines}), numbers}, 1);
  const auto [q, r] = qr(matmul(on_grid, lines));
  const Array bent = ramps - matmul(lines, solve(r, matmul(transpose(q), matmul(on_grid, ramps))));
  const Array curves = matmul(on_grid, bent);
  const auto [variances, turn] = eigh(matmul(transpose(curves), curves) / grid.size());
  const Array weights = matmul(bent, flip(turn, 1)) / sqrt(sum(variances));

  const Array share = (x - low) / (high - low);
  const Array inside = where(share < 0.0, 0.0, where(share > 1.0, 1.0, share));
  const auto [values, slopes] = jvp(unit_basis, inside, ones(inside.shape()));
  return matmul(values + slopes * expand_dims(share - inside, -1), weights);
}

}  // namespace tracery
