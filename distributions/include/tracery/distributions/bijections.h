// Invertible maps with their Jacobians: from unconstrained space onto a support, or from one
// distribution to another.
#pragma once

#include <tracery/distributions/constraints.h>

#include <memory>
#include <span>

#pragma GCC visibility push(default)
namespace tracery {

// The rules of one kind of map. It holds no arrays: those are its parameters, which broadcast
// against the values.
class Bijector {
 public:
  using Parameters = std::span<const Array>;
  virtual ~Bijector() = default;

  virtual std::string name() const = 0;
  virtual Array forward(Parameters parameters, const Array& x) const = 0;
  virtual Array inverse(Parameters parameters, const Array& y) const = 0;
  // log |det dy/dx|, one for each event.
  virtual Array log_det(Parameters parameters, const Array& x) const = 0;
  // Where the values of `domain` go.
  virtual Constraint codomain(Parameters parameters, const Constraint& domain) const = 0;

  // How many of the last axes of x it maps together, and the shapes on the other side.
  virtual int event_rank() const { return 0; }
  virtual Shape forward_shape(const Shape& x) const { return x; }
  virtual Shape inverse_shape(const Shape& y) const { return y; }
};

// Bijectors applied one after another; by default none.
class Transform {
 public:
  struct Step {
    std::shared_ptr<const Bijector> bijector;
    std::vector<Array> parameters{};
  };

  Transform() = default;
  explicit Transform(std::vector<Step> steps) : steps_(std::move(steps)) {}

  Array operator()(const Operand& x) const;
  Array inverse(const Operand& y) const;
  // log |det dy/dx|, with the last event_rank() axes of x summed out.
  Array log_det(const Operand& x) const;
  Transform then(const Transform& next) const;

  int event_rank() const;
  Shape forward_shape(const Shape& x) const;
  Shape inverse_shape(const Shape& y) const;
  Constraint codomain(const Constraint& domain = constraints::real) const;
  const std::vector<Step>& steps() const { return steps_; }

 private:
  std::vector<Step> steps_;
};

namespace transforms {
Transform affine(const Operand& loc, const Operand& scale);
Transform exp();
Transform sigmoid();
Transform softplus();
Transform power(const Operand& exponent);  // of numbers of at least 0
// A stretched sigmoid; where one bound is infinite, an exponential from the other.
Transform interval(const Operand& lower, const Operand& upper);

// Of vectors, onto vectors.
Transform stick_breaking();  // onto the simplex, with one more entry
Transform ordered();
Transform positive_ordered();
Transform zero_sum(int axes = 1);  // each of the last `axes` axes gains an entry

// Of vectors, onto matrices of n rows. The first two take n (n + 1) / 2 entries, with the
// logarithms of the factor's diagonal last, and the others n (n - 1) / 2.
Transform lower_cholesky();
Transform positive_definite();
Transform corr_cholesky();
Transform corr_matrix();
}  // namespace transforms

// The map from unconstrained space onto a continuous set.
Transform biject_to(const Constraint& constraint);

}  // namespace tracery
#pragma GCC visibility pop
