#include <tracery/distributions/multivariate.h>

#include <cmath>
#include <numbers>

#include "families/scale_matrix.h"
#include "prior.h"

namespace tracery {
namespace {

class InverseWishartFamily final : public detail::PriorFamily {
 public:
  InverseWishartFamily()
      : PriorFamily("InverseWishart",
                    {{"concentration", constraints::positive},
                     detail::matrix_parameter("scale_matrix", detail::MatrixForm::plain)}) {}

  Shape event_shape(Parameters p) const override { return {size(p), size(p)}; }
  std::vector<Requirement> requirements(Parameters p) const override {
    return Wishart(p[0], p[1]).family()->requirements(p);
  }
  Constraint support(Parameters) const override { return constraints::positive_definite; }
  Array log_prob(Parameters p, const Array& x) const override {
    const detail::ScaleMatrix value(x, detail::MatrixForm::plain);
    return value.if_definite(density(p, value.lower(), value.half_log_det()));
  }
  Array log_prior(Parameters p, const detail::Unrounded& x) const override {
    if (x.kind != Constraint::Kind::positive_definite) return log_prob(p, x.value);
    const Array log_diagonal = slice(x.point, {.start = -size(p), .axis = -1});
    return density(p, transforms::lower_cholesky()(x.point), sum(log_diagonal, -1));
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    const Array standard = Wishart::scale_tril(p[0], 1.0 * eye(size(p))).expand(shape).sample(key);
    const Array root = solve_triangular(cholesky(standard), matrix_transpose(cholesky(p[1])));
    return matmul(matrix_transpose(root), root);
  }
  Array mean(Parameters p) const override {
    const Array spare = spare_degrees(p);
    return where(spare > 1.0, p[1] / (spare - 1.0), NAN);
  }
  Array variance(Parameters p) const override {
    const Array spare = spare_degrees(p);
    const Array sums =
        (spare + 1.0) * square(p[1]) + (spare - 1.0) * outer(diagonal(p[1]), diagonal(p[1]));
    return where(spare > 3.0, sums / (spare * square(spare - 1.0) * (spare - 3.0)),
                 where(spare > 1.0, detail::unbounded, NAN));
  }

 private:
  std::int64_t size(Parameters p) const { return detail::square_size(*this, p, 1); }
  Array spare_degrees(Parameters p) const {
    return reshape(p[0], p[0].shape() + Shape{1, 1}) - size(p);
  }
  // `lower` is the Cholesky factor of the value.
  Array density(Parameters p, const Array& lower, const Array& half_log_det) const {
    const detail::ScaleMatrix scale(p[1], detail::MatrixForm::plain);
    const auto n = static_cast<double>(size(p));
    const Array log_gammas = sum(lgamma(0.5 * (expand_dims(p[0], -1) - arange(size(p)))), -1) +
                             0.25 * n * (n - 1) * std::log(std::numbers::pi);
    return scale.if_definite(p[0] * (scale.half_log_det() - 0.5 * n * std::numbers::ln2) -
                             (p[0] + n + 1) * half_log_det -
                             0.5 * sum(square(solve_triangular(lower, scale.lower())), {-2, -1}) -
                             log_gammas);
  }
};

}  // namespace

InverseWishart::InverseWishart(const Operand& concentration, const Operand& scale_matrix)
    : Distribution(family_of<InverseWishartFamily>(), {concentration, scale_matrix}) {}

}  // namespace tracery
