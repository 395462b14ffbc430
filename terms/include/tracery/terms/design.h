// Design matrices: a table's columns as the predictors of a regression.
#pragma once

#include <tracery/data/data.h>

#include <cstdint>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

enum class Contrast : std::uint8_t {
  treatment,  // each level against the reference
  sum,   // each level against the mean of all, which leaves the reference to be minus the others'
         // sum
  none,  // a column for every level, as for a model without an intercept
};

struct FactorOptions {
  Contrast contrast = Contrast::treatment;
  std::string reference{};  // by default the first level, and for sums the last
};

// A predictor, or the interaction of several.
class Term {
 public:
  // Numbers as they are, and text as a factor.
  Term(std::string column) : parts_{{std::move(column)}} {}
  Term(const char* column) : Term(std::string(column)) {}
  static Term centered(std::string column) {
    return Term(Part{std::move(column), Coding::centered});
  }
  // Less the mean, and divided by the standard deviation.
  static Term standardized(std::string column) {
    return Term(Part{std::move(column), Coding::standardized});
  }
  // Also of numbers, such as ids.
  static Term factor(std::string column, FactorOptions options = {}) {
    return Term(Part{std::move(column), Coding::factor, std::move(options)});
  }
  // The products of their columns. The terms themselves are not included.
  static Term interaction(const Term& a, const Term& b);

 private:
  friend class Design;

  enum class Coding : std::uint8_t { plain, centered, standardized, factor };
  struct Part {
    std::string column;
    Coding coding = Coding::plain;
    FactorOptions options{};
  };
  explicit Term(Part part) : parts_{std::move(part)} {}

  std::vector<Part> parts_;
};

// The matrix has no column for the intercept, but its contrasts assume that the model has one. In a
// model, the coding is recorded in sites whose names start with `name`, so that a prediction codes
// new data as the fit did. A plate called `name` gets the names of the matrix's columns as its
// labels.
class Design {
 public:
  Design(const std::string& name, const Data& table, std::vector<Term> terms,
         Location where = Location::current());

  // [rows, size]. A missing value gives NaN.
  const Array& matrix() const { return matrix_; }
  std::int64_t size() const { return std::ssize(names_); }
  // Such as "age", "sex=male" and "age:sex=male".
  const std::vector<std::string>& names() const { return names_; }
  // The matrix of another table, with this one's levels, means and scales.
  Array operator()(const Data& table, Location where = Location::current()) const;

 private:
  // What the first table has said of a column.
  struct Summary {
    std::vector<std::string> levels{};
    double mean = 0;
    double sd = 1;
  };
  struct Columns {
    std::vector<std::string> names;
    std::vector<Array> values;
  };

  void learn(const std::string& name, const Data& table, Term::Part& part);
  bool has_margin(const Term& term, const Term::Part& part) const;
  Array matrix_of(const Data& table, const Columns& columns) const;
  Columns columns_of(const Data& table) const;
  Columns columns_of(const Data& table, const Term::Part& part, bool has_contrasts) const;

  std::vector<Term> terms_;
  std::map<std::pair<std::string, bool>, Summary>
      summaries_;  // by column, and whether it is a factor
  std::vector<std::string> names_;
  Array matrix_;
};

}  // namespace tracery
#pragma GCC visibility pop
