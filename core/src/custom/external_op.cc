#include <tracery/core/custom.h>
#include <tracery/core/ops.h>
#include <tracery/core/transforms.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "core/control.h"
#include "core/internal_ops.h"

namespace tracery {
namespace detail::inline core {

class ExternalState final : public ExternalFunction {
 public:
  ExternalState(std::string name, ExternalOp::Function function, const ExternalOptions& options)
      : name_(std::move(name)), function_(std::move(function)), options_(options) {}

  const Shape& shape() const { return options_.shape; }

  // The results are the value, and then the Jacobian.
  void evaluate(std::span<const double> at, std::span<double> results) override {
    // One lock for all, since two functions may share the variables of one old library.
    static std::recursive_mutex turns;
    std::unique_lock lock(turns, std::defer_lock);
    if (!options_.thread_safe) lock.lock();
    const auto count = static_cast<std::size_t>(shape().elements());
    // What the function does not write is then no leftover of another call.
    std::ranges::fill(results.first(count), NAN);
    std::ranges::fill(results.subspan(count), 0.0);
    try {
      function_(at, results.first(count), results.subspan(count));
    } catch (const std::domain_error&) {
      std::ranges::fill(results, NAN);
    } catch (const std::exception& error) {
      fail(name_, ": ", error.what());
    }
  }

 private:
  std::string name_;
  ExternalOp::Function function_;
  ExternalOptions options_;
};

namespace {

Array results_at(const std::shared_ptr<ExternalState>& state, const Array& x) {
  return external_results(*state, x, state->shape().elements() * (1 + x.size()), state);
}

// Second derivatives are central differences of the first, which are made only if they are asked
// for.
Array with_curvature(const std::shared_ptr<ExternalState>& state, const Array& x,
                     const Array& jacobian) {
  const std::int64_t count = state->shape().elements();
  const auto plain = [&](const Array& at) {
    return slice(results_at(state, at), {.start = count});
  };
  const auto rule = [&](Arrays at, const Array& /*value*/, Arrays seeds) {
    const Array steps = stop_gradient(6e-6 * where(at[0] == 0.0, 1.0, abs(at[0])));
    const Array changes = tracery::vmap(
        [&](const Array& step) { return plain(at[0] + step) - plain(at[0] - step); })(diag(steps));
    return Leaves{matmul(seeds[0] / (2.0 * steps), changes)};
  };
  return reshape(with_derivative(jacobian, {&x, 1}, {false, rule}), {count, x.size()});
}

}  // namespace
}  // namespace detail::inline core

ExternalOp::ExternalOp(std::string name, Function function, const ExternalOptions& options) {
  if (!function) detail::fail(name, ": the function is empty");
  if (options.shape.elements() <= 0)
    detail::fail(name, ": the result cannot have shape ", options.shape);
  state_ = std::make_shared<detail::ExternalState>(std::move(name), std::move(function), options);
}

Array ExternalOp::operator()(const Operand& x) const {
  const Array vector = reshape(detail::as_real(x), {x.size()});
  const std::int64_t count = state_->shape().elements();
  const Array results = detail::results_at(state_, vector);
  const Array value = results.slice(0, count);
  const Array jacobian =
      detail::with_curvature(state_, vector, results.slice(count, results.size()));
  const auto rule = [&](detail::Arrays /*at*/, const Array& /*value*/, detail::Arrays seeds) {
    return detail::Leaves{sum(guarded_multiply(seeds[0], jacobian), 1)};
  };
  return reshape(detail::with_derivative(value, {&vector, 1}, {false, rule}), state_->shape());
}

}  // namespace tracery
