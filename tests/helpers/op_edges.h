// The elementwise ops at their edges, and mpmath's values and slopes there from op_edges.txt.
#pragma once

#include <tracery/core/transforms.h>

#include <fstream>
#include <map>
#include <sstream>

#include "helpers/arrays.h"

namespace tracery::testing {

struct OpEdges {
  using Columns = std::vector<Array>;

  std::string name;
  std::size_t arity = 0;
  double absolute = 0;
  std::vector<std::vector<std::string>> rows{};

  // Repeated to a length at which every pass of the compiler applies.
  Columns arguments() const {
    Columns columns;
    for (std::size_t k = 0; k < arity; ++k) {
      std::vector<double> column(std::max<std::size_t>(rows.size(), 64));
      for (std::size_t i = 0; i < column.size(); ++i) column[i] = number(rows[i % rows.size()][k]);
      columns.push_back(array(column));
    }
    return columns;
  }

  // The values, and then the slopes in each argument.
  Columns in_reverse(const Columns& at) const {
    Columns results = grad([&](const Columns& x) { return sum(apply(x)); })(at);
    results.insert(results.begin(), apply(at));
    return results;
  }

  Columns forwards(const Columns& at) const {
    Columns results{apply(at)};
    for (std::size_t k = 0; k < arity; ++k) {
      Columns direction(arity, zeros_like(at[k]));
      direction[k] = ones_like(at[k]);
      results.push_back(jvp([&](const Columns& x) { return apply(x); }, at, direction).second);
    }
    return results;
  }

  void expect_matched_by(const Columns& results) const {
    const bool is_bessel = name == "iv" || name == "log_ive";
    const bool is_tail = name.find("inc") != std::string::npos;
    for (std::size_t k = 0; k <= arity; ++k) {
      // The slope in a Bessel function's order is a finite difference.
      const double relative = is_bessel && k == 1 ? 1e-6 : is_tail || is_bessel ? 1e-9 : 1e-11;
      for (std::size_t i = 0; i < rows.size(); ++i) {
        if (rows[i][arity + k] == "any") continue;
        EXPECT_TRUE(close(results[k][i], number(rows[i][arity + k]), relative, absolute))
            << name << ", result " << k << " of " << ::testing::PrintToString(rows[i]);
      }
    }
  }

 private:
  // Unlike std::stod, this reads subnormal numbers.
  static double number(const std::string& word) { return std::strtod(word.c_str(), nullptr); }

  Array apply(const Columns& x) const {
    // clang-format off
#define NAMED(op) {#op, op}
    static const std::map<std::string, Array (*)(const Operand&)> unary{
        NAMED(sqrt), NAMED(exp), NAMED(expm1), NAMED(log), NAMED(log2), NAMED(log10), NAMED(log1p),
        NAMED(log1mexp), NAMED(sigmoid), NAMED(log_sigmoid), NAMED(softplus), NAMED(logit),
        NAMED(sin), NAMED(cos), NAMED(tan), NAMED(atan), NAMED(asin), NAMED(acos), NAMED(sinh),
        NAMED(cosh), NAMED(tanh), NAMED(atanh), NAMED(erf), NAMED(erfc), NAMED(erfcx),
        NAMED(erfinv), NAMED(ndtr), NAMED(log_ndtr), NAMED(ndtri), NAMED(ndtri_exp), NAMED(lgamma),
        NAMED(digamma), NAMED(i0), NAMED(i1), NAMED(i0e), NAMED(i1e),
        {"trigamma", [](const Operand& at) { return polygamma(1, at); }}};
    static const std::map<std::string, Array (*)(const Operand&, const Operand&)> binary{
        NAMED(pow), NAMED(logaddexp), NAMED(xlogy), NAMED(xlog1py), NAMED(floor_divide),
        NAMED(log_rising_factorial), NAMED(betaln), NAMED(gammainc), NAMED(gammaincc),
        NAMED(log_gammainc), NAMED(log_gammaincc), NAMED(gammaincinv), NAMED(gammainccinv),
        NAMED(iv), NAMED(log_ive),
        {"remainder", [](const Operand& top, const Operand& bottom) { return top % bottom; }}};
    static const std::map<std::string, decltype(&betainc)> ternary{
        NAMED(betainc), NAMED(betaincc), NAMED(log_betainc), NAMED(log_betaincc),
        NAMED(betaincinv)};
#undef NAMED
    // clang-format on
    if (arity == 1) return unary.at(name)(x[0]);
    return arity == 2 ? binary.at(name)(x[0], x[1]) : ternary.at(name)(x[0], x[1], x[2]);
  }
};

inline std::vector<OpEdges> op_edges() {
  std::ifstream table(TRACERY_TESTS_DIR "/helpers/op_edges.txt");
  std::vector<OpEdges> ops;
  for (std::string line; std::getline(table, line);) {
    std::istringstream words(line);
    if (line.starts_with(' ')) {
      std::vector<std::string>& row = ops.back().rows.emplace_back();
      for (std::string word; words >> word;) row.push_back(word);
    } else {
      OpEdges& op = ops.emplace_back();
      words >> op.name >> op.arity >> op.absolute;
    }
  }
  EXPECT_FALSE(ops.empty());
  return ops;
}

}  // namespace tracery::testing
