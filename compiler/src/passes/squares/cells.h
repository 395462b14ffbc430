// Groups rows into cells, within which parameters have one value.
#pragma once

#include "passes/squares/terms.h"

namespace tracery::detail::inline compiler {

// The rows that an addend's masks leave.
Rows counted_rows(const Addend& addend);

// The tables of a term's parameters of which the rows read more than one entry.
std::vector<Element> varying_tables(const Elements& elements, const Term& term, const Rows& rows);

// By the entries that they read, of the first table first. The time is linear.
void sort_rows(const Elements& elements, std::span<const Element> tables, Rows& rows);

// Runs of sorted rows that read the same entries.
struct Cells {
  Cells(std::span<const Element> tables, const Rows& rows);

  std::vector<std::size_t> starts;  // in the list of rows, and its end
  Rows firsts;                      // a row of each
};

// The product of a term's parameters at some rows: a vector, or a scalar that holds for all.
Array parameters_at(const Elements& elements, const Term& term, const Rows& rows);

// A number that came from data, and so must not become part of the machine code.
Array datum(long double number);

// The sum of `values`, one for each of the rows, times the weight's parameters there.
Array weighted_sum(const Elements& elements, const Term& weight, const Rows& rows,
                   const Array& values);

}  // namespace tracery::detail::inline compiler
