// Linear algebra, ordering and the composite array functions, by their values.
#include <tracery/core/transforms.h>

#include "helpers/arrays.h"
#include "helpers/errors.h"
#include "numerics/dense.h"

namespace tracery::testing::linalg_test {
namespace {

Array definite(const Shape& batch, int n) {
  const Array root = seeded(n, batch + Shape{n, n});
  return matmul(root, matrix_transpose(root)) + eye(n);
}

TEST(Linalg, FactorsAndSolutionsReproduceTheirInputs) {
  for (const int n : {1, 3, 11, 24, 25, 96, 97}) {
    SCOPED_TRACE(n);
    const Array a = definite({2}, n);
    const Array general = seeded(7, {2, n, n});
    const Array b = seeded(1, {3, 1, n, 2});
    const Array expected = broadcast_to(b, {3, 2, n, 2});
    const Array lower = cholesky(a);
    const Array upper = matrix_transpose(lower);
    EXPECT_TRUE(same(lower, tril(lower)));
    EXPECT_TRUE(close(matmul(lower, upper), a));
    EXPECT_TRUE(close(matmul(lower, solve_triangular(lower + triu(general, 1), b)), expected));
    EXPECT_TRUE(close(matmul(upper, solve_triangular(lower, b, {.transpose = true})), expected));
    EXPECT_TRUE(close(matmul(upper, solve_triangular(upper, b, {.lower = false})), expected));
    EXPECT_TRUE(close(matmul(a[0], cho_solve(lower[0], b)), b));
    EXPECT_TRUE(close(matmul(general, solve(general, b)), expected, 1e-9));
    EXPECT_TRUE(close(slogdet(a).logabsdet, 2 * sum(log(diagonal(lower)), -1)));
    const auto [values, vectors] = eigh(a);
    EXPECT_TRUE(same(values, sort(values)));
    EXPECT_TRUE(close(matmul(a, vectors), vectors * expand_dims(values, -2)));
  }
  EXPECT_TRUE(close(det(array({{0, 2, 0}, {0, 0, 3}, {-1, 0, 0}})), -6.0));
  EXPECT_TRUE(close(det(array({{1, 2}, {3, 4}})), -2.0));
  EXPECT_TRUE(close(solve(array({{0, 2}, {4, 0}}), array({2, 2})), array({0.5, 1.0})));
}

TEST(Linalg, SmallProductsAndSolvesCoverEveryNumberOfColumns) {
  const Array lower = cholesky(definite({}, 7));
  for (int columns = 1; columns < 27; ++columns) {
    const Array x = seeded(columns, {7, columns});
    const Array product = sum(expand_dims(lower, -1) * x, 1);
    EXPECT_TRUE(close(matmul(lower, x), product)) << columns;
    EXPECT_TRUE(close(solve_triangular(lower, product), x)) << columns;
  }
}

TEST(Linalg, ProductsWithAVectorCoverEveryRemainder) {
  for (const int rows : {1, 2, 5, 8, 11}) {
    for (const int columns : {4, 5, 8, 9, 14, 17, 23, 24, 25, 31, 40, 257}) {
      SCOPED_TRACE(::testing::Message() << rows << " by " << columns);
      const Array a = seeded(1, {rows, columns});
      const Array right = seeded(2, {columns});
      const Array left = seeded(3, {3, rows});
      EXPECT_TRUE(close(matmul(a, right), sum(a * right, 1)));
      EXPECT_TRUE(close(matmul(left, a), sum(expand_dims(left, 2) * a, 1)));
    }
  }
}

TEST(Linalg, EighIsAccurateOnHardMatricesOfAnyScale) {
  for (const int n : {1, 2, 3, 15, 16, 17, 41, 70}) {
    const Array i = astype(arange(n), DType::f64);
    const Array gaps = abs(expand_dims(i, 1) - i);
    const Array grades = pow(10.0, -4 * i);
    const Array turn = eigh(definite({}, n)).eigenvectors;
    const std::vector<Array> matrices{
        seeded(n, {n, n}) + transpose(seeded(n, {n, n})),
        zeros({n, n}),
        ones({n, n}),
        diag(flip(i)),
        1.0 * (gaps == 1),
        diag(abs(i - (n - 1) / 2.0)) +
            (gaps == 1),  // Wilkinson's, with pairs that all but coincide
        exp(-square(gaps) / 50),
        outer(grades, grades) * definite({}, n),
        outer(flip(grades), flip(grades)) * definite({}, n),
        matmul(turn * (i % 3), transpose(turn))};
    for (std::size_t kind = 0; kind < matrices.size(); ++kind) {
      for (const double scale : {1.0, 1e-200, 1e200}) {
        SCOPED_TRACE(::testing::Message()
                     << "size " << n << ", kind " << kind << ", scale " << scale);
        const auto [values, vectors] = eigh(scale * matrices[kind]);
        const double limit = 1e-14 * n * max(abs(matrices[kind])).item();
        EXPECT_LE(max(abs(matmul(vectors * (values / scale), transpose(vectors)) - matrices[kind]))
                      .item(),
                  limit);
        EXPECT_LE(max(abs(matmul(transpose(vectors), vectors) - eye(n))).item(), 1e-14 * n);
        EXPECT_TRUE(same(values, sort(values)));
      }
    }
  }
}

TEST(Linalg, TheKernelsOfEveryVectorWidthAgree) {
  const Array a = definite({}, 20);
  std::vector<double> lower(a.size());
  detail::baseline_kernels.cholesky(20, a.reals().data(), lower.data());
  EXPECT_TRUE(close(Array(lower, a.shape()), cholesky(a)));
}

TEST(Linalg, BadMatricesGiveNanAndBadShapesAreErrors) {
  EXPECT_TRUE(same(cholesky(array({{1, 2}, {2, 1}})), array({{NAN, 0.0}, {NAN, NAN}})));
  EXPECT_TRUE(same(slogdet(ones({2, 2})).logabsdet, -INFINITY));
  EXPECT_TRUE(same(all(isnan(eigh(full({2, 2}, NAN)).eigenvalues)), true));
  EXPECT_EQ(cholesky(zeros({0, 0})).shape(), (Shape{0, 0}));
  EXPECT_TRUE(same(det(zeros({0, 0})), 1.0));
  EXPECT_THAT([] { cholesky(zeros({2, 3})); }, fails_with("cholesky", "square", "[2, 3]"));
  EXPECT_THAT([] { solve(eye(2), zeros({3})); }, fails_with("solve", "[2, 2]", "[3]"));
}

TEST(Linalg, MaskedMatricesAndRowsAddNothingToGradients) {
  const Array kept = array({true, false});
  const Array matrices = stack({eye(2), -eye(2)});
  const auto log_diagonals = [&](Array scale) {
    return sum(where(kept, sum(log(diagonal(cholesky(scale * matrices))), -1), 0));
  };
  EXPECT_TRUE(close(grad(log_diagonals)(2.0), 0.5));
  const auto whitened = [&](Array scale) {
    return sum(
        where(kept, square(solve_triangular(scale * eye(2), array({{1.0, NAN}, {1.0, NAN}}))), 0));
  };
  EXPECT_TRUE(close(grad(whitened)(1.0), -4.0));
  // Equal eigenvalues do no harm unless the eigenvectors are used.
  EXPECT_TRUE(close(grad([](Array a) { return sum(eigh(a).eigenvalues); })(eye(3)), eye(3)));
}

TEST(Ordering, SortsSumsAndSearches) {
  const Array x = array({{3.0, NAN, 1.0}, {2.0, 2.0, -1.0}});
  EXPECT_TRUE(same(sort(x), array({{1.0, 3.0, NAN}, {-1.0, 2.0, 2.0}})));
  EXPECT_TRUE(same(argsort(x, 0), array({{1, 1, 1}, {0, 0, 0}})));
  EXPECT_TRUE(same(argmax(x), array({1, 0})));
  EXPECT_TRUE(same(argmin(x[1]), 2));
  EXPECT_TRUE(same(cumsum(array({{1, 2}, {3, 4}}), 0), array({{1, 2}, {4, 6}})));
  EXPECT_TRUE(
      same(searchsorted(array({1, 3, 3, 7, 9}), array({0, 3, 4, 9, 10})), array({0, 1, 3, 4, 5})));
  EXPECT_TRUE(same(searchsorted(array({1.0, 3.0, NAN}), array({NAN, INFINITY})), array({2, 2})));
  EXPECT_THAT([&] { take_along_axis(x, array({{3}, {0}})); }, fails_with("index 3", "size 3"));
}

TEST(Composites, HaveNumPysValues) {
  const Array x = array({1, 2, 3});
  EXPECT_TRUE(same(prod(array({2, 3, 4, 5, 6})), 720));
  EXPECT_TRUE(same(repeat(x, 2), array({1, 1, 2, 2, 3, 3})));
  EXPECT_TRUE(same(tile(x, 2), array({1, 2, 3, 1, 2, 3})));
  EXPECT_TRUE(same(diff(x * x), array({3, 5})));
  EXPECT_TRUE(same(linspace(0, 1, 3), array({0.0, 0.5, 1.0})));
  EXPECT_TRUE(same(one_hot(1, 3), array({0.0, 1.0, 0.0})));
  EXPECT_TRUE(same(segment_sum(x, array({2, 0, 2}), 3), array({2, 0, 4})));
  EXPECT_TRUE(same(scatter(x, array({2, 0}), array({7, 8})), array({8, 2, 7})));
  EXPECT_TRUE(same(diagonal(diag(x)), x));
  EXPECT_TRUE(same(diagonal(outer(x, x.slice(0, 2))), array({1, 4})));
  EXPECT_TRUE(close(square(stddev(x)), 2.0 / 3));
  EXPECT_TRUE(close(softmax(array({1000.0, 1000.0, -INFINITY})), array({0.5, 0.5, 0.0})));
  EXPECT_TRUE(close(log_softmax(log(x)), log(x / 6)));
  EXPECT_TRUE(close(stack({asin(Array(0.3)), acos(Array(0.3)), sinh(Array(0.3)), cosh(Array(0.3)),
                           atanh(Array(0.3)), log10(Array(0.3)), log2(Array(0.3))}),
                    array({std::asin(0.3), std::acos(0.3), std::sinh(0.3), std::cosh(0.3),
                           std::atanh(0.3), std::log10(0.3), std::log2(0.3)})));
  EXPECT_TRUE(close(asinh(array({-1e300, 1e-20, 0.3})),
                    array({std::asinh(-1e300), 1e-20, std::asinh(0.3)}), 1e-14, 0));
  EXPECT_TRUE(
      close(log1mexp(array({-1e-20, -50.0})), array({std::log(1e-20), -std::exp(-50)}), 1e-14, 0));
}

TEST(Composites, TakeEmptyAxes) {
  const Array x = zeros({2, 0});
  for (const Array& result : {diff(x), cumsum(x), sort(x), flip(x, 1), repeat(x, 2, 1)}) {
    EXPECT_EQ(result.shape(), x.shape());
  }
  EXPECT_TRUE(same(logsumexp(x, 1), full({2}, -INFINITY)));
  EXPECT_TRUE(same(prod(x), ones({2})));
  EXPECT_TRUE(same(var(x, 1), full({2}, NAN)));
  EXPECT_TRUE(same(matmul(x, transpose(x)), zeros({2, 2})));
}

TEST(Cholesky, OfALargeMatrixHasTheSameDerivativeInBothModes) {
  const Array a = definite({2}, 201);
  const Array weights = seeded(3, a.shape());
  const Array direction = seeded(4, a.shape());
  const auto f = [&](Array x) { return sum(weights * cholesky(x)); };
  EXPECT_TRUE(close(sum(grad(f)(a) * direction), jvp(f, a, direction).second, 1e-9));
}

}  // namespace
}  // namespace tracery::testing::linalg_test
