// Ops that the library uses and does not offer to models.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "core/op_traits.h"

namespace tracery::detail::inline core {

// `x` as f64.
Array as_real(const Array& x);

bool is_literal(const Array& x, double number);
// `x` where the condition holds and `fill` elsewhere, with the derivative of `x` everywhere. For
// marking a density as impossible without making its gradient pay for guards.
Array patch(const Array& condition, const Array& x, double fill);

// A total from which masked terms were taken out. Its derivative still passes a selection, so that
// an entry which only those terms read adds nothing, even if it is NaN.
Array still_selected(const Array& total);

// As integers, each of which is an error when the program runs unless 0 <= index < size.
// `op` is the user's name for the way of indexing.
Array checked_indices(const char* op, const Array& given, std::int64_t size);

// `base` with another row at each index. They must be distinct and in range.
Array replace_row(const Array& base, const Array& index, const Array& row);

// Of operands with equal batch axes.
Array guarded_matmul(const Array& x, const Array& y, MatmulGuard guard);

// A Gamma(concentration, 1) draw, given the derivative that it has if its quantile stays fixed.
Array reparameterized_gamma(const Array& concentration, const Array& draw);

// A function that a program calls, and that is no part of it.
class ExternalFunction {
 public:
  // Once it has thrown, it must throw the same when it is called there again.
  virtual void evaluate(std::span<const double> at, std::span<double> results) = 0;

 protected:
  ~ExternalFunction() = default;
};

// So many results of the function at a vector, without a derivative. The program keeps `owner`.
Array external_results(ExternalFunction& function, const Array& at, std::int64_t count,
                       std::shared_ptr<void> owner = {});
// The value of a function whose results are that and its gradient, with its first derivative. The
// function must outlive the program.
Array call_external(ExternalFunction& function, const Array& at);

}  // namespace tracery::detail::inline core
