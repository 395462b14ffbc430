// Normal distributions of vectors and matrices, and Student's t.
#include <tracery/core/control_flow.h>
#include <tracery/distributions/bijections.h>
#include <tracery/distributions/multivariate.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "draws.h"
#include "families/fixed_event.h"
#include "families/large_shapes.h"
#include "families/scale_matrix.h"

namespace tracery {
namespace {

using constraints::positive;
using constraints::real_vector;
using detail::fail;
using detail::matrix_parameter;
using detail::MatrixForm;
using detail::ScaleMatrix;
using detail::short_of_infinity;
using detail::square_size;
using std::numbers::pi;

// Of `size` normals, from their squared distance and half the log determinant of their covariance.
Array joint_normal_log_prob(const Array& distance, const Array& half_log_det, std::int64_t size) {
  return -0.5 * distance - (half_log_det + 0.5 * static_cast<double>(size) * std::log(2 * pi));
}

// Parameter k must end in the axes `event`, as the parameter `other` has them.
Shape agreed(const Family& family, Family::Parameters p, std::size_t k, const Shape& event,
             std::size_t other) {
  if (p[k].shape().last(event.rank()) != event) {
    fail(family.name(), ": ", family.parameters()[k].name, " has shape ", p[k].shape(),
         ", but must end in ", event, " to fit ", family.parameters()[other].name, " of shape ",
         p[other].shape());
  }
  return event;
}

// One number stands for every entry. A matrix that lacks an axis is refused by Distribution.
Shape rows_of(const Array& matrix) { return matrix.shape().padded(2).last(2).first(1); }
Array spread(const Array& x, const Shape& event) {
  return x.rank() == 0 ? broadcast_to(x, event) : x;
}

Array correlated_normals(const ScaleMatrix& scale, const Array& key, const Shape& shape) {
  return squeeze(scale.colour(rng::normal(key, shape + Shape{1})), -1);
}

class MultivariateNormalFamily final : public Family {
 public:
  MultivariateNormalFamily(const char* matrix, MatrixForm form)
      : Family("MultivariateNormal", {{"loc", real_vector}, matrix_parameter(matrix, form)}),
        form_(form) {}

  Shape event_shape(Parameters p) const override {
    return agreed(*this, p, 0, {square_size(*this, p, 1)}, 1);
  }
  Constraint support(Parameters) const override { return real_vector; }
  Array log_prob(Parameters p, const Array& x) const override {
    const ScaleMatrix scale(p[1], form_);
    return scale.if_definite(
        joint_normal_log_prob(scale.mahalanobis(x - p[0]), scale.half_log_det(), x.shape().back()));
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return p[0] + correlated_normals({p[1], form_}, key, shape + event_shape(p));
  }
  Array mean(Parameters p) const override { return p[0]; }
  Array variance(Parameters p) const override { return ScaleMatrix(p[1], form_).variances(); }
  bool equals(const Family& other) const override {
    const auto* twin = dynamic_cast<const MultivariateNormalFamily*>(&other);
    return twin != nullptr && form_ == twin->form_;
  }

 private:
  MatrixForm form_;
};

struct LowRankFamily final : Family {
  LowRankFamily()
      : Family("LowRankMultivariateNormal",
               {{"loc", real_vector},
                {"cov_factor", constraints::independent(constraints::real, 2)},
                {"cov_diag", constraints::independent(positive, 1)}}) {}

  Shape event_shape(Parameters p) const override {
    return agreed(*this, p, 2, agreed(*this, p, 0, rows_of(p[1]), 1), 1);
  }
  Constraint support(Parameters) const override { return real_vector; }
  Array log_prob(Parameters p, const Array& x) const override {
    const std::int64_t size = x.shape().back();
    const std::int64_t rank = p[1].shape().back();
    if (size <= 2 * rank) {  // Woodbury's identity would save nothing, and it divides by cov_diag
      const ScaleMatrix scale(matmul(p[1], matrix_transpose(p[1])) + diag(p[2]), MatrixForm::plain);
      return scale.if_definite(
          joint_normal_log_prob(scale.mahalanobis(x - p[0]), scale.half_log_det(), size));
    }
    // The distance is that of the likeliest factors plus that of what they leave, which cannot
    // cancel.
    const Array weights = expand_dims(1.0 / p[2], -1);
    const Array projection = matrix_transpose(p[1] * weights);
    const ScaleMatrix capacitance(eye(rank) + matmul(projection, p[1]), MatrixForm::plain);
    const Array deviation = expand_dims(x - p[0], -1);
    const Array factors =
        cho_solve(capacitance.lower(), detail::left_multiply(projection, deviation));
    const Array left = deviation - detail::left_multiply(p[1], factors);
    return capacitance.if_definite(joint_normal_log_prob(
        sum(square(factors), {-2, -1}) + sum(square(left) * weights, {-2, -1}),
        capacitance.half_log_det() + 0.5 * sum(log(p[2]), -1), size));
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    const Array keys = rng::split(key);
    const Array factors = rng::normal(keys[0], shape + Shape{p[1].shape().back(), 1});
    return p[0] + squeeze(detail::left_multiply(p[1], factors), -1) +
           sqrt(p[2]) * rng::normal(keys[1], shape + event_shape(p));
  }
  Array mean(Parameters p) const override { return p[0]; }
  Array variance(Parameters p) const override { return sum(square(p[1]), -1) + p[2]; }
};

struct MultivariateStudentTFamily final : Family {
  MultivariateStudentTFamily()
      : Family(
            "MultivariateStudentT",
            {{"df", positive}, {"loc", real_vector}, {"scale_tril", constraints::lower_cholesky}}) {
  }

  Shape event_shape(Parameters p) const override {
    return agreed(*this, p, 1, {square_size(*this, p, 2)}, 2);
  }
  Constraint support(Parameters) const override { return real_vector; }
  Array log_prob(Parameters p, const Array& x) const override {
    const ScaleMatrix scale(p[2], MatrixForm::factor);
    const double half_size = 0.5 * static_cast<double>(x.shape().back());
    const Array df = short_of_infinity(p[0]);
    return (log_rising_factorial(0.5 * df, half_size) - half_size * log(pi * df) -
            scale.half_log_det()) -
           (0.5 * df + half_size) * log1p(scale.mahalanobis(x - p[1]) * (1.0 / df));
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    const Array keys = rng::split(key);
    const Array half_df = 0.5 * short_of_infinity(p[0]);
    const Array log_precision = detail::log_gamma_draw(keys[0], half_df, shape) - log(half_df);
    return p[1] +
           expand_dims(exp(-0.5 * log_precision), -1) *
               correlated_normals({p[2], MatrixForm::factor}, keys[1], shape + event_shape(p));
  }
  Array mean(Parameters p) const override { return where(expand_dims(p[0], -1) > 1.0, p[1], NAN); }
  Array variance(Parameters p) const override {
    const Array df = expand_dims(short_of_infinity(p[0]), -1);
    return where(df > 2.0, df / (df - 2.0) * sum(square(p[2]), -1), where(df > 1.0, INFINITY, NAN));
  }
};

struct MatrixNormalFamily final : Family {
  MatrixNormalFamily()
      : Family("MatrixNormal", {{"loc", constraints::independent(constraints::real, 2)},
                                {"scale_tril_row", constraints::lower_cholesky},
                                {"scale_tril_column", constraints::lower_cholesky}}) {}

  Shape event_shape(Parameters p) const override {
    const Shape event{square_size(*this, p, 1), square_size(*this, p, 2)};
    return agreed(*this, p, 0, event, p[0].shape().back() == event[1] ? 1 : 2);
  }
  Constraint support(Parameters) const override {
    return constraints::independent(constraints::real, 2);
  }
  Array log_prob(Parameters p, const Array& x) const override {
    const ScaleMatrix rows(p[1], MatrixForm::factor);
    const ScaleMatrix columns(p[2], MatrixForm::factor);
    const Shape event = event_shape(p);
    const Array standard = columns.whiten(matrix_transpose(rows.whiten(x - p[0])));
    return joint_normal_log_prob(sum(square(standard), {-2, -1}),
                                 event[1] * rows.half_log_det() + event[0] * columns.half_log_det(),
                                 event.elements());
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    const Array mixed = detail::left_multiply(p[1], rng::normal(key, shape + event_shape(p)));
    return p[0] + matrix_transpose(detail::left_multiply(p[2], matrix_transpose(mixed)));
  }
  Array mean(Parameters p) const override { return p[0]; }
  Array variance(Parameters p) const override {
    return outer(sum(square(p[1]), -1), sum(square(p[2]), -1));
  }
};

// `size` independent normals of one scale, from the sum of their squares.
Array spherical_log_prob(const Array& squares, const Array& scale, std::int64_t size) {
  return joint_normal_log_prob(squares * square(1.0 / scale), size * log(scale), size);
}

struct GaussianRandomWalkFamily final : detail::FixedEventFamily {
  explicit GaussianRandomWalkFamily(std::int64_t steps)
      : FixedEventFamily("GaussianRandomWalk", {{"scale", positive}}, {steps}) {
    if (steps < 1) fail(name(), ": num_steps is ", steps, ", but must be at least 1");
  }

  Constraint support(Parameters) const override { return real_vector; }
  Array log_prob(Parameters p, const Array& x) const override {
    if (!x.is_concrete() && x.rank() == 1 && p[0].rank() == 0) {
      // As a scan, which is a form that a sampler can recentre.
      const auto lag = [](const Array& before, const Array& now) { return std::pair{now, before}; };
      const Array steps = (x - scan(lag, Array(0.0), x).second) * (1.0 / p[0]);
      return joint_normal_log_prob(sum(square(steps)), event()[0] * log(p[0]), event()[0]);
    }
    const Array first = squeeze(slice(x, {.stop = 1, .axis = -1}), -1);
    return spherical_log_prob(square(first) + sum(square(diff(x)), -1), p[0], event()[0]);
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return expand_dims(p[0], -1) * cumsum(rng::normal(key, shape + event()));
  }
  Array mean(Parameters) const override { return 0.0; }
  Array variance(Parameters p) const override {
    return expand_dims(square(p[0]), -1) * arange(1, event()[0] + 1);
  }
};

struct ZeroSumNormalFamily final : detail::FixedEventFamily {
  explicit ZeroSumNormalFamily(const Shape& event)
      : FixedEventFamily("ZeroSumNormal", {{"scale", positive}}, event) {
    if (event.empty() || std::ranges::min(event) < 1) {
      fail(name(), ": event_shape is ", event,
           ", but must have at least one axis, and no empty one");
    }
  }

  Constraint support(Parameters) const override { return constraints::zero_sum(event().rank()); }
  Array log_prob(Parameters p, const Array& x) const override {
    return spherical_log_prob(sum(square(x), Axes::last(event().rank())), p[0],
                              free_shape().elements());
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return scale(p) * transforms::zero_sum(event().rank())(rng::normal(key, shape + free_shape()));
  }
  Array mean(Parameters) const override { return 0.0; }
  Array variance(Parameters p) const override {
    return square(scale(p)) * free_shape().elements() / event().elements();
  }

  Shape free_shape() const { return transforms::zero_sum(event().rank()).inverse_shape(event()); }
  Array scale(Parameters p) const {
    return reshape(p[0], p[0].shape() + Shape().padded(event().rank()));
  }
};

MultivariateNormal normal_with(const Array& loc, const Array& matrix, const char* name,
                               MatrixForm form) {
  return {std::make_shared<const MultivariateNormalFamily>(name, form),
          std::vector<Array>{spread(loc, rows_of(matrix)), matrix}};
}

}  // namespace

MultivariateNormal::MultivariateNormal(const Operand& loc, const Operand& covariance_matrix)
    : Distribution(normal_with(loc, covariance_matrix, "covariance_matrix", MatrixForm::plain)) {}
MultivariateNormal MultivariateNormal::precision(const Operand& loc,
                                                 const Operand& precision_matrix) {
  return normal_with(loc, precision_matrix, "precision_matrix", MatrixForm::inverse);
}
MultivariateNormal MultivariateNormal::scale_tril(const Operand& loc, const Operand& scale_tril) {
  return normal_with(loc, scale_tril, "scale_tril", MatrixForm::factor);
}

LowRankMultivariateNormal::LowRankMultivariateNormal(const Operand& loc, const Operand& cov_factor,
                                                     const Operand& cov_diag)
    : Distribution(family_of<LowRankFamily>(), {spread(loc, rows_of(cov_factor)), cov_factor,
                                                spread(cov_diag, rows_of(cov_factor))}) {}

MultivariateStudentT::MultivariateStudentT(const Operand& df, const Operand& loc,
                                           const Operand& scale_tril)
    : Distribution(family_of<MultivariateStudentTFamily>(),
                   {df, spread(loc, rows_of(scale_tril)), scale_tril}) {}

MatrixNormal::MatrixNormal(const Operand& loc, const Operand& scale_tril_row,
                           const Operand& scale_tril_column)
    : Distribution(family_of<MatrixNormalFamily>(),
                   {spread(loc, rows_of(scale_tril_row) + rows_of(scale_tril_column)),
                    scale_tril_row, scale_tril_column}) {}

GaussianRandomWalk::GaussianRandomWalk(const Operand& scale, std::int64_t num_steps)
    : Distribution(std::make_shared<const GaussianRandomWalkFamily>(num_steps), {scale}) {}

ZeroSumNormal::ZeroSumNormal(const Operand& scale, const Shape& event_shape)
    : Distribution(std::make_shared<const ZeroSumNormalFamily>(event_shape), {scale}) {}

}  // namespace tracery
