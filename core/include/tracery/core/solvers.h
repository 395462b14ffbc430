// Roots and integrals of functions that are written in ops. Both have derivatives in whatever the
// function captures. If they fail, staged code goes on with NaN, which a sampler rejects; on
// concrete arrays that is an error.
#pragma once

#include <tracery/core/array.h>

#include <cmath>
#include <cstdint>
#include <functional>

#pragma GCC visibility push(default)
namespace tracery {

struct RootOptions {
  double rtol = 1e-10;
  std::int64_t max_steps = 200;
};

// An x at which f(x) is zero, by Newton's method with a line search from `guess`. It may have any
// shape, and f gives as many numbers. Derivatives come from the implicit function theorem.
Array find_root(const std::function<Array(Array)>& f, const Operand& guess,
                const RootOptions& options = {});

struct IntegralOptions {
  double rtol = 1e-8;  // relative to the integral of |f|
};

// The integral of f, a function of a scalar, by double exponential quadrature. The limits may be
// infinite, and f may be infinite at them. f may give an array of any shape.
Array integrate(const std::function<Array(Array)>& f, const Operand& a, const Operand& b,
                const IntegralOptions& options = {});

}  // namespace tracery
#pragma GCC visibility pop
