// Distributions of proportions, and of correlation and covariance matrices.
#include <tracery/distributions/bijections.h>
#include <tracery/distributions/multivariate.h>

#include <cmath>
#include <numbers>

#include "bijectors.h"
#include "draws.h"
#include "families/fixed_event.h"
#include "families/large_shapes.h"
#include "families/scale_matrix.h"

namespace tracery {
namespace {

using constraints::positive;
using detail::gamma_log_prob;
using detail::known_small;
using detail::large_shape;
using detail::log_gamma_draw;
using detail::MatrixForm;
using detail::PriorFamily;
using detail::ScaleMatrix;
using detail::Unrounded;
using std::numbers::pi;
using Kind = Constraint::Kind;

struct DirichletFamily final : PriorFamily {
  DirichletFamily()
      : PriorFamily("Dirichlet", {{"concentration", constraints::independent(positive, 1)}}) {}
  Shape event_shape(Parameters p) const override {
    if (p[0].shape().back() == 0) detail::fail("Dirichlet: concentration has no entries");
    return p[0].shape().last(1);
  }
  Constraint support(Parameters) const override { return constraints::simplex; }
  Array log_prob(Parameters p, const Array& x) const override { return density(p, x, log(x)); }
  Array log_prior(Parameters p, const Unrounded& x) const override {
    return density(p, x.value,
                   x.kind == Kind::simplex ? detail::log_simplex(x.point) : log(x.value));
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    const Array weights = log_gamma_draw(key, p[0], shape + event_shape(p));
    return exp(weights - logsumexp(weights, -1, true));
  }
  // The shares that are broken off the stick are independent beta variables.
  Array sample_point(Parameters p, const Array& key, const Shape& shape) const override {
    const std::int64_t breaks = p[0].shape().back() - 1;
    const Array own = slice(p[0], {.stop = breaks, .axis = -1});
    const Array later = flip(cumsum(flip(slice(p[0], {.start = 1, .axis = -1}), -1)), -1);
    const Array keys = rng::split(key);
    return log_gamma_draw(keys[0], own, shape + Shape{breaks}) -
           log_gamma_draw(keys[1], later, shape + Shape{breaks}) + log(arange(breaks, 0, -1));
  }
  Array mean(Parameters p) const override { return p[0] / sum(p[0], -1, true); }
  Array variance(Parameters p) const override {
    return mean(p) * (1.0 - mean(p)) / (sum(p[0], -1, true) + 1.0);
  }

 private:
  static Array density(Parameters p, const Array& x, const Array& log_x) {
    const Array total = sum(p[0], -1);
    Array plain =
        sum(guarded_multiply(p[0] - 1.0, log_x), -1) + (lgamma(total) - sum(lgamma(p[0]), -1));
    if (known_small(total)) return plain;
    // The entries are gamma variables of any one rate, given that their sum is 1.
    const Array rate = stop_gradient(total);
    const Array conditioned = sum(gamma_log_prob(p[0], expand_dims(rate, -1), x, log_x), -1) -
                              gamma_log_prob(total, rate, 1.0, 0.0);
    return where(total >= large_shape, conditioned, plain);
  }
};

// Lewandowski, Kurowicka and Joe (2009). The partial correlations that make up the Cholesky factor
// are independent, and each is a symmetric beta on (-1, 1).
class LkjBase : public detail::FixedEventFamily {
 public:
  LkjBase(std::string family, std::int64_t dimension)
      : FixedEventFamily(std::move(family), {{"concentration", positive}}, {dimension, dimension}) {
    if (dimension < 1)
      detail::fail(name(), ": dimension is ", dimension, ", but must be at least 1");
  }

  Array sample(Parameters p, const Array& key, const Shape& shape) const final {
    std::vector<std::int64_t> columns;  // of the entries below the diagonal
    for (std::int64_t row = 0; row < size(); ++row) {
      for (std::int64_t column = 0; column < row; ++column) columns.push_back(column);
    }
    const Array logs = log_gamma_draw(key, take(beta_shapes(p), array(columns), -1),
                                      Shape{2} + shape + Shape{columns.size()});
    return biject_to(support(p))(0.5 * (logs[0] - logs[1]));
  }

 protected:
  std::int64_t size() const { return event()[0]; }
  // One for each column but the last.
  Array beta_shapes(Parameters p) const {
    return expand_dims(p[0], -1) + 0.5 * (size() - 1 - arange(1, size()));
  }
  Array log_normaliser(Parameters p) const {
    const Array halves = 0.5 * arange(1, size());
    return sum(halves * std::log(pi) - log_rising_factorial(beta_shapes(p), halves), -1);
  }
};

struct LkjFamily final : LkjBase {
  explicit LkjFamily(std::int64_t dimension) : LkjBase("LKJ", dimension) {}

  Constraint support(Parameters) const override { return constraints::corr_matrix; }
  Array log_prob(Parameters p, const Array& x) const override {
    const ScaleMatrix value(x, MatrixForm::plain);
    return value.if_definite(density(p, value.half_log_det()));
  }
  Array log_prior(Parameters p, const Unrounded& x) const override {
    if (x.kind != Kind::corr_matrix) return log_prob(p, x.value);
    return density(p, sum(detail::log_correlation_diagonal(x.point), -1));
  }
  Array density(Parameters p, const Array& half_log_det) const {
    return 2.0 * (p[0] - 1.0) * half_log_det - log_normaliser(p);
  }
  Array mean(Parameters) const override { return eye(size()); }
  Array variance(Parameters p) const override {
    return (1.0 - eye(size())) / reshape(2.0 * p[0] + (size() - 1), p[0].shape() + Shape{1, 1});
  }
};

struct LkjCholeskyFamily final : LkjBase {
  explicit LkjCholeskyFamily(std::int64_t dimension) : LkjBase("LKJCholesky", dimension) {}

  Constraint support(Parameters) const override { return constraints::corr_cholesky; }
  Array log_prob(Parameters p, const Array& x) const override {
    return density(p, log(diagonal(x)));
  }
  Array log_prior(Parameters p, const Unrounded& x) const override {
    if (x.kind != Kind::corr_cholesky) return log_prob(p, x.value);
    return density(p, detail::log_correlation_diagonal(x.point));
  }
  Array density(Parameters p, const Array& log_diagonal) const {
    const Array logs = slice(log_diagonal, {.start = 1, .axis = -1});
    return sum((2.0 * beta_shapes(p) - 2.0) * logs, -1) - log_normaliser(p);
  }
  // Each partial correlation z leaves the share sqrt(1 - z^2) of its row's length to later columns.
  Array mean(Parameters p) const override {
    const Array b = beta_shapes(p);
    return diag(products_before(2.0 * log_rising_factorial(b, 0.5) - log(b)));
  }
  Array variance(Parameters p) const override {
    const Array taken = 1.0 / (2.0 * beta_shapes(p) + 1.0);
    const Array left = products_before(log1p(-taken));
    const Array below = left * concatenate({taken, zeros(p[0].shape() + Shape{1})}, -1);
    return expand_dims(below, -2) * tril(ones(event()), -1) + diag(left) - square(mean(p));
  }

  static Array products_before(const Array& logs) {
    return exp(concatenate({zeros(logs.shape().with(logs.rank() - 1, 1)), cumsum(logs)}, -1));
  }
};

class WishartFamily final : public PriorFamily {
 public:
  WishartFamily(const char* matrix, MatrixForm form)
      : PriorFamily("Wishart",
                    {{"concentration", positive}, detail::matrix_parameter(matrix, form)}),
        form_(form) {}

  Shape event_shape(Parameters p) const override { return {size(p), size(p)}; }
  std::vector<Requirement> requirements(Parameters p) const override {
    return {{p[0] > size(p) - 1, detail::text("concentration must exceed ", size(p) - 1,
                                              ", which is one less than the number of rows")}};
  }
  Constraint support(Parameters) const override { return constraints::positive_definite; }
  Array log_prob(Parameters p, const Array& x) const override {
    const ScaleMatrix value(x, MatrixForm::plain);
    return value.if_definite(density(p, value.lower(), value.half_log_det()));
  }
  Array log_prior(Parameters p, const Unrounded& x) const override {
    if (x.kind != Kind::positive_definite) return log_prob(p, x.value);
    const Array log_diagonal = slice(x.point, {.start = -size(p), .axis = -1});
    return density(p, transforms::lower_cholesky()(x.point), sum(log_diagonal, -1));
  }
  // Bartlett's decomposition.
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    const Array keys = rng::split(key);
    const Array log_gammas = log_gamma_draw(keys[0], gamma_shapes(p), shape + Shape{size(p)});
    const Array standard = diag(std::numbers::sqrt2 * exp(0.5 * log_gammas)) +
                           tril(rng::normal(keys[1], shape + event_shape(p)), -1);
    const Array root = ScaleMatrix(p[1], form_).colour(standard);
    return matmul(root, matrix_transpose(root));
  }
  Array mean(Parameters p) const override {
    return times_concentration(p, ScaleMatrix(p[1], form_).matrix());
  }
  Array variance(Parameters p) const override {
    const Array scale = ScaleMatrix(p[1], form_).matrix();
    return times_concentration(p, square(scale) + outer(diagonal(scale), diagonal(scale)));
  }
  bool equals(const Family& other) const override {
    const auto* twin = dynamic_cast<const WishartFamily*>(&other);
    return twin != nullptr && form_ == twin->form_;
  }

 private:
  std::int64_t size(Parameters p) const { return detail::square_size(*this, p, 1); }
  Array gamma_shapes(Parameters p) const { return 0.5 * (expand_dims(p[0], -1) - arange(size(p))); }
  // `lower` is the Cholesky factor of the value.
  Array density(Parameters p, const Array& lower, const Array& half_log_det) const {
    const ScaleMatrix scale(p[1], form_);
    const Array standard = scale.whiten(lower);
    const auto n = static_cast<double>(size(p));
    const Array log_normaliser = p[0] * (scale.half_log_det() + 0.5 * n * std::numbers::ln2) +
                                 sum(lgamma(gamma_shapes(p)), -1) +
                                 0.25 * n * (n - 1) * std::log(pi);
    const Array plain =
        (p[0] - (n + 1)) * half_log_det - 0.5 * sum(square(standard), {-2, -1}) - log_normaliser;
    if (known_small(p[0])) return scale.if_definite(plain);
    // In Bartlett's decomposition, only gamma densities on the diagonal have large shapes.
    const Array factor = form_ == MatrixForm::inverse
                             ? cholesky(matmul(standard, matrix_transpose(standard)))
                             : standard;
    const Array squares = square(diagonal(factor));
    const Array by_parts = sum(gamma_log_prob(gamma_shapes(p), 0.5, squares, log(squares)) +
                                   0.5 * (arange(size(p)) - (n - 1)) * log(squares),
                               -1) -
                           0.5 * sum(square(tril(factor, -1)), {-2, -1}) -
                           (0.25 * n * (n - 1) * std::log(2 * pi) + (n + 1) * scale.half_log_det());
    return scale.if_definite(where(p[0] >= large_shape, by_parts, plain));
  }
  static Array times_concentration(Parameters p, const Array& matrix) {
    return reshape(p[0], p[0].shape() + Shape{1, 1}) * matrix;
  }

  MatrixForm form_;
};

Wishart wishart_with(const Array& concentration, const Array& matrix, const char* name,
                     MatrixForm form) {
  return {std::make_shared<const WishartFamily>(name, form),
          std::vector<Array>{concentration, matrix}};
}

}  // namespace

Dirichlet::Dirichlet(const Operand& concentration)
    : Distribution(family_of<DirichletFamily>(), {concentration}) {}

LKJ::LKJ(std::int64_t dimension, const Operand& concentration)
    : Distribution(std::make_shared<const LkjFamily>(dimension), {concentration}) {}
LKJCholesky::LKJCholesky(std::int64_t dimension, const Operand& concentration)
    : Distribution(std::make_shared<const LkjCholeskyFamily>(dimension), {concentration}) {}

Wishart::Wishart(const Operand& concentration, const Operand& scale_matrix)
    : Distribution(wishart_with(concentration, scale_matrix, "scale_matrix", MatrixForm::plain)) {}
Wishart Wishart::rate(const Operand& concentration, const Operand& rate_matrix) {
  return wishart_with(concentration, rate_matrix, "rate_matrix", MatrixForm::inverse);
}
Wishart Wishart::scale_tril(const Operand& concentration, const Operand& scale_tril) {
  return wishart_with(concentration, scale_tril, "scale_tril", MatrixForm::factor);
}

}  // namespace tracery
