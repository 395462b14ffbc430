#include "svi/divergences.h"

#include <tracery/core/ops.h>
#include <tracery/distributions/distributions.h>

#include <algorithm>

namespace tracery::detail::inline infer {
namespace {

using Parameters = const std::vector<Array>&;

Array of_scales(const Array& q, const Array& p) { return (square(q / p) - 1) / 2 - log(q / p); }

Array of_normals(Parameters q, Parameters p) {
  return of_scales(q[1], p[1]) + square((q[0] - p[0]) / p[1]) / 2;
}

Array of_half_normals(Parameters q, Parameters p) { return of_scales(q[0], p[0]); }

Array of_gammas(Parameters q, Parameters p) {
  return (q[0] - p[0]) * digamma(q[0]) - lgamma(q[0]) + lgamma(p[0]) + p[0] * log(q[1] / p[1]) +
         q[0] * (p[1] / q[1] - 1);
}

Array of_exponentials(Parameters q, Parameters p) { return log(q[0] / p[0]) + p[0] / q[0] - 1; }

Array of_dirichlets(Parameters q, Parameters p) {
  const Array total = sum(q[0], -1, true);
  return sum(lgamma(p[0]) - lgamma(q[0]) + (q[0] - p[0]) * (digamma(q[0]) - digamma(total)), -1) +
         lgamma(squeeze(total, -1)) - lgamma(sum(p[0], -1));
}

Array of_betas(Parameters q, Parameters p) {
  const Array whole = digamma(q[0] + q[1]);
  return betaln(p[0], p[1]) - betaln(q[0], q[1]) + (q[0] - p[0]) * (digamma(q[0]) - whole) +
         (q[1] - p[1]) * (digamma(q[1]) - whole);
}

Array scale_tril_of(const Distribution& normal) {
  const std::string& form = normal.family()->parameters()[1].name;
  const Array& matrix = normal.parameters()[1];
  return form == "scale_tril" ? tril(matrix)
                              : cholesky(form == "precision_matrix" ? inv(matrix) : matrix);
}

Array of_multivariate_normals(const Distribution& q, const Distribution& p) {
  const Array own = scale_tril_of(q);
  const Array prior = scale_tril_of(p);
  const Array offset = expand_dims(q.parameters()[0] - p.parameters()[0], -1);
  return (sum(square(solve_triangular(prior, own)), {-2, -1}) +
          sum(square(solve_triangular(prior, offset)), {-2, -1}) - own.shape().back()) /
             2 +
         sum(log(diagonal(prior)) - log(diagonal(own)), -1);
}

// Whether it is of the example's family, perhaps with batch axes taken into the event. Wrappers
// may keep a family's name, so that does not tell.
bool is_like(const Distribution& distribution, const Distribution& example) {
  const Shape& event = distribution.event_shape();
  const int joined = event.rank() - example.event_shape().rank();
  if (joined < 0) return false;
  const Distribution twin =
      joined == 0 ? example : example.expand(event.first(joined)).to_event(joined);
  return distribution.family()->equals(*twin.family());
}

bool is_multivariate_normal(const Distribution& distribution) {
  const std::array<Distribution, 3> forms{MultivariateNormal(0, eye(1)),
                                          MultivariateNormal::precision(0, eye(1)),
                                          MultivariateNormal::scale_tril(0, eye(1))};
  return std::ranges::any_of(forms, [&](const Distribution& form) {
    return distribution.family()->equals(*form.family());
  });
}

}  // namespace

Array kl_divergence(const Distribution& q, const Distribution& p) {
  if (q.batch_shape() != p.batch_shape() || q.event_shape() != p.event_shape()) return {};
  if (is_multivariate_normal(q) && is_multivariate_normal(p)) {
    return broadcast_to(of_multivariate_normals(q, p), q.batch_shape());
  }
  const std::array<std::pair<Distribution, Array (*)(Parameters, Parameters)>, 8> known{{
      {Normal(), of_normals},
      {LogNormal(), of_normals},
      {HalfNormal(), of_half_normals},
      {Gamma(1), of_gammas},
      {InverseGamma(1), of_gammas},
      {Exponential(), of_exponentials},
      {Beta(1, 1), of_betas},
      {Dirichlet(ones({2})), of_dirichlets},
  }};
  for (const auto& [example, divergence] : known) {
    if (!is_like(q, example) || !is_like(p, example)) continue;
    const Shape members = q.shape().drop_last(example.event_shape().rank());
    return sum(broadcast_to(divergence(q.parameters(), p.parameters()), members),
               Axes::last(members.rank() - q.batch_shape().rank()));
  }
  return {};
}

}  // namespace tracery::detail::inline infer
