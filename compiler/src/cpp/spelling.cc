#include "cpp/spelling.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/substitute.h>

#include <charconv>
#include <cmath>
#include <limits>
#include <map>

#include "loops/loop_ir.h"

namespace tracery::detail::inline compiler {
namespace {

constexpr std::size_t longest_label = 60;

// For real, integer and boolean operands. A missing pattern is the one before it.
struct Patterns {
  const char* real;
  const char* integer = real;
  const char* boolean = integer;
};

// The other ops are calls of a function of their name.
const std::map<Op, Patterns>& patterns() {
  static const std::map<Op, Patterns> by_op{
      {Op::add, {"$0 + $1", "integer_add($0, $1)"}},
      {Op::subtract, {"$0 - $1", "integer_subtract($0, $1)"}},
      {Op::multiply, {"$0 * $1", "integer_multiply($0, $1)"}},
      {Op::divide, {"$0 / $1"}},
      {Op::floor_divide, {"floor_divide($0, $1)", "integer_floor_divide($0, $1)"}},
      {Op::remainder, {"floor_remainder($0, $1)", "integer_remainder($0, $1)"}},
      {Op::negative, {"-$0", "integer_subtract(0, $0)"}},
      {Op::abs, {"std::abs($0)", "integer_abs($0)"}},
      {Op::maximum, {"maximum($0, $1)", "std::max<std::int64_t>($0, $1)", "$0 || $1"}},
      {Op::minimum, {"minimum($0, $1)", "std::min<std::int64_t>($0, $1)", "$0 && $1"}},
      {Op::floor, {"std::floor($0)"}},
      {Op::rint, {"std::nearbyint($0)"}},
      {Op::sqrt, {"std::sqrt($0)"}},
      {Op::convert, {"to_integer($0)", "static_cast<double>($0)"}},
      {Op::relabel, {"static_cast<std::int64_t>($0)"}},
      {Op::equal, {"$0 == $1"}},
      {Op::not_equal, {"$0 != $1"}},
      {Op::less, {"$0 < $1", "$0 < $1", "!$0 && $1"}},
      {Op::less_equal, {"$0 <= $1", "$0 <= $1", "!$0 || $1"}},
      {Op::bitwise_and, {"", "$0 & $1", "$0 && $1"}},
      {Op::bitwise_or, {"", "$0 | $1", "$0 || $1"}},
      // Compilers take `2 ^ 8` for a mistaken power.
      {Op::bitwise_xor, {"", "$0 xor $1", "$0 != $1"}},
      {Op::where, {"$0 ? $1 : $2"}},
      {Op::patch, {"$0 ? $1 : $2"}},
      {Op::log_gamma_tail, {"log_gamma_tail_by_series($0, $1, $2 != 0)"}},
      {Op::log_gamma_tail_slope, {"log_gamma_tail_slope($0, $1, $2 != 0)"}},
      {Op::gamma_quantile, {"gamma_quantile($0, $1, $2 != 0)"}},
      {Op::log_beta_tail, {"log_beta_tail_by_series($0, $1, $2, $3 != 0)"}},
      {Op::log_beta_tail_slope,
       {"log_beta_tail_slope($0, $1, $2, std::fmod($3, 2) != 0, $3 >= 2)"}}};
  return by_op;
}

// Compilers warn of a comparison with itself.
std::string compared_with_itself(Op op, DType dtype, const std::string& x) {
  if (dtype != DType::f64 || op == Op::less) {
    return op == Op::equal || op == Op::less_equal ? text("(static_cast<void>(", x, "), true)")
                                                   : text("(static_cast<void>(", x, "), false)");
  }
  return text(op == Op::not_equal ? "" : "!", "std::isnan(", x, ")");
}

}  // namespace

const char* cpp_type(DType dtype) {
  return dtype == DType::f64 ? "double" : dtype == DType::boolean ? "bool" : "std::int64_t";
}

std::string cpp_number(DType dtype, std::int64_t bits) {
  if (dtype == DType::boolean) return bits != 0 ? "true" : "false";
  if (dtype != DType::f64) {
    return bits == std::numeric_limits<std::int64_t>::min() ? "INT64_MIN" : std::to_string(bits);
  }
  const auto number = std::bit_cast<double>(bits);
  if (std::isnan(number)) return "NAN";
  if (std::isinf(number)) return number > 0 ? "HUGE_VAL" : "-HUGE_VAL";
  std::array<char, 32> buffer{};
  const std::string digits(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), number).ptr);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

std::string cpp_string(const std::string& text) {
  // Question marks could make a trigraph.
  return '"' + absl::StrReplaceAll(absl::CEscape(text), {{"?", "\\?"}}) + '"';
}

std::string site_label(const std::string& site) {
  return cpp_string(site.size() > longest_label ? site.substr(0, longest_label) + "..." : site);
}

std::string cpp_expression(Op op, DType last, std::vector<std::string> operands) {
  const auto found = patterns().find(op);
  if (found == patterns().end()) {
    return text(is_library_function(op) ? "std::" : "", info(op).name, "(",
                absl::StrJoin(operands, ", "), ")");
  }
  operands.resize(4);
  const bool compares = op == Op::equal || op == Op::not_equal || op == Op::less ||
                        op == Op::less_equal || (op == Op::bitwise_xor && last == DType::boolean);
  if (compares && operands[0] == operands[1]) return compared_with_itself(op, last, operands[0]);
  if (op == Op::negative && operands[0].starts_with('-')) operands[0] = '(' + operands[0] + ')';
  const auto& [real, integer, boolean] = found->second;
  const char* pattern = last == DType::f64 ? real : last == DType::boolean ? boolean : integer;
  return absl::Substitute(pattern, operands[0], operands[1], operands[2], operands[3]);
}

}  // namespace tracery::detail::inline compiler
