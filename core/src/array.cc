#include <tracery/core/array.h>

#include <algorithm>
#include <cmath>
#include <ostream>

#include "core/origin.h"
#include "core/storage.h"

namespace tracery {
namespace {

using detail::fail;
using detail::Literal;

template <class T>
std::shared_ptr<const detail::ArrayNode> adopt(std::vector<T> elements, const detail::Type& type) {
  detail::check_extents(type.shape);
  if (std::ssize(elements) != type.shape.elements()) {
    fail("Array: ", elements.size(), " elements do not fill the shape ", type.shape);
  }
  auto owner = std::make_shared<const std::vector<T>>(std::move(elements));
  auto node = std::make_shared<detail::ArrayNode>(type);
  node->strides = detail::row_major_strides(type.shape);
  node->data = reinterpret_cast<const detail::Word*>(owner->data());
  node->owner = std::move(owner);
  return node;
}

Array new_literal(std::int64_t bits, DType dtype) {
  detail::NewArray made({dtype, {}}, /*is_literal=*/true);
  *made.words = bits;
  return std::move(made.array);
}

void collect(const Literal& literal, const Shape& shape, std::vector<const Literal*>& numbers) {
  if (literal.is_list == shape.empty() ||
      (literal.is_list && std::ssize(literal.items) != shape[0])) {
    fail("array: the rows differ in length");
  }
  if (!literal.is_list) numbers.push_back(&literal);
  for (const Literal& item : literal.items) collect(item, shape.drop_first(1), numbers);
}

void print(std::ostream& out, const Array& array) {
  const detail::ArrayNode& node = detail::node_of(array);
  if (array.rank() == 0) {
    if (array.dtype() == DType::f64) {
      out << array.reals()[0];
    } else if (array.dtype() == DType::boolean) {
      out << (array.integers()[0] != 0 ? "true" : "false");
    } else {
      out << array.integers()[0];
    }
    return;
  }
  constexpr std::int64_t shown_at_each_end = 6;
  const std::int64_t length = array.shape()[0];
  out << '[';
  for (std::int64_t i = 0; i < length; ++i) {
    if (i > 0) out << ", ";
    if (i == shown_at_each_end && length > 2 * shown_at_each_end) {
      out << "..., ";
      i = length - shown_at_each_end;
    }
    print(out, detail::view_of(array, array.shape().drop_first(1), node.strides.drop_first(1),
                               i * node.strides[0]));
  }
  out << ']';
}

}  // namespace

Array::Array(std::vector<double> elements, const Shape& shape)
    : node_(adopt(std::move(elements), {DType::f64, shape})) {}

Array::Array(std::vector<std::int64_t> elements, const Shape& shape, DType dtype) {
  if (dtype == DType::f64) {
    *this = Array(std::vector<double>(elements.begin(), elements.end()), shape);
    return;
  }
  for (std::int64_t& element : elements) {
    if (dtype == DType::boolean) element = element != 0 ? 1 : 0;
    if (dtype == DType::u32) element = static_cast<std::uint32_t>(element);
  }
  node_ = adopt(std::move(elements), {dtype, shape});
}

void Array::set_literal(double number) {
  set_literal(std::bit_cast<std::int64_t>(number), DType::f64);
}

void Array::set_literal(std::int64_t number, DType dtype) {
  // Zeros and ones are everywhere, so each exists once, never freed and with no count to update.
  static const auto* const common = new std::array{
      new_literal(0, DType::boolean), new_literal(1, DType::boolean),
      new_literal(0, DType::i64),     new_literal(1, DType::i64),
      new_literal(0, DType::f64),     new_literal(std::bit_cast<std::int64_t>(1.0), DType::f64)};
  for (const Array& known : *common) {
    if (known.node_->scalar != number || known.node_->type.dtype != dtype) continue;
    node_ = {std::shared_ptr<void>(), known.node_.get()};
    return;
  }
  *this = new_literal(number, dtype);
}

bool Array::is_concrete() const { return !detail::node_of(*this).stage; }
DType Array::dtype() const { return detail::type_of(*this).dtype; }
const Shape& Array::shape() const { return detail::type_of(*this).shape; }

double Array::real_item() const {
  if (size() != 1) fail("item: needs one element, but the shape is ", shape());
  const std::int64_t word = *detail::packed_words(*this);
  return dtype() == DType::f64 ? std::bit_cast<double>(word) : static_cast<double>(word);
}

std::int64_t Array::integer_item() const {
  const double number = real_item();
  if (dtype() != DType::f64) return integers()[0];
  if (number != std::trunc(number) || std::abs(number) >= 0x1p63) {
    fail("item: ", number, " is not an integer");
  }
  return static_cast<std::int64_t>(number);
}

std::span<const double> Array::reals() const {
  if (dtype() != DType::f64) fail("reals: the array holds ", dtype(), "; use to_vector");
  return {reinterpret_cast<const double*>(detail::packed_words(*this)),
          static_cast<std::size_t>(size())};
}

std::pair<const double*, Shape> Array::strided_reals() const {
  if (dtype() != DType::f64 || !is_concrete()) return {reals().data(), {}};  // which throws
  return {reinterpret_cast<const double*>(node_->data), node_->strides};
}

std::span<const std::int64_t> Array::integers() const {
  if (dtype() == DType::f64) fail("integers: the array holds f64; use reals");
  return {detail::packed_words(*this), static_cast<std::size_t>(size())};
}

std::vector<double> Array::to_vector() const {
  if (dtype() == DType::f64) return {reals().begin(), reals().end()};
  return {integers().begin(), integers().end()};
}

Array array(const Literal& literal, Location where) {
  detail::note_location(where);
  Shape shape;
  for (const Literal* level = &literal; level->is_list; level = level->items.data()) {
    shape.push_back(std::ssize(level->items));
    if (level->items.empty()) break;
  }
  std::vector<const Literal*> numbers;
  collect(literal, shape, numbers);
  DType dtype = numbers.empty() ? DType::f64 : DType::boolean;
  for (const Literal* number : numbers) dtype = std::max(dtype, number->dtype);
  detail::NewArray made({dtype, shape});
  for (const Literal* number : numbers) {
    *made.words++ =
        dtype == DType::f64 ? std::bit_cast<std::int64_t>(number->real) : number->integer;
  }
  return made.array;
}

std::ostream& operator<<(std::ostream& out, const Array& array) {
  if (!array.has_value()) return out << "<no value>";
  if (!array.is_concrete()) return out << "<symbolic " << detail::type_of(array) << '>';
  print(out, array);
  return out;
}

}  // namespace tracery
