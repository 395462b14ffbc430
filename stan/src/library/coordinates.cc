#include "library/coordinates.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/origin.h"

namespace tracery::detail::inline stan {
namespace {

using Mapping = std::function<Array(const Array&)>;
using Resizing = std::function<Shape(const Shape&)>;

class Map final : public Bijector {
 public:
  struct Rules {
    const char* name;
    int rank;
    Mapping forward;
    Mapping inverse;
    Mapping log_det{};  // by default zero
    Resizing forward_shape = std::identity();
    Resizing inverse_shape = std::identity();
  };

  static Transform of(Rules rules) {
    return Transform({{std::make_shared<Map>(std::move(rules))}});
  }
  explicit Map(Rules rules) : rules_(std::move(rules)) {}

  std::string name() const override { return rules_.name; }
  int event_rank() const override { return rules_.rank; }
  Array forward(Parameters /*p*/, const Array& x) const override { return rules_.forward(x); }
  Array inverse(Parameters /*p*/, const Array& y) const override { return rules_.inverse(y); }
  Array log_det(Parameters /*p*/, const Array& x) const override {
    return rules_.log_det ? rules_.log_det(x) : zeros(x.shape().drop_last(rules_.rank));
  }
  Shape forward_shape(const Shape& x) const override { return rules_.forward_shape(x); }
  Shape inverse_shape(const Shape& y) const override { return rules_.inverse_shape(y); }
  Constraint codomain(Parameters /*p*/, const Constraint& domain) const override { return domain; }

 private:
  Rules rules_;
};

Resizing grown_by(int more) {
  return [more](const Shape& shape) {
    if (shape.back() + more < 0) fail("this type needs at least one entry");
    return shape.with(shape.rank() - 1, shape.back() + more);
  };
}

// Helmert's orthonormal basis of the vectors that sum to zero: its vector i has i equal entries,
// and then one that balances them.
Array to_zero_sum(const Array& x) {
  const Array counts = arange(1, x.shape().back() + 1);
  const Array weights = x * (1.0 / sqrt(counts * (counts + 1)));
  const Array none = zeros(x.shape().with(x.rank() - 1, 1));
  if (counts.size() == 0) return none;
  return concatenate({flip(cumsum(flip(weights, -1)), -1), none}, -1) -
         concatenate({none, weights * counts}, -1);
}

Array from_zero_sum(const Array& y) {
  const Array counts = arange(1, y.shape().back());
  return (slice(cumsum(y), {.stop = -1, .axis = -1}) -
          counts * slice(y, {.start = 1, .axis = -1})) /
         sqrt(counts * (counts + 1));
}

Transform onto_zero_sum() {
  return Map::of({"sum_to_zero", 1, to_zero_sum, from_zero_sum, {}, grown_by(1), grown_by(-1)});
}

Transform with_first_entry_last() {
  const auto rotated = [](std::int64_t cut) {
    return [cut](const Array& x) {
      return concatenate(
          {slice(x, {.start = cut, .axis = -1}), slice(x, {.stop = cut, .axis = -1})}, -1);
    };
  };
  return Map::of({"rotate", 1, rotated(1), rotated(-1)});
}

// The isometric log-ratio transform.
Transform onto_simplex() {
  const auto logs = [](const Array& x) { return log_softmax(to_zero_sum(x)); };
  return Map::of(
      {"simplex", 1, [=](const Array& x) { return exp(logs(x)); },
       [](const Array& y) { return from_zero_sum(log(y)); },
       [=](const Array& x) { return sum(logs(x), -1) + 0.5 * std::log(x.shape().back() + 1); },
       grown_by(1), grown_by(-1)});
}

// It is not one to one. The length of the coordinates gets a density, as if they were standard
// normal.
Transform onto_sphere() {
  return Map::of({"unit_vector", 1,
                  [](const Array& x) { return x / sqrt(sum(square(x), -1, true)); },
                  std::identity(), [](const Array& x) { return -0.5 * sum(square(x), -1); }});
}

Transform increasing_from_zero() {
  return Map::of({"positive_ordered", 1, [](const Array& x) { return cumsum(exp(x)); },
                  [](const Array& y) { return log(y - lag(y, 1, 0.0, -1)); },
                  [](const Array& x) { return sum(x, -1); }});
}

// Entry i of the result is entry sources[i].
Transform reordered(const std::vector<std::int64_t>& sources) {
  if (std::ranges::is_sorted(sources)) return {};
  const Array order = array(sources);
  return Map::of({"reorder", 1, [=](const Array& x) { return take(x, order, -1); },
                  [=](const Array& y) { return take(y, argsort(order), -1); }});
}

// Stan has each row's diagonal entry at the end of that row, and Tracery all of them after the
// others.
Transform with_diagonal_last(std::int64_t side) {
  std::vector<std::int64_t> sources;
  for (std::int64_t row = 0; row < side; ++row) {
    for (std::int64_t column = 0; column < row; ++column)
      sources.push_back(row * (row + 1) / 2 + column);
  }
  for (std::int64_t row = 0; row < side; ++row) sources.push_back(row * (row + 3) / 2);
  return reordered(sources);
}

// Stan takes the partial correlations of a correlation matrix by columns, and Tracery by rows.
Transform with_triangle_by_rows(std::int64_t side) {
  std::vector<std::int64_t> sources;
  for (std::int64_t row = 0; row < side; ++row) {
    for (std::int64_t column = 0; column < row; ++column) {
      sources.push_back(column * (2 * side - column - 1) / 2 + row - column - 1);
    }
  }
  return reordered(sources);
}

// A square factor, and then the free rows below it.
Transform onto_tall_factor(const Shape& shape) {
  const std::int64_t side = shape[1];
  Transform top = with_diagonal_last(side).then(transforms::lower_cholesky());
  if (shape[0] == side) return top;
  const std::int64_t triangle = side * (side + 1) / 2;
  const Shape rest{shape[0] - side, side};
  const auto head = [=](const Array& x) { return slice(x, {.stop = triangle, .axis = -1}); };
  const auto forward = [=](const Array& x) {
    return concatenate({top(head(x)), reshape(slice(x, {.start = triangle, .axis = -1}),
                                              x.shape().drop_last(1) + rest)},
                       -2);
  };
  const auto inverse = [=](const Array& y) {
    return concatenate({top.inverse(slice(y, {.stop = side, .axis = -2})),
                        reshape(slice(y, {.start = side, .axis = -2}),
                                y.shape().drop_last(2) + Shape{rest.elements()})},
                       -1);
  };
  return Map::of(
      {"cholesky_factor_cov", 1, forward, inverse,
       [=](const Array& x) { return top.log_det(head(x)); },
       [=](const Shape& x) { return x.drop_last(1) + shape; },
       [=](const Shape& y) { return y.drop_last(2) + Shape{triangle + rest.elements()}; }});
}

}  // namespace

Transform by_columns() {
  const auto swap = [](const Array& x) { return matrix_transpose(x); };
  const auto swapped = [](const Shape& x) {
    return x.drop_last(2) + Shape{x.back(), x.last(2)[0]};
  };
  return Map::of({"transpose", 2, swap, swap, {}, swapped, swapped});
}

std::optional<Transform> stan_transform(std::string_view type, const Shape& shape) {
  if (type == "simplex" || type == "row_stochastic_matrix") return onto_simplex();
  if (type == "column_stochastic_matrix")
    return by_columns().then(onto_simplex()).then(by_columns());
  if (type == "sum_to_zero_vector") return onto_zero_sum();
  if (type == "sum_to_zero_matrix") {
    const Transform along_rows = onto_zero_sum().then(with_first_entry_last());
    return along_rows.then(by_columns()).then(along_rows).then(by_columns());
  }
  if (type == "unit_vector") return onto_sphere();
  if (type == "positive_ordered") return increasing_from_zero();
  if (type == "cov_matrix")
    return with_diagonal_last(shape[0]).then(transforms::positive_definite());
  if (type == "corr_matrix") return with_triangle_by_rows(shape[0]).then(transforms::corr_matrix());
  if (type == "cholesky_factor_cov") return onto_tall_factor(shape);
  return std::nullopt;
}

}  // namespace tracery::detail::inline stan
