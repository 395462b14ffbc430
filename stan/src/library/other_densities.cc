// Stan's densities that are put together from Tracery's distributions and functions.

#include <tracery/distributions/distributions.h>

#include <numbers>

#include "core/internal_ops.h"
#include "library/law.h"

namespace tracery::detail::inline stan {
namespace {

using Of = const Arguments&;
using Each = std::span<const Array>;

Array log_ways(const Array& n, const Array& k) { return -log1p(n) - betaln(n - k + 1.0, k + 1.0); }

Array squared(const Array& lower) { return matmul(lower, matrix_transpose(lower)); }

// The density of a Cholesky factor, from that of its square.
Array of_factor(const Distribution& of_square, const Array& lower) {
  const std::int64_t side = lower.shape().back();
  return of_square.log_prob(squared(lower)) + sum(arange(side, 0, -1) * log(diagonal(lower)), -1) +
         static_cast<double>(side) * std::numbers::ln2;
}

// Row i is normal, with the covariance divided by weight i.
Array independent_processes(Of x, const Array& lower) {
  const Array whitened =
      solve_triangular(lower, matrix_transpose(x[0])) * expand_dims(sqrt(x[2]), -2);
  return sum(Normal().log_prob(whitened), {-2, -1}) +
         0.5 * x.values[0].size(1) * sum(log(x[2]), -1) -
         x.values[0].size(0) * sum(log(diagonal(lower)), -1);
}

}  // namespace

void add_other_densities(Library& table) {
  const auto add = [&](const char* name, const char* forms, Array (*apply)(Of)) {
    table.emplace(name, Builtin{forms, apply});
  };
  const auto add_mass = [&](const char* name, const char* forms, Array (*mass)(Each)) {
    table.emplace(name,
                  Builtin{forms, [name, forms, mass](Of x) {
                            const Law shapes{
                                name, std::string(forms, std::string_view(forms).find(" ->")), {}};
                            const std::vector<Array> given = shapes.aligned(x.values);
                            const Array terms = patch(given[0] >= 0, mass(given), -infinity);
                            return shapes.is_vectorised(x.values) ? sum(terms, -1) : terms;
                          }});
  };
  add_mass("hypergeometric_lpmf", "int, int, int, int -> real", [](Each y) {
    return log_ways(y[2], y[0]) + log_ways(y[3], y[1] - y[0]) - log_ways(y[2] + y[3], y[1]);
  });
  add_mass("beta_neg_binomial_lpmf", "ints, reals, reals, reals -> real", [](Each y) {
    return betaln(y[0] + y[1], y[2] + y[3]) - betaln(y[1], y[2]) +
           log_rising_factorial(y[3], y[0]) - lgamma(y[0] + 1.0);
  });
  add_mass("yule_simon_lpmf", "ints, reals -> real",
           [](Each y) { return log(y[1]) + betaln(y[0], y[1] + 1.0); });

  const char* density = "matrix, real, matrix -> real";
  add("wishart_cholesky_lpdf", density,
      [](Of x) { return of_factor(Wishart::scale_tril(x[1], x[2]), x[0]); });
  add("inv_wishart_cholesky_lpdf", density,
      [](Of x) { return of_factor(InverseWishart(x[1], squared(x[2])), x[0]); });
  add("wishart_cholesky_rng", "real, matrix -> matrix", [](Of x) {
    return cholesky(Wishart::scale_tril(x[0], x[1])
                        .expand(x.context.lane_shape())
                        .sample(x.context.fresh_key()));
  });
  add("inv_wishart_cholesky_rng", "real, matrix -> matrix", [](Of x) {
    return cholesky(InverseWishart(x[0], squared(x[1]))
                        .expand(x.context.lane_shape())
                        .sample(x.context.fresh_key()));
  });
  add("multi_gp_lpdf", "matrix, matrix, vector -> real",
      [](Of x) { return independent_processes(x, cholesky(x[1])); });
  add("multi_gp_cholesky_lpdf", "matrix, matrix, vector -> real",
      [](Of x) { return independent_processes(x, x[1]); });
}

}  // namespace tracery::detail::inline stan
