// Bijectors of whole vectors, onto vectors and matrices.
#include <tracery/core/ops.h>
#include <tracery/distributions/bijections.h>

#include <cmath>
#include <numbers>

#include "bijectors.h"
#include "core/origin.h"

namespace tracery {
namespace {

// Those of the domain's event axes that a bijector of `rank` axes leaves alone stay independent.
Constraint over_events(const Constraint& set, const Constraint& domain, int rank = 1) {
  return constraints::independent(set, std::max(domain.event_rank() - rank, 0));
}

// Entry i of the last axis is the sum of the entries from i on.
Array tail_sums(const Array& x) { return flip(cumsum(flip(x, -1)), -1); }

// Entry i takes the share sigmoid(x_i - log(K - 1 - i)) of what remains, so that zeros give equal
// entries. It works in logarithms, which keeps tiny entries accurate.
class StickBreaking final : public Bijector {
  std::string name() const override { return "stick_breaking"; }
  int event_rank() const override { return 1; }
  Shape forward_shape(const Shape& x) const override { return x.with(x.rank() - 1, x.back() + 1); }
  Shape inverse_shape(const Shape& y) const override {
    if (y.empty() || y.back() == 0)
      detail::fail("a simplex needs at least one entry, but the shape is ", y);
    return y.with(y.rank() - 1, y.back() - 1);
  }
  Constraint codomain(Parameters, const Constraint& domain) const override {
    return over_events(constraints::simplex, domain);
  }

  Array forward(Parameters, const Array& x) const override { return exp(log_entries(x)); }
  Array inverse(Parameters, const Array& y) const override {
    const Array later = tail_sums(slice(y, {.start = 1, .axis = -1}));
    return log(slice(y, {.stop = -1, .axis = -1}) / later) + offsets(later);
  }
  Array log_det(Parameters, const Array& x) const override { return sum(log_entries(x), -1); }

 public:
  static Array offsets(const Array& x) { return log(arange(x.shape().back(), 0, -1)); }
  static Array log_entries(const Array& x) {
    const Array logits = x - offsets(x);
    const Array nothing = zeros(x.shape().with(x.rank() - 1, 1));
    return concatenate({log_sigmoid(logits), nothing}, -1) +
           concatenate({nothing, cumsum(log_sigmoid(-logits))}, -1);
  }
};

// The first entry, then the logarithms of the gaps.
class Ordered final : public Bijector {
  std::string name() const override { return "ordered"; }
  int event_rank() const override { return 1; }
  Shape forward_shape(const Shape& x) const override {
    if (x.empty() || x.back() == 0) {
      detail::fail("an ordered vector needs at least one entry, but the shape is ", x);
    }
    return x;
  }
  Shape inverse_shape(const Shape& y) const override { return forward_shape(y); }
  Constraint codomain(Parameters, const Constraint& domain) const override {
    return over_events(constraints::ordered_vector, domain);
  }

  Array forward(Parameters, const Array& x) const override {
    return cumsum(concatenate({first(x), exp(others(x))}, -1));
  }
  Array inverse(Parameters, const Array& y) const override {
    return concatenate({first(y), log(diff(y))}, -1);
  }
  Array log_det(Parameters, const Array& x) const override { return sum(others(x), -1); }

  static Array first(const Array& x) { return slice(x, {.stop = 1, .axis = -1}); }
  static Array others(const Array& x) { return slice(x, {.start = 1, .axis = -1}); }
};

// A reflection along each axis. It keeps lengths, so no entry is singled out.
class ZeroSum final : public Bijector {
 public:
  explicit ZeroSum(int axes) : set_(constraints::zero_sum(axes)) {}

 private:
  std::string name() const override { return detail::text("zero_sum", event_rank()); }
  int event_rank() const override { return set_.zero_sum_axes(); }
  Shape forward_shape(const Shape& x) const override { return grown(x, 1); }
  Shape inverse_shape(const Shape& y) const override {
    if (y.rank() < event_rank() || y.last(event_rank()).elements() == 0) {
      detail::fail("the shape ", y, " is too small for ", to_string(set_));
    }
    return grown(y, -1);
  }
  Constraint codomain(Parameters, const Constraint& domain) const override {
    return over_events(set_, domain, event_rank());
  }

  Array forward(Parameters, const Array& x) const override {
    Array y = x;
    for (int axis = -event_rank(); axis < 0; ++axis) {
      const auto n = static_cast<double>(y.shape()[y.rank() + axis] + 1);
      const Array total = sum(y, axis, true);
      y = concatenate({y - total * (1 / (n + std::sqrt(n))), total * (-1 / std::sqrt(n))}, axis);
    }
    return y;
  }
  Array inverse(Parameters, const Array& y) const override {
    Array x = y;
    for (int axis = -event_rank(); axis < 0; ++axis) {
      const auto n = static_cast<double>(x.shape()[x.rank() + axis]);
      x = slice(x, {.stop = -1, .axis = axis}) -
          slice(x, {.start = -1, .axis = axis}) / (std::sqrt(n) + 1);
    }
    return x;
  }
  Array log_det(Parameters, const Array& x) const override {
    return zeros(x.shape().drop_last(event_rank()));
  }

  Shape grown(Shape shape, int by) const {
    for (int axis = shape.rank() - event_rank(); axis < shape.rank(); ++axis) shape[axis] += by;
    return shape;
  }

  Constraint set_;
};

// The entries below the diagonal of a square matrix, taken by rows.
class StrictTriangle {
 public:
  explicit StrictTriangle(std::int64_t n) : n_(n) {
    std::vector<std::int64_t> positions;
    for (std::int64_t row = 0; row < n; ++row) {
      for (std::int64_t column = 0; column < row; ++column) positions.push_back(row * n + column);
    }
    positions_ = array(positions);
  }

  std::int64_t size() const { return positions_.size(); }
  Array rows() const { return floor_divide(positions_, n_); }
  Array columns() const { return positions_ % n_; }

  Array entries_of(const Array& matrix) const {
    return take(reshape(matrix, matrix.shape().drop_last(2) + Shape{n_ * n_}), positions_, -1);
  }
  // The matrix that is zero elsewhere.
  Array filled(const Array& entries) const {
    const Array sources = scatter_add(zeros({n_ * n_}, DType::i64), positions_, arange(size()) + 1);
    const Array nothing = zeros(entries.shape().with(entries.rank() - 1, 1));
    return take(concatenate({nothing, entries}, -1), reshape(sources, {n_, n_}), -1);
  }

 private:
  std::int64_t n_;
  Array positions_;
};

// From a vector onto a Cholesky factor or, if `squared`, onto its product with its transpose.
class OntoMatrices : public Bijector {
 public:
  OntoMatrices(std::string name, Constraint set, bool free_diagonal, bool squared)
      : name_(std::move(name)),
        set_(std::move(set)),
        free_diagonal_(free_diagonal),
        squared_(squared) {}

 protected:
  bool squared() const { return squared_; }
  std::int64_t rows_for(const Shape& x) const {
    const auto side = static_cast<std::int64_t>(std::sqrt(2 * static_cast<double>(x.back())));
    if (side * (side + 1) / 2 != x.back()) {
      detail::fail(name_, ": ", x.back(), " entries do not fill a triangle");
    }
    return free_diagonal_ ? side : side + 1;
  }

 private:
  virtual Array factor(const Array& x) const = 0;
  virtual Array coordinates(const Array& lower) const = 0;

  std::string name() const final { return name_; }
  int event_rank() const final { return 1; }
  Shape forward_shape(const Shape& x) const final {
    return x.drop_last(1) + Shape{rows_for(x), rows_for(x)};
  }
  Shape inverse_shape(const Shape& y) const final {
    if (y.rank() < 2 || y.last(2)[0] != y.back() || y.back() == 0) {
      detail::fail(name_, ": needs a square matrix of at least one row, but the shape is ", y);
    }
    return y.drop_last(2) + Shape{y.back() * (y.back() + (free_diagonal_ ? 1 : -1)) / 2};
  }
  Constraint codomain(Parameters, const Constraint& domain) const final {
    return over_events(set_, domain);
  }

  Array forward(Parameters, const Array& x) const final {
    Array lower = factor(x);
    if (!squared_) return lower;
    const Array product = matmul(lower, matrix_transpose(lower));
    return free_diagonal_ ? product : where(eye(product.shape().back()), 1.0, product);
  }
  Array inverse(Parameters, const Array& y) const final {
    return coordinates(squared_ ? cholesky(y) : y);
  }

  std::string name_;
  Constraint set_;
  bool free_diagonal_;
  bool squared_;
};

class Covariance final : public OntoMatrices {
 public:
  Covariance(std::string name, const Constraint& set, bool squared)
      : OntoMatrices(std::move(name), set, /*free_diagonal=*/true, squared) {}

 private:
  Array factor(const Array& x) const override {
    const StrictTriangle below(rows_for(x.shape()));
    return below.filled(slice(x, {.stop = below.size(), .axis = -1})) + diag(exp(log_diagonal(x)));
  }
  Array coordinates(const Array& lower) const override {
    return concatenate(
        {StrictTriangle(lower.shape().back()).entries_of(lower), log(diagonal(lower))}, -1);
  }
  Array log_det(Parameters, const Array& x) const override {
    if (!squared()) return sum(log_diagonal(x), -1);
    const std::int64_t n = rows_for(x.shape());
    return sum(arange(n + 1, 1, -1) * log_diagonal(x), -1) +
           static_cast<double>(n) * std::numbers::ln2;
  }

  Array log_diagonal(const Array& x) const {
    return slice(x, {.start = x.shape().back() - rows_for(x.shape()), .axis = -1});
  }
};

// Each entry takes the share tanh(x) of the length left to its row, and leaves sech(x) of it.
// Products of those do not cancel, as 1 - sum of squares would.
class Correlation final : public OntoMatrices {
 public:
  Correlation(std::string name, const Constraint& set, bool squared)
      : OntoMatrices(std::move(name), set, /*free_diagonal=*/false, squared) {}

  Array log_diagonal(const Array& x) const {
    return sum(StrictTriangle(rows_for(x.shape())).filled(log_sech(x)), -1);
  }

 private:
  Array factor(const Array& x) const override {
    const std::int64_t n = rows_for(x.shape());
    const StrictTriangle below(n);
    const Array shrinking = below.filled(log_sech(x));
    return (below.filled(tanh(x)) + eye(n)) * exp(cumsum(shrinking) - shrinking);
  }
  Array coordinates(const Array& lower) const override {
    const StrictTriangle below(lower.shape().back());
    return atanh(below.entries_of(lower) / sqrt(below.entries_of(tail_sums(square(lower)))));
  }
  Array log_det(Parameters, const Array& x) const override {
    const std::int64_t n = rows_for(x.shape());
    const StrictTriangle below(n);
    const Array powers = (squared() ? Array(n) : below.rows() + 1) - below.columns();
    return sum(powers * log_sech(x), -1);
  }

  static Array log_sech(const Array& x) { return std::numbers::ln2 - logaddexp(x, -x); }
};

template <class B, class... Arguments>
Transform of_vectors(const Arguments&... arguments) {
  return Transform({{std::make_shared<const B>(arguments...)}});
}

}  // namespace

Array detail::log_simplex(const Array& x) { return StickBreaking::log_entries(x); }
Array detail::log_correlation_diagonal(const Array& x) {
  return Correlation("corr_cholesky", constraints::corr_cholesky, /*squared=*/false)
      .log_diagonal(x);
}

Transform transforms::stick_breaking() { return of_vectors<StickBreaking>(); }
Transform transforms::ordered() { return of_vectors<Ordered>(); }
Transform transforms::positive_ordered() { return ordered().then(exp()); }
Transform transforms::zero_sum(int axes) { return of_vectors<ZeroSum>(axes); }

Transform transforms::lower_cholesky() {
  return of_vectors<Covariance>("lower_cholesky", constraints::lower_cholesky, /*squared=*/false);
}
Transform transforms::positive_definite() {
  return of_vectors<Covariance>("positive_definite", constraints::positive_definite,
                                /*squared=*/true);
}
Transform transforms::corr_cholesky() {
  return of_vectors<Correlation>("corr_cholesky", constraints::corr_cholesky, /*squared=*/false);
}
Transform transforms::corr_matrix() {
  return of_vectors<Correlation>("corr_matrix", constraints::corr_matrix, /*squared=*/true);
}

}  // namespace tracery
