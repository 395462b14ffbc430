// Linear algebra on the last two axes; the axes before them broadcast.
#pragma once

#include <tracery/core/array.h>

#pragma GCC visibility push(default)
namespace tracery {

// As in NumPy, a vector counts as a row on the left and as a column on the right.
Array matmul(const Operand& x, const Operand& y);
// The product of scalars, vectors or matrices.
Array dot(const Operand& x, const Operand& y);

Array outer(const Operand& x, const Operand& y);
Array kron(const Operand& x, const Operand& y);  // of two vectors, or of matrices
Array matrix_transpose(const Operand& x);
Array diagonal(const Operand& x);
Array diag(const Operand& x);  // the matrices with these diagonals
Array tril(const Operand& x, int offset = 0);
Array triu(const Operand& x, int offset = 0);

// A matrix that these are not defined for gives NaN or infinity, which a sampler rejects. A
// right-hand side `b` is one vector, or matrices.

// The lower factor of the symmetric part of `a`.
Array cholesky(const Operand& a);

struct TriangularOptions {
  bool lower = true;       // the triangle that is read
  bool transpose = false;  // solves with the transpose of `a`
};
Array solve_triangular(const Operand& a, const Operand& b, const TriangularOptions& options = {});
// Solves with the matrix whose Cholesky factor is `lower`.
Array cho_solve(const Operand& lower, const Operand& b);
Array solve(const Operand& a, const Operand& b);
Array inv(const Operand& a);

struct Slogdet {
  Array sign;
  Array logabsdet;
};
Slogdet slogdet(const Operand& a);
Array det(const Operand& a);

struct Eigh {
  Array eigenvalues;   // ascending
  Array eigenvectors;  // as columns, each with its largest entry positive
};
// Of the symmetric part of `a`.
Eigh eigh(const Operand& a);

// a = q r, where q has orthonormal columns, as many as the shorter side of a has entries.
struct Qr {
  Array q;
  Array r;  // upper triangular, with no negative number on its diagonal
};
Qr qr(const Operand& a);

// a = u diag(s) vh, with as many singular values as the shorter side of a has entries.
struct Svd {
  Array u;
  Array s;  // descending
  Array vh;
};
Svd svd(const Operand& a);

// The matrix exponential: expm(A t) y solves dy/dt = A y.
Array expm(const Operand& a);

}  // namespace tracery
#pragma GCC visibility pop
