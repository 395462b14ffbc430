// print, reject and fatal_error. What depends on the parameters is said when the program runs.

#include <algorithm>
#include <sstream>

#include "core/internal_ops.h"
#include "core/origin.h"
#include "run/interpreter.h"

namespace tracery::detail::inline stan {
namespace {

// Its words, with a gap after each but the last for a value of that shape.
class Message final : public ExternalFunction {
 public:
  explicit Message(std::function<void(const std::string&)> say) : say_(std::move(say)) {}

  void add_words(const std::string& words) { words_.back() += words; }
  void add_gap(const Type& type) {
    gaps_.push_back(type);
    words_.emplace_back();
  }

  std::string filled(const double* numbers) const {
    std::ostringstream out;
    for (std::size_t i = 0; i < gaps_.size(); ++i)
      write(out << words_[i], gaps_[i].dtype, gaps_[i].shape, numbers);
    return out.str() + words_.back();
  }

  // The first number tells whether the statement is reached.
  void evaluate(std::span<const double> at, std::span<double> results) override {
    if (at[0] != 0) say_(filled(at.data() + 1));
    results[0] = 0;
  }

 private:
  static void write(std::ostream& out, DType dtype, const Shape& shape, const double*& next) {
    if (shape.empty()) {
      out << (dtype == DType::f64 ? text(*next) : text(static_cast<std::int64_t>(*next)));
      ++next;
      return;
    }
    out << '[';
    for (std::int64_t i = 0; i < shape[0]; ++i)
      write(out << (i > 0 ? "," : ""), dtype, shape.drop_first(1), next);
    out << ']';
  }

  std::function<void(const std::string&)> say_;
  std::vector<std::string> words_{""};
  std::vector<Type> gaps_;
};

}  // namespace

void Interpreter::say(const Stmt& stmt) {
  const bool prints = stmt.kind == Stmt::Kind::print;
  if (prints && !options_.print) return;
  const Array reached = where_active(true);
  if (stmt.kind == Stmt::Kind::reject && !reached.is_concrete()) return require(false, "");
  if (prints && lanes_->first_parallel()) throw Unfit{*lanes_->first_parallel(), "it prints"};

  const Location where = stmt.span.location();
  const auto stop = [where](const std::string& words) {
    throw Error(text(words, " (", where.file, ':', where.line, ')'));
  };
  const auto message =
      prints ? std::make_shared<Message>(options_.print) : std::make_shared<Message>(stop);
  std::vector<Value> values{{reached}};
  for (const Expr& part : stmt.operands) {
    if (part.kind == Expr::Kind::string) {
      message->add_words(part.name);
      continue;
    }
    const Parts leaves = evaluate(part);
    for (const Value& leaf : leaves) {
      if (leaves.size() > 1) message->add_words(&leaf == leaves.data() ? "(" : ",");
      values.push_back(whole(leaf));
      message->add_gap({leaf.array.dtype(), values.back().shape()});
    }
    if (leaves.size() > 1) message->add_words(")");
  }

  // Of several lanes, the first that gets here speaks.
  const bool stops_now = !prints && reached.is_concrete();
  std::vector<Array> numbers;
  for (Value& value : values) {
    if (stops_now && !value.array.is_concrete()) value.array = full(value.shape(), not_a_number);
    if (!stops_now) value.array = lanes_->staged(value.array, value.rank);
    const Shape lanes = lanes_->shape(stops_now);
    const Array all =
        broadcast_to(as_real(trimmed(value.array, value.rank)), lanes + value.shape());
    numbers.push_back(reshape(all, {lanes.elements(), value.shape().elements()}));
  }
  Array at = concatenate(numbers, 1)[argmax(reshape(numbers[0], {-1}))];
  if (stops_now) fail(message->filled(at.reals().data() + 1));
  for (const Array& step : steps_) at = concatenate({at, reshape(as_real(step), {1})});
  at = concatenate({at, reshape(outcome_.printed, {1})});
  // Equal lines are separate calls, since each has its own function.
  outcome_.printed = external_results(*message, at, 1, message)[0];
}

}  // namespace tracery::detail::inline stan
