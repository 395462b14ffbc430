// What built-ins and statements ask of the current lanes.

#include "run/interpreter.h"

#include "core/internal_ops.h"
#include "core/origin.h"

namespace tracery::detail::inline stan {

Interpreter::Interpreter(Bindings globals, const StanOptions& options)
    : options_(options), globals_(std::move(globals)) {}

void Interpreter::bind(int slot, const Array& value) {
  globals_[slot] = Binding({value, value.rank()}, no_lanes_);
}

Array Interpreter::take_jacobian() { return std::exchange(jacobian_, 0.0); }

void Interpreter::located(const Span& span, const std::function<void()>& act) {
  try {
    act();
  } catch (const SourceError&) {
    throw;
  } catch (const Error& error) {
    // An op has added the file and the line, which now come first.
    const std::string message = error.what();
    const Location where = current_location();
    const std::string place =
        where.file == nullptr ? "" : text(" (", where.file, ':', where.line, ')');
    fail_at(span,
            message.substr(0, message.size() - (message.ends_with(place) ? place.size() : 0)));
  }
}

Array Interpreter::where_active(const Array& flags) const {
  if (!is_masked()) return flags;
  const auto [active, own] = lanes_->unified(lanes_->active(), flags);
  return active && own;
}

std::int64_t Interpreter::uniform(const Array& number) {
  if (!number.is_concrete()) {
    fail(
        "a size must follow from the data, but this one depends on the parameters or on a random "
        "draw");
  }
  if (number.size() == 1) return number.integers()[0];
  const bool has_idle = is_masked() && lanes_->active().is_concrete();
  const Array most = max(has_idle ? where(lanes_->active(), number, INT32_MIN) : number);
  const Array differs = number != most;
  if (!known_false(has_idle ? where_active(differs) : differs)) throw Uneven{number};
  return most.item<std::int64_t>();
}

Value Interpreter::whole(Value value) {
  if (!value.length.has_value()) return value;
  return {slice(value.array, {.stop = uniform(value.length), .axis = -1}), 1};
}

Array Interpreter::inside(const Value& padded, const Array& other) {
  const Array flags = arange(padded.size()) < expand_dims(padded.length, -1);
  return other.is_concrete() && flags.is_concrete() ? flags : lanes_->staged(flags, 1);
}

void Interpreter::require(const Array& holds, const std::string& message) {
  if (known_true(holds)) return;
  const Array fails = any(where_active(!holds));
  if (known_true(fails)) fail(message);
  if (!known_false(fails))
    outcome_.rejected = is_literal(outcome_.rejected, 0) ? fails : outcome_.rejected || fails;
}

Array Interpreter::single(const Value& value) {
  Array step = trimmed(lanes_->staged(value.array, value.rank), value.rank);
  if (step.rank() > value.rank)
    throw Unfit{*lanes_->first_parallel(), "it calls what takes one turn at a time"};
  return step;
}

Array Interpreter::fresh_key() {
  Array key = rng::fold_in(key_, keys_++);
  for (const Array& step : steps_) key = rng::fold_in(key, step);
  return key;
}

// A known total is that of all steps of the scans around it.
Array Interpreter::total_of(const Value& term) {
  Array terms = term.array;
  if (term.length.has_value()) {
    const Array flags = inside(term, terms);
    terms = where(flags, flags.is_concrete() ? terms : lanes_->staged(terms, 1), 0.0);
  }
  if (is_masked()) {
    std::array both{Value{terms, term.rank}, Value{lanes_->active()}};
    lanes_->unify(both);
    terms = where(both[1].widened(term.rank), both[0].array, 0.0);
  }
  const std::int64_t repeats =
      lanes_->shape(terms.is_concrete()).elements() / terms.shape().drop_last(term.rank).elements();
  // The passes know one sum over all axes, and not a sum of each lane's sum.
  const Array unshaped = operands_of(terms, Op::reshape).value_or(Leaves{terms})[0];
  const Array total =
      sum(as_real(operands_of(unshaped, Op::reduce_sum).value_or(Leaves{terms})[0]));
  return repeats == 1 ? total : total * repeats;
}

void Interpreter::add_jacobian(const Array& term) {
  if (!steps_.empty() && term.is_concrete()) return;  // a constant changes nothing
  jacobian_ = jacobian_ + total_of({term});
}

}  // namespace tracery::detail::inline stan
