// Dense linear algebra by Eigen, on row-major matrices behind raw pointers. It is built once for
// each vector width, in a namespace of its own, since two builds of one Eigen cannot share a
// program.
#pragma once

#include <cstdint>

namespace tracery::detail::inline core {

// A matrix that an op is not defined for gives NaN or infinity.
struct DenseKernels {
  using Size = std::int64_t;

  void (*multiply)(Size rows, Size inner, Size columns, const double* x, const double* y,
                   double* out);
  void (*cholesky)(Size n, const double* a, double* lower);
  void (*solve_lower)(Size n, Size columns, const double* a, const double* b, double* x);
  void (*solve)(Size n, Size columns, const double* a, const double* b, double* x);
  // The determinant's sign, then the logarithm of its size.
  void (*slogdet)(Size n, const double* a, double* out);
  // A row of ascending eigenvalues, then a matrix with the eigenvectors as columns.
  void (*eigh)(Size n, const double* a, double* out);
};

extern const DenseKernels baseline_kernels;
extern const DenseKernels avx2_kernels;  // on x86-64 only

inline const DenseKernels& dense_kernels() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return avx2_kernels;
#endif
  return baseline_kernels;
}

}  // namespace tracery::detail::inline core
