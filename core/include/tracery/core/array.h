// Array: an immutable n-dimensional value, concrete or, while a function is staged, symbolic.
#pragma once

#include <tracery/core/location.h>
#include <tracery/core/shape.h>
#include <tracery/support/error.h>

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

class Operand;
class Entries;

namespace detail::inline core {
struct ArrayNode;
struct ArrayAccess;
struct EntryIndex;

template <class T>
concept Number = std::is_arithmetic_v<T>;

template <Number T>
inline constexpr DType dtype_of = std::is_same_v<T, bool> ? DType::boolean
                                  : std::is_integral_v<T> ? DType::i64
                                                          : DType::f64;

// An index of any integer type, with the position of the expression that uses it.
struct Position {
  template <std::integral T>
  Position(T index, Location where = Location::current())
      : value(static_cast<std::int64_t>(index)) {
    note_location(where);
  }
  std::int64_t value;
};

// A brace-enclosed number or list of such, as `array` takes it.
struct Literal {
  template <Number T>
  Literal(T number)
      : dtype(dtype_of<T>),
        real(static_cast<double>(number)),
        integer(std::is_integral_v<T> ? static_cast<std::int64_t>(number) : 0) {}
  Literal(std::initializer_list<Literal> list) : is_list(true), items(list) {}

  DType dtype = DType::boolean;
  double real = 0;
  std::int64_t integer = 0;
  bool is_list = false;
  std::vector<Literal> items;
};
}  // namespace detail::inline core

class Array {
 public:
  // The most elements that one array may have.
  static constexpr std::int64_t max_size = std::int64_t{1} << 40;

  // No value yet. Anything but `has_value` and assignment is an error.
  Array() = default;
  Array(const Array&) = default;
  Array(Array&&) noexcept = default;

  template <detail::Number T>
  Array(T number) {
    if constexpr (std::is_floating_point_v<T>) {
      set_literal(static_cast<double>(number));
    } else {
      set_literal(static_cast<std::int64_t>(number), detail::dtype_of<T>);
    }
  }

  // Takes over the elements, which are in row-major order.
  Array(std::vector<double> elements, const Shape& shape);
  Array(std::vector<std::int64_t> elements, const Shape& shape, DType dtype = DType::i64);

  bool has_value() const { return node_ != nullptr; }
  bool is_concrete() const;
  DType dtype() const;
  const Shape& shape() const;
  int rank() const { return shape().rank(); }
  std::int64_t size() const { return shape().elements(); }

  // The only element of a concrete array.
  template <detail::Number T = double>
  T item(Location where = Location::current()) const {
    detail::note_location(where);
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      return static_cast<T>(integer_item());
    } else {
      return static_cast<T>(real_item());
    }
  }

  // The elements of a concrete array in row-major order, valid while a copy of it lives:
  // `reals` for f64, `integers` for the other types.
  std::span<const double> reals() const;
  std::span<const std::int64_t> integers() const;
  // Where an f64 array's first element is, and the distance between elements along each axis.
  // Unlike `reals`, this never has to pack a transposed or sliced array.
  std::pair<const double*, Shape> strided_reals() const;
  // A copy of the elements, of any type, as doubles.
  std::vector<double> to_vector() const;

  // On the leading axis. A negative C++ integer counts from the end; an array of indices must
  // hold none, since there it is nearly always a mistake.
  Array operator[](detail::Position index) const;
  template <std::derived_from<Array> Indices>
  Array operator[](const Indices& indices) const {
    return take_rows(indices);
  }
  Array slice(detail::Position begin, detail::Position end) const;

  // For a changed copy: `x = x.at(i).set(v)`. Each index is for one leading axis, and is an integer
  // or an array, as for []. Arrays broadcast against each other.
  [[nodiscard]] Entries at(const detail::EntryIndex& i) const;
  [[nodiscard]] Entries at(const detail::EntryIndex& i, const detail::EntryIndex& j) const;
  [[nodiscard]] Entries at(const detail::EntryIndex& i, const detail::EntryIndex& j,
                           const detail::EntryIndex& k) const;

  Array& operator=(const Array&) & = default;
  Array& operator=(Array&&) & noexcept = default;
  Array& operator+=(const Operand& other) &;
  Array& operator-=(const Operand& other) &;
  Array& operator*=(const Operand& other) &;
  Array& operator/=(const Operand& other) &;

  // x[i] is a copy, so these would change nothing. Compilers show the line with its comment.
  void operator=(const Operand&) && = delete;   // not x[i] = v, but x = x.at(i).set(v)
  void operator+=(const Operand&) && = delete;  // not x[i] += v, but x = x.at(i).add(v)
  void operator-=(const Operand&) && = delete;  // not x[i] -= v, but x = x.at(i).add(-v)
  void operator*=(const Operand&) && = delete;  // not x[i] *= v, but x = x.at(i).set(x[i] * v)
  void operator/=(const Operand&) && = delete;  // not x[i] /= v, but x = x.at(i).set(x[i] / v)

 private:
  friend struct detail::ArrayAccess;

  void set_literal(double number);
  void set_literal(std::int64_t number, DType dtype);
  double real_item() const;
  std::int64_t integer_item() const;
  Array take_rows(const Array& indices) const;

  std::shared_ptr<const detail::ArrayNode> node_;
};

// What ops take: an array or a number, converted where the user wrote the call, which is how an
// operator learns its source position.
class Operand : public Array {
 public:
  Operand(const Array& value, Location where = Location::current()) : Array(value), where_(where) {
    detail::note_location(where);
  }
  template <detail::Number T>
  Operand(T number, Location where = Location::current()) : Array(number), where_(where) {
    detail::note_location(where);
  }

  Location where() const { return where_; }

 private:
  Location where_;
};

namespace detail::inline core {
// An index of `at`. Only a C++ integer may count from the end.
struct EntryIndex {
  template <std::integral T>
  EntryIndex(T index, Location where = Location::current())
      : value(static_cast<std::int64_t>(index)), is_number(true) {
    note_location(where);
  }
  EntryIndex(Array indices, Location where = Location::current()) : value(std::move(indices)) {
    note_location(where);
  }
  Array value;
  bool is_number = false;
};
}  // namespace detail::inline core

// The entries of an array that `at` has picked. The values broadcast to them.
class Entries {
 public:
  // Where an index repeats, the last of its values stays, as in a loop.
  [[nodiscard("arrays never change: write x = x.at(i).set(v)")]] Array set(const Operand& v) const;
  // Where an index repeats, all of its values are added.
  [[nodiscard("arrays never change: write x = x.at(i).add(v)")]] Array add(const Operand& v) const;

  void operator=(const Operand&) const = delete;   // not x.at(i) = v, but x = x.at(i).set(v)
  void operator+=(const Operand&) const = delete;  // not x.at(i) += v, but x = x.at(i).add(v)
  Entries(const Entries&) = default;
  void operator=(const Entries&) const = delete;  // not x.at(i) = y.at(j), but x.at(i).set(y[j])

 private:
  friend class Array;
  Entries(const Array& base, std::initializer_list<detail::EntryIndex> indices);

  Shape shape_;  // of the whole array
  Array rows_;   // its indexed axes as one
  Array positions_;
};

// array({1.0, 2.0}), array({{1, 2}, {3, 4}}): the type is the widest among the numbers.
Array array(const detail::Literal& literal, Location where = Location::current());

// A vector with a copy of the numbers of a std::vector, std::span, std::array or the like.
template <class Numbers>
  requires detail::Number<typename Numbers::value_type>
Array array(const Numbers& numbers) {
  using T = typename Numbers::value_type;
  if constexpr (std::is_floating_point_v<T>) {
    return {std::vector<double>(numbers.begin(), numbers.end()), {numbers.size()}};
  } else {
    return {std::vector<std::int64_t>(numbers.begin(), numbers.end()),
            {numbers.size()},
            detail::dtype_of<T>};
  }
}

std::ostream& operator<<(std::ostream& out, const Array& array);

}  // namespace tracery
#pragma GCC visibility pop
