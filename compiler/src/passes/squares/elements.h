// Reads the values of a program row by row. Views, broadcasts and gathers by constant indices only
// change which element a row reads, so following them copies nothing.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "core/program.h"

namespace tracery::detail::inline compiler {

using Row = std::int64_t;
using Rows = std::vector<Row>;

// Shared, so that equal pointers mean equal functions.
template <class T>
using PerRow = std::shared_ptr<const std::function<T(Row)>>;

template <class T, class Function>
PerRow<T> per_row(Function function) {
  return std::make_shared<const std::function<T(Row)>>(std::move(function));
}

// For each row, one element of a value.
struct Element {
  ValueId id = 0;
  PerRow<std::int64_t> positions{};  // row-major; without them, the row's own number
  bool repeats = false;              // many rows read each element

  std::int64_t position(Row row) const { return positions ? (*positions)(row) : row; }
  friend bool operator==(const Element&, const Element&) = default;
};

// Which product or addend of a matmul or a sum a row reads.
struct Summand {
  Row row;  // of the result
  std::int64_t index;
};

class Elements {
 public:
  // `values` holds the program's values as they are staged anew.
  Elements(const Program& program, const Leaves& values);

  // To be called for each equation, once its results have values.
  void note(const Equation& equation);

  const Array& value(const Element& element) const { return values_[element.id]; }
  const Equation* source(const Element& element) const { return sources_[element.id]; }

  // What an elementwise op, a view or a gather by constant indices reads.
  Element operand(const Element& result, std::size_t k) const;
  // Whether the value is a view, or a gather by constant indices.
  bool only_moves(const Element& element) const;
  // Of a sum or a matmul.
  std::int64_t count_summands(const Element& result) const;
  Element summand(const Element& result, std::size_t k, std::function<Summand(Row)> which) const;
  // A part of a concatenation, and whether a row lies in it.
  std::pair<Element, PerRow<bool>> piece(const Element& whole, std::size_t k) const;

  // The number in every element, if the value is concrete and repeats one.
  std::optional<double> number(const Element& element) const;
  // Of a concrete value.
  PerRow<long double> reader(const Element& element);

  // Whether a symbolic value is a function of scalars and of tables that many rows share.
  bool is_parameter(const Element& element) const;
  // Adds the tables of a parameter. Rows that read the same entries of these have the same value.
  void add_tables(const Element& parameter, std::vector<Element>& tables) const;
  // A parameter at some rows: a vector, or a scalar if they all read the same entries.
  Array at(const Element& parameter, const Rows& rows) const;
  bool is_table(const Element& parameter) const { return formula_size_[parameter.id] == 0; }

 private:
  bool is_scalar(const Element& element) const;

  const Leaves& values_;
  std::vector<const Equation*> sources_;
  // The ops from tables and scalars to the value, or zero if it is not made of those alone.
  std::vector<int> formula_size_;
  std::map<std::pair<ValueId, PerRow<std::int64_t>>, PerRow<long double>> readers_;
};

}  // namespace tracery::detail::inline compiler
