#include "ops/eigh_derivatives.h"

#include <tracery/core/ops.h>

#include "core/control.h"
#include "core/staging.h"
#include "transforms/reverse.h"

namespace tracery::detail::inline core {
namespace {

// A difference below this share of its terms has lost half of its digits.
constexpr double half_precision = 1e-8;
// Rounding moves every eigenvalue by a share of the largest one, and this leaves it some room.
constexpr double resolution = 1e-12;
// Beyond this share of the largest eigenvalue, dividing by a gap is safe.
constexpr double widest_narrow_gap = 1e-6;

Array pack(const Array& values, const Array& vectors) {
  return concatenate({expand_dims(values, -2), vectors}, -2);
}

// Entry (i, j) is x[j] - x[i].
Array differences(const Array& x) { return expand_dims(x, -2) - expand_dims(x, -1); }
Array pair_sums(const Array& x) { return expand_dims(x, -2) + expand_dims(x, -1); }
Array off_diagonal(const Array& values) { return eye(values.shape().back()) == 0; }
Array largest(const Array& values) { return max(abs(values), -1, true); }

// Half of the gap up to which two eigenvalues count as one.
Array tolerances(const Array& values) {
  return half_precision * abs(values) + resolution * largest(values);
}

// For each eigenvalue, the number of the run of equal ones that it is in.
Array clusters(const Array& values) {
  const Array before = concatenate(
      {slice(values, {.stop = 1, .axis = -1}), slice(values, {.stop = -1, .axis = -1})}, -1);
  return cumsum(values - before > 2.0 * tolerances(values));
}

Array in_basis(const Array& vectors, const Array& matrix) {
  return matmul(matrix_transpose(vectors), matmul(matrix, vectors));
}

// What the cotangent of the eigenvectors gives to a rotation of each pair of them.
Array torques(const Array& vectors, const Array& of_vectors) {
  const Array products = matmul(matrix_transpose(vectors), of_vectors);
  return 0.5 * (products - matrix_transpose(products));
}

bool is_of_eigenvalues_alone(const Array& cotangent) {
  const std::optional<Producer> sum = producer_of(cotangent);
  return sum && sum->op == Op::add_slice && literal_value(sum->operands[0]) == 0 &&
         sum->attributes == attr::Window{.axis = cotangent.rank() - 2, .step = 1, .count = 1};
}

// The torques over the gaps. For a smooth function of the matrix both vanish together, and
// l'Hopital's rule gives their ratio from how they grow as the eigenvalues are pulled apart.
Array torques_over_gaps(const Eigh& at, const Array& of_vectors, const Adjoints& adjoints) {
  const Array& values = at.eigenvalues;
  const Array apart = off_diagonal(values);
  const Array gaps = where(apart, differences(values), 1.0);
  const Array torque = torques(at.eigenvectors, of_vectors);
  const Array ratios = guarded_multiply(torque, 1.0 / gaps);
  const Array narrow = apart && abs(gaps) <= widest_narrow_gap * expand_dims(largest(values), -1);
  return choose_branch(any(narrow), [&](bool some_are_narrow) {
    if (!some_are_narrow) return Leaves{ratios};
    const Array pull =
        broadcast_to(astype(arange(values.shape().back()), DType::f64), values.shape());
    const Array change = adjoints.cotangent_change(pack(pull, zeros_like(at.eigenvectors)));
    const Array limits = torques(at.eigenvectors, unpack_eigh(change).eigenvectors) /
                         where(apart, differences(pull), 1.0);
    const Array noise = half_precision * pair_sums(max(abs(of_vectors), -2)) +
                        abs(limits) * pair_sums(tolerances(values));
    return Leaves{where(narrow && abs(torque) <= noise, limits, ratios)};
  })[0];
}

}  // namespace

Eigh unpack_eigh(const Array& packed) {
  return {squeeze(slice(packed, {.stop = 1, .axis = -2}), -2),
          slice(packed, {.start = 1, .axis = -2})};
}

Array aligned_eigh(const Array& packed, const Array& tangent) {
  const Eigh at = unpack_eigh(packed);
  const Array cluster = clusters(at.eigenvalues);
  const Array tied = differences(cluster) == 0;
  return choose_branch(any(tied && off_diagonal(cluster)), [&](bool some_are_tied) {
    if (!some_are_tied) return Leaves{packed};
    // The tangent's block for each cluster is scaled and shifted to keep its eigenvalues in place.
    const Array moved = in_basis(at.eigenvectors, tangent);
    const Array blocks = where(tied && isfinite(moved), moved, 0.0);
    const Array size = sum(abs(blocks), {-2, -1}, true);
    const Array rotation =
        eigh(stop_gradient(blocks / where(size > 0.0, size, 1.0) + diag(3.0 * cluster)))
            .eigenvectors;
    return Leaves{pack(at.eigenvalues, matmul(at.eigenvectors, rotation))};
  })[0];
}

Array eigh_tangent(const Array& packed, const Array& tangent) {
  const auto [values, vectors] = unpack_eigh(packed);
  const Array moved = in_basis(vectors, tangent);
  const Array tied = differences(clusters(values)) == 0;
  const Array turns = where(tied, 0.0, moved / where(tied, 1.0, differences(values)));
  return pack(diagonal(moved), matmul(vectors, turns));
}

Array eigh_cotangent(const Array& packed, const Array& cotangent, const Adjoints& adjoints) {
  const Eigh at = unpack_eigh(packed);
  const auto [of_values, of_vectors] = unpack_eigh(cotangent);
  Array inner = diag(of_values);
  if (!is_of_eigenvalues_alone(cotangent)) inner += torques_over_gaps(at, of_vectors, adjoints);
  return in_basis(matrix_transpose(at.eigenvectors), inner);
}

}  // namespace tracery::detail::inline core
