// The calls that take a function, in the forms of check/solver_calls.cc.

#include <tracery/core/odeint.h>
#include <tracery/core/solvers.h>

#include "core/internal_ops.h"
#include "core/origin.h"
#include "run/interpreter.h"

namespace tracery::detail::inline stan {
namespace {

double control(const Value& value) {
  if (!value.array.is_concrete())
    fail("a tolerance or a number of steps must follow from the data");
  return min(value.array).item();
}

}  // namespace

// In a solver's own stage, which nothing but the result can leave. So a rejection is NaN.
Array Interpreter::apply_alone(const Function& function, const std::vector<Value>& arguments) {
  const Temporarily lanes(lanes_, &no_lanes_);
  const Temporarily outcome(outcome_, {});
  const Temporarily steps(steps_, {});
  const Array result = call_function(function, arguments)[0].array;
  const Array marked = outcome_.printed.is_concrete() ? result : result + outcome_.printed;
  return known_false(outcome_.rejected) ? marked : where(outcome_.rejected, not_a_number, marked);
}

Value Interpreter::solve(const Expr& call) {
  const Function& function = *call.function;
  std::vector<Value> given = values_of(call.operands);
  for (Value& value : given) value = whole(value);
  const int rank = call.type.rank();

  if (call.name == "sum") {  // over one slice, since array code shares out its rows by itself
    const auto after = given.begin() + std::ssize(call.operands[0].type.leaves());
    const std::int64_t count = given[0].size();
    given.insert(after, {Value{1}, Value{count}});
    return count == 0 ? Value{0.0} : call_function(function, given)[0];
  }
  if (call.name == "map_rect") {
    std::vector<Value> results;
    for (std::int64_t job = 0; job < given[1].size(); ++job) {
      std::vector<Value> own{given[0]};
      for (const Value& all : std::span(given).subspan(1)) {
        if (all.size() != given[1].size())
          fail("map_rect needs as many rows of data as of parameters");
        own.push_back({squeeze(slice(all.array, {job, job + 1, 1, -2}), -2), 1});
      }
      count_unrolled("map_rect runs its jobs one by one");
      results.push_back(call_function(function, own)[0]);
    }
    lanes_->unify(results);
    return {results.empty() ? zeros({0}) : join(results, -1), 1};
  }

  for (Value& value : given) value.array = single(value);
  const auto apply = [&](const std::vector<Value>& first, std::size_t further) {
    return apply_alone(function, joined(first, std::span(given).subspan(further)));
  };
  const Array& start = given[0].array;
  if (call.name == "root") {
    return {find_root([&](const Array& x) { return apply({{x, 1}}, 1); }, start), rank};
  }
  if (call.name == "integral") {
    const Array& end = given[1].array;
    const auto integrand = [&](const Array& x) {
      const Array to_nearer_end = where(x - start < end - x, start - x, end - x);
      return apply({{x}, {where(isfinite(end - start), to_nearer_end, not_a_number)}}, 3);
    };
    return {integrate(integrand, start, end, {control(given[2])}), rank};
  }
  const Array times = concatenate({reshape(given[1].array, {1}), given[2].array});
  require(all(diff(times) >= 0.0), "the times must be sorted, and after the initial time");
  const OdeOptions options{control(given[3]), control(given[4]),
                           static_cast<std::int64_t>(control(given[5]))};
  const Array path = odeint([&](const Array& y, const Array& t) { return apply({{t}, {y, 1}}, 6); },
                            start, times, options);
  return {path.slice(1, times.size()), rank};
}

}  // namespace tracery::detail::inline stan
