// Multiplies out a sum over rows, into products of data, parameters and squares of affine terms.
#pragma once

#include "passes/squares/elements.h"

namespace tracery::detail::inline compiler {

struct TermFactor {
  Element parameter;
  bool divides = false;
  double origin = 0;  // subtracted from the parameter
};

// A product. Where a mask is false it is zero, whatever its other parts hold.
struct Term {
  double number = 1;
  std::vector<PerRow<bool>> masks{};
  std::vector<PerRow<long double>> data{};
  std::vector<TermFactor> factors{};

  bool counts(Row row) const;
  // The product of `data`.
  long double coefficient(Row row) const;
};

// The sum over `rows` rows of `weight` times something.
struct Addend {
  enum class Kind {
    one,
    square,     // of the sum of `terms`
    logarithm,  // of terms[0]
    // These are zero where they hold, and minus infinity elsewhere.
    condition,  // the parameter or data of terms[0]
    bound,      // a comparison of terms[0] with terms[1]
  };

  Kind kind = Kind::one;
  Row rows = 0;
  Term weight{};
  std::vector<Term> terms{};
  Op comparison{};
};

struct Expansion {
  std::vector<Addend> addends;
  bool selects = false;  // whether the masks came from `where`
};

// The addends of a sum over all axes, if it has that form.
std::optional<Expansion> expand_sum(Elements& elements, ValueId sum);

}  // namespace tracery::detail::inline compiler
