// A function that a program calls, and that is no part of it.
#pragma once

#include "core/src/primitive.h"

namespace tracery::detail {

class ExternalFunction {
 public:
  // Gives the value, and then its gradient. Once it has thrown, it must throw the same on every
  // call.
  virtual void evaluate(std::span<const double> at, std::span<double> results) = 0;

 protected:
  ~ExternalFunction() = default;
};

// The function's value at a vector, with its first derivative. It must outlive the program.
Array call_external(ExternalFunction& function, const Array& at);

}  // namespace tracery::detail
