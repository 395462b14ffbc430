// Series, segments and matrix functions, against their definitions and values from NumPy and SciPy.
#include <tracery/compiler/jit.h>
#include <tracery/core/transforms.h>

#include <cmath>
#include <numbers>

#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::functions_test {
namespace {

TEST(Windows, LagsLeadsAndWindowsRunAlongAnyAxis) {
  const Array x = reshape(arange(8), {4, 2});
  EXPECT_TRUE(same(lag(x, 1, -1), array({{-1, -1}, {0, 1}, {2, 3}, {4, 5}})));
  EXPECT_TRUE(same(lag(x[0], -1, 0.5), array({1.0, 0.5})));
  EXPECT_TRUE(same(lag(x, 9, 7, 1), full({4, 2}, 7)));
  EXPECT_TRUE(same(sliding_window_view(x, 3)[1], array({{2, 4, 6}, {3, 5, 7}})));
  EXPECT_THAT([&] { sliding_window_view(x, 5); }, fails_with("window of 5", "axis of 4"));
}

TEST(Convolve, HasNumPysModesAndACausalOne) {
  const Array x = array({1.0, 2.0, 3.0, 4.0, 5.0});
  const Array kernel = array({1.0, 0.0, -2.0, 0.5});
  const Array whole = array({1.0, 2.0, 1.0, 0.5, 0.0, -6.5, -8.0, 2.5});
  EXPECT_TRUE(same(convolve(x, kernel), whole));
  EXPECT_TRUE(same(convolve(x, kernel, ConvolveMode::same), whole.slice(1, 6)));
  EXPECT_TRUE(same(convolve(x, kernel, ConvolveMode::valid), whole.slice(3, 5)));
  EXPECT_TRUE(same(convolve(x, kernel, ConvolveMode::causal), whole.slice(0, 5)));
  EXPECT_THAT([&] { convolve(kernel, x, ConvolveMode::valid); },
              fails_with("convolve", "within 4"));
}

TEST(Convolve, IsTheSameSumAtEverySize) {
  for (const auto& [length, width] : {std::pair{30, 9}, std::pair{5, 20}, std::pair{3000, 50}}) {
    const Array x = seeded(1, {2, length});
    const Array kernel = seeded(2, {width});
    Array expected = 0.0;
    for (int j = 0; j < width; ++j)
      expected += kernel[j] * lag(concatenate({x, zeros({2, width - 1})}, 1), j, 0, 1);
    EXPECT_TRUE(close(jit([&](const Array& k) { return convolve(x, k); })(kernel), expected));
    EXPECT_TRUE(close(grad([&](const Array& k) { return sum(convolve(x, k)); })(kernel),
                      full({width}, sum(x))));
  }
}

TEST(Fourier, IsTheDefiningSumAtAnyLength) {
  for (const int n : {1, 2, 7, 32, 33, 37, 74, 128, 1100}) {
    SCOPED_TRACE(n);
    const ComplexArray x{seeded(1, {2, n}), seeded(2, {2, n})};
    const Array angles = outer(arange(n), arange(n)) % n * (2 * std::numbers::pi / n);
    const auto [real, imag] = fft(x);
    EXPECT_TRUE(close(real, matmul(x.real, cos(angles)) + matmul(x.imag, sin(angles))));
    EXPECT_TRUE(close(imag, matmul(x.imag, cos(angles)) - matmul(x.real, sin(angles))));
    EXPECT_TRUE(close(ifft({real, imag}).imag, x.imag));
    EXPECT_TRUE(close(irfft(rfft(x.real), n), x.real));
  }
  EXPECT_THAT([] { irfft(rfft(ones({8})), 6); }, fails_with("5 terms", "6 real"));
}

TEST(Interp, IsLinearBetweenThePointsAndLevelOutside) {
  const Array xp = array({0.0, 1.0, 1.0, 3.0});
  const Array fp = array({2.0, 4.0, 10.0, 6.0});
  const Array x = array({-INFINITY, 0.0, 0.25, 2.0, 3.0, 9.0, NAN});
  EXPECT_TRUE(close(interp(x, xp, fp), array({2.0, 2.0, 2.5, 8.0, 6.0, 6.0, NAN})));
  EXPECT_TRUE(
      same(vmap(grad([&](const Array& at) { return interp(at, xp, fp); }))(array({-1.0, 0.5, 2.0})),
           array({0.0, 2.0, -2.0})));
  EXPECT_TRUE(same(interp(5.0, array({1.0}), array({{3.0, 4.0}})), array({3.0, 4.0})));
  EXPECT_THAT([&] { interp(x, flip(xp), fp); }, fails_with("interp", "decrease"));
}

TEST(Quantile, HasNumPysValues) {
  const Array x = array({{7.0, 1.0, 3.0, 10.0}, {2.0, INFINITY, 0.0, 1.0}, {1.0, NAN, 2.0, 3.0}});
  EXPECT_TRUE(close(quantile(x, array({0.0, 0.5})), array({{1.0, 0.0, NAN}, {5.0, 1.5, NAN}})));
  EXPECT_TRUE(close(quantile(transpose(x), 0.9, 0)[0], 9.1));
  EXPECT_TRUE(close(quantile(x[0], 1), 10.0));
  EXPECT_THAT([&] { quantile(x, 95); }, fails_with("quantile", "from 0 to 1"));
}

TEST(Segments, MatchAMaskedReductionForKnownAndUnknownGroups) {
  const Array groups = minimum(rng::randint(rng::key(1), {50}, 0, 9), 4);
  const Array data = 900 * seeded(2, {50, 3});
  const Array masked = where(expand_dims(expand_dims(arange(6), 1) == groups, 2), data, -INFINITY);
  EXPECT_TRUE(same(segment_max(data, groups, 6), max(masked, 1)));
  EXPECT_TRUE(close(segment_logsumexp(data, groups, 6), logsumexp(masked, 1)));
  EXPECT_TRUE(
      same(jit([&](const Array& g) { return segment_max(data, g, 6); })(groups), max(masked, 1)));
  EXPECT_THAT([&] { segment_max(data, groups, 3); }, fails_with("out of range"));

  const auto total = [](const Array& x) {
    return sum(exp(segment_logsumexp(x, array({0, 0, 2}), 3)));
  };
  EXPECT_TRUE(close(grad(total)(array({0.0, -INFINITY, -INFINITY})), array({1.0, 0.0, 0.0})));
}

TEST(Kron, LaysOutBlocks) {
  EXPECT_TRUE(
      same(kron(array({{1, 2}}), array({{1, 0}, {3, 4}})), array({{1, 0, 2, 0}, {3, 4, 6, 8}})));
  EXPECT_TRUE(same(kron(array({1, 2}), array({3, 4})), array({3, 4, 6, 8})));
}

TEST(Expm, SolvesRotationsAndDefectiveAndStiffSystems) {
  const Array turns = array({0.0, 0.3, 50.0});
  const Array rotations = expm(reshape(turns, {3, 1, 1}) * array({{0.0, -1.0}, {1.0, 0.0}}));
  EXPECT_TRUE(close(moveaxis(rotations, 0, -1),
                    stack({stack({cos(turns), -sin(turns)}), stack({sin(turns), cos(turns)})})));
  EXPECT_TRUE(close(expm(array({{-2.0, 30.0}, {0.0, -2.0}})),
                    std::exp(-2.0) * array({{1.0, 30.0}, {0.0, 1.0}})));
  // A dose that is absorbed and then cleared.
  const auto found = [](const Array& k) {
    return expm(stack({stack({-k[0], 0.0}), stack({k[0], -k[1]})}))[1][0];
  };
  const auto exact = [](const Array& k) {
    return k[0] / (k[0] - k[1]) * (exp(-k[1]) - exp(-k[0]));
  };
  const Array rates = array({4000.0, 0.5});
  EXPECT_TRUE(close(found(rates), exact(rates)));
  EXPECT_TRUE(close(jit(grad(found))(rates), grad(exact)(rates)));
}

TEST(Expm, DoesNotDependOnTheUnitsOfTheStates) {
  const Array rates = array({{-1.0, 1.0, 0.0}, {0.0, -1.0, 2.0}, {0.0, 0.0, 0.0}});
  for (const Array& units : {array({1e8, 1.0, 1e-12}), array({1.0, 1e15, 3.0})}) {
    const Array ratios = outer(units, 1 / units);
    EXPECT_TRUE(close(expm(rates * ratios) / ratios, expm(rates)));
  }
}

TEST(Decompositions, AreOrthonormalAtAnyShapeRankAndScale) {
  const Array tall = seeded(1, {7, 4});
  for (const Array& given : {tall, transpose(tall), seeded(2, {2, 3, 3}), outer(tall[0], tall[1]),
                             zeros({3, 2}), tall * array({1.0, 1e-6, 0.0, 1e-12}), eye(3) * 1.0}) {
    for (const double scale : {1.0, 1e200, 1e-200}) {
      const auto [q, r] = qr(scale * given);
      const Array identity =
          broadcast_to(1.0 * eye(q.shape().back()), r.shape().drop_last(1) + q.shape().last(1));
      EXPECT_TRUE(close(matmul(q, r / scale), given, 0, 1e-14));
      EXPECT_TRUE(close(matmul(matrix_transpose(q), q), identity));
      EXPECT_TRUE(same(r, triu(r)) && all(diagonal(r) >= 0).item<bool>());

      const auto [u, s, vh] = svd(scale * given);
      EXPECT_TRUE(close(matmul(u * expand_dims(s / scale, -2), vh), given, 0, 1e-14));
      EXPECT_TRUE(close(matmul(matrix_transpose(u), u), identity));
      EXPECT_TRUE(close(matmul(vh, matrix_transpose(vh)), identity));
      EXPECT_TRUE(all(diff(s) <= 0).item<bool>());
    }
  }
}

}  // namespace
}  // namespace tracery::testing::functions_test
