#include <tracery/compiler/jit.h>
#include <tracery/core/sparse.h>
#include <tracery/core/transforms.h>

#include "core/known_sparse.h"
#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::sparse_test {
namespace {

constexpr std::int64_t size = 40;

// Some places repeat.
SparseMatrix scattered(int seed, const Array& values) {
  const Array places = rng::randint(rng::key(seed), {2, values.size()}, 0, size);
  return {{size, size}, places[0], places[1], values};
}

SparseMatrix definite(int seed, const Array& values) {
  const SparseMatrix a = scattered(seed, values);
  return matmul(transpose(a), a) + SparseMatrix::diagonal(full({size}, 0.1));
}

TEST(SparseMatrix, HasTheProductsAndSumsOfItsDenseForm) {
  const SparseMatrix a = scattered(1, seeded(1, {90}));
  const SparseMatrix b = scattered(2, seeded(2, {70}));
  const Array x = seeded(3, {size, 3});
  EXPECT_TRUE(close(matmul(a, x), matmul(a.to_dense(), x)));
  EXPECT_TRUE(close(matmul(transpose(x), a), matmul(transpose(x), a.to_dense())));
  EXPECT_TRUE(close(matmul(a, b).to_dense(), matmul(a.to_dense(), b.to_dense())));
  EXPECT_TRUE(close((2 * a - b).to_dense(), 2 * a.to_dense() - b.to_dense()));
  EXPECT_TRUE(same(SparseMatrix::from_dense(a.to_dense()).to_dense(), a.to_dense()));
}

TEST(SparseCholesky, AgreesWithTheDenseFactorInValuesAndGradients) {
  for (int seed = 0; seed < 4; ++seed) {
    const Array at = seeded(seed, {1 + 30 * seed});
    const Array b = seeded(9, {size, 2});
    const auto sparse = [&](Array values) {
      const SparseCholesky factor = cholesky(definite(seed, values));
      return factor.log_det() + sum(sin(factor.solve(b * values[0])));
    };
    const auto dense = [&](Array values) {
      const Array a = definite(seed, values).to_dense();
      return slogdet(a).logabsdet + sum(sin(solve(a, b * values[0])));
    };
    EXPECT_TRUE(close(sparse(at), dense(at)));
    EXPECT_TRUE(close(jit(grad(sparse))(at), grad(dense)(at), 1e-9, 1e-9));

    const SparseMatrix a = definite(seed, at);
    const Array root = cholesky(a).color(eye(size));
    EXPECT_TRUE(close(matmul(root, transpose(root)), inv(a.to_dense()), 1e-9, 1e-9));
    EXPECT_TRUE(
        close(detail::KnownCholesky(a).inverse_diagonal(), diagonal(inv(a.to_dense())), 1e-9));
  }
}

TEST(SparseCholesky, NamesWhatIsWrong) {
  const auto log_det = [](Array values) {
    return cholesky(SparseMatrix::diagonal(values)).log_det();
  };
  EXPECT_THAT([&] { log_det(array({1.0, -1.0})); },
              fails_with("cholesky", "not positive definite", "sparse_test.cc"));
  EXPECT_TRUE(same(jit(log_det)(array({-1.0, -1.0})), NAN));
  EXPECT_THAT([] { SparseMatrix({2, 2}, array({0, 2}), array({0, 1}), 1.0); },
              fails_with("SparseMatrix", "entry 1"));
  EXPECT_THAT([] { cholesky(SparseMatrix::from_dense(ones({700, 700}))); },
              fails_with("limit", "multiplications"));
}

}  // namespace
}  // namespace tracery::testing::sparse_test
