// Linear algebra.

#include <tracery/core/sparse.h>

#include "core/origin.h"
#include "library/builtin.h"

namespace tracery::detail::inline stan {
namespace {

using With = const Arguments&;

const Array& square_matrix(With x, std::size_t i = 0) {
  const Shape shape = x.values[i].shape();
  if (shape[0] != shape[1])
    fail(x.call.name, ": the matrix must be square, but is of size ", shape);
  return x[i];
}

// The ops take the symmetric part of any matrix, where Stan rejects.
const Array& symmetric_matrix(With x) {
  const Array& a = square_matrix(x);
  x.context.require(all(abs(a - matrix_transpose(a)) <= 1e-8 * maximum(abs(a), 1.0), {-2, -1}),
                    x.call.name + ": the matrix is not symmetric");
  return a;
}

Array factored(With x) {
  const Array lower = cholesky(symmetric_matrix(x));
  x.context.require(all(diagonal(lower) > 0.0, -1),
                    x.call.name + ": the matrix is not positive definite");
  return lower;
}

Array gram(const Array& rows) { return product({rows, 2}, {matrix_transpose(rows), 2}); }

Array scaled(With x, std::size_t matrix, std::size_t scales, int axis) {
  if (x.values[matrix].size(2 + axis) != x.values[scales].size()) {
    fail(x.call.name, ": ", x.values[scales].size(), " scales do not fit a matrix of size ",
         x.values[matrix].shape());
  }
  return expand_dims(x[scales], axis == -1 ? -2 : -1);
}

// b' a b
Array quadratic_form(const Value& a, const Value& b) {
  return product({product(b.transposed(), a), b.rank}, b);
}

Array trace_of(const Array& x) { return sum(diagonal(x), -1); }

Array dots(With x, int axis) {
  const Value& other = x.values.back();
  require_same_shape(x.values[0], other);
  const Array terms = x[0] * other.array;
  const Array matrix =
      x.type(0).is(Base::row_vector) ? expand_dims(terms, -2) : Value{terms, other.rank}.widened(2);
  return sum(matrix, axis);
}

Array triangular_solve(const Array& lower, const Value& b, bool transposes) {
  const Array found = solve_triangular(lower, b.widened(2), {.transpose = transposes});
  return b.rank == 2 ? found : squeeze(found, -1);
}

Array leading_diagonal(With x) {
  const std::int64_t side = std::min(x.values[0].size(0), x.values[0].size(1));
  return diagonal(slice(slice(x[0], {.stop = side, .axis = -1}), {.stop = side, .axis = -2}));
}

Array with_diagonal_added(With x) {
  const Value& matrix = x.values[0];
  const std::int64_t side = std::min(matrix.size(0), matrix.size(1));
  Array terms = x.values[1].widened(2);
  if (x.values[1].rank == 1) {
    if (x.values[1].size() != side)
      fail("add_diag: ", x.values[1].size(), " entries do not fit a diagonal of ", side);
    terms = expand_dims(x[1], side == matrix.size(0) ? -1 : -2);
  }
  return x[0] +
         where(expand_dims(arange(matrix.size(0)), -1) == arange(matrix.size(1)), terms, 0.0);
}

Array matrix_power(With x) {
  Array result = eye(x.values[0].size());
  Array factor = square_matrix(x);
  for (std::int64_t power = x.size(1); power > 0; power /= 2) {
    if (power % 2 == 1) result = matmul(result, factor);
    factor = matmul(factor, factor);
  }
  return result;
}

// The square factor goes on with the identity's columns, made orthogonal.
Array full_q(With x) { return qr(join({x.values[0], {eye(x.values[0].size()), 2}}, -1)).q; }

SparseMatrix compressed_rows(With x) {
  require_same_shape(x.values[2], x.values[3]);
  if (x.values[4].size() != x.size(0) + 1)
    fail("a sparse matrix needs a start for each row, and its end");
  const Array rows =
      searchsorted(x.context.single(x.values[4]), arange(2, x.values[2].size() + 2)) - 1;
  return {{x.size(0), x.size(1)},
          rows,
          x.context.single(x.values[3]) - 1,
          x.context.single(x.values[2])};
}

// Of the entries that are not zero, by rows.
Array stored_positions(With x) {
  if (!x.context.single(x.values[0]).is_concrete()) fail(x.call.name, " needs a matrix of data");
  const Array is_zero = reshape(x[0] == 0.0, {-1});
  return argsort(is_zero).slice(0, is_zero.size() - sum(is_zero).item<std::int64_t>());
}

void add_sparse(Library& table) {
  const auto add = [&](const char* name, const char* forms, Array (*apply)(With)) {
    table.emplace(name, Builtin{forms, apply});
  };
  add("csr_extract_w", "matrix -> vector",
      [](With x) { return reshape(x[0], {-1})[stored_positions(x)]; });
  add("csr_extract_v", "matrix -> int[]",
      [](With x) { return stored_positions(x) % x.values[0].size(1) + 1; });
  add("csr_extract_u", "matrix -> int[]", [](With x) {
    return searchsorted(stored_positions(x), arange(x.values[0].size() + 1) * x.values[0].size(1)) +
           1;
  });
  add("csr_to_dense_matrix", "int, int, vector, int[], int[] -> matrix",
      [](With x) { return compressed_rows(x).to_dense(); });
  add("csr_matrix_times_vector", "int, int, vector, int[], int[], vector -> vector",
      [](With x) { return matmul(compressed_rows(x), x.context.single(x.values[5])); });
}

}  // namespace

void add_matrix_functions(Library& table) {
  add_sparse(table);
  const auto add = [&](const char* name, const char* forms, Array (*apply)(With)) {
    table.emplace(name, Builtin{forms, apply});
  };
  const char* same = "matrix -> matrix";
  add("add_diag", "matrix, real -> matrix; matrix, vec -> matrix", with_diagonal_added);
  add("diag_matrix", "vector -> matrix", [](With x) { return diag(x[0]); });
  add("diagonal", "matrix -> vector", leading_diagonal);
  add("diag_pre_multiply", "vec, matrix -> matrix",
      [](With x) { return scaled(x, 1, 0, -2) * x[1]; });
  add("diag_post_multiply", "matrix, vec -> matrix",
      [](With x) { return x[0] * scaled(x, 0, 1, -1); });
  add("quad_form_diag", "matrix, vec -> matrix",
      [](With x) { return x[0] * (scaled(x, 0, 1, -1) * scaled(x, 0, 1, -2)); });
  add("symmetrize_from_lower_tri", same,
      [](With x) { return tril(square_matrix(x)) + matrix_transpose(tril(x[0], -1)); });
  add("tcrossprod", same, [](With x) { return gram(x[0]); });
  add("crossprod", same, [](With x) { return gram(matrix_transpose(x[0])); });
  add("multiply_lower_tri_self_transpose", same, [](With x) { return gram(tril(x[0])); });
  add("rows_dot_product", "dense, dense -> vector", [](With x) { return dots(x, -1); });
  add("rows_dot_self", "dense -> vector", [](With x) { return dots(x, -1); });
  add("columns_dot_product", "dense, dense -> row_vector", [](With x) { return dots(x, -2); });
  add("columns_dot_self", "dense -> row_vector", [](With x) { return dots(x, -2); });
  for (const char* name : {"quad_form", "quad_form_sym"}) {
    add(name, "matrix, vector -> real; matrix, matrix -> matrix",
        [](With x) { return quadratic_form(x.values[0], x.values[1]); });
  }
  add("trace", "matrix -> real", [](With x) { return sum(leading_diagonal(x), -1); });
  add("trace_dot", "matrix, matrix -> real",
      [](With x) { return trace_of(product(x.values[0], x.values[1])); });
  add("trace_quad_form", "matrix, vector -> real; matrix, matrix -> real",
      [](With x) { return trace_of(quadratic_form(x.values[0], {x.values[1].widened(2), 2})); });
  add("trace_gen_quad_form", "matrix, matrix, matrix -> real", [](With x) {
    return trace_of(product(x.values[0], {quadratic_form(x.values[1], x.values[2]), 2}));
  });

  add("cholesky_decompose", same, factored);
  add("chol2inv", same,
      [](With x) { return cho_solve(square_matrix(x), eye(x.values[0].size())); });
  add("inverse", same, [](With x) { return inv(square_matrix(x)); });
  add("inverse_spd", same, [](With x) { return cho_solve(factored(x), eye(x.values[0].size())); });
  add("generalized_inverse", same, [](With x) {
    const bool is_wide = x.values[0].size(0) < x.values[0].size(1);
    const Array rows = is_wide ? x[0] : matrix_transpose(x[0]);
    const Array found = solve(gram(rows), rows);
    return is_wide ? matrix_transpose(found) : found;
  });
  add("determinant", "matrix -> real", [](With x) { return det(square_matrix(x)); });
  add("log_determinant", "matrix -> real",
      [](With x) { return slogdet(square_matrix(x)).logabsdet; });
  add("log_determinant_spd", "matrix -> real",
      [](With x) { return 2.0 * sum(log(diagonal(factored(x))), -1); });
  add("mdivide_left_tri_low", "matrix, vector -> vector; matrix, matrix -> matrix",
      [](With x) { return triangular_solve(square_matrix(x), x.values[1], false); });
  add("mdivide_right_tri_low", "row_vector, matrix -> row_vector; matrix, matrix -> matrix",
      [](With x) {
        return Value{triangular_solve(square_matrix(x, 1), x.values[0].transposed(), true),
                     x.values[0].rank}
            .transposed()
            .array;
      });
  add("matrix_exp", same, [](With x) { return expm(square_matrix(x)); });
  add("matrix_exp_multiply", "matrix, matrix -> matrix",
      [](With x) { return product({expm(square_matrix(x)), 2}, x.values[1]); });
  add("scale_matrix_exp_multiply", "real, matrix, matrix -> matrix", [](With x) {
    return product({expm(x.values[0].widened(2) * square_matrix(x, 1)), 2}, x.values[2]);
  });
  add("matrix_power", "matrix, int -> matrix", matrix_power);
  add("eigenvalues_sym", "matrix -> vector",
      [](With x) { return eigh(symmetric_matrix(x)).eigenvalues; });
  add("eigenvectors_sym", same, [](With x) { return eigh(symmetric_matrix(x)).eigenvectors; });
  add("qr_thin_Q", same, [](With x) { return qr(x[0]).q; });
  add("qr_thin_R", same, [](With x) { return qr(x[0]).r; });
  add("qr_Q", same, full_q);
  add("qr_R", same, [](With x) { return triu(matmul(matrix_transpose(full_q(x)), x[0])); });
  add("singular_values", "matrix -> vector", [](With x) { return svd(x[0]).s; });
  add("svd_U", same, [](With x) { return svd(x[0]).u; });
  add("svd_V", same, [](With x) { return matrix_transpose(svd(x[0]).vh); });
}

}  // namespace tracery::detail::inline stan
