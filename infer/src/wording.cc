#include "infer/src/wording.h"

#include <cmath>
#include <iomanip>

#include "core/src/origin.h"

namespace tracery::detail {

std::string fixed(double number, int decimals) {
  if (std::isnan(number)) return "-";
  const std::string digits = text(std::fixed, std::setprecision(decimals), number);
  const bool is_minus_zero = digits[0] == '-' && digits.find_first_not_of("-0.") == digits.npos;
  return digits.substr(is_minus_zero ? 1 : 0);
}

std::string scientific(double number, int decimals) {
  if (std::isnan(number)) return "-";
  return text(std::scientific, std::setprecision(decimals), number);
}

std::string counted(std::int64_t count, const std::string& noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

}  // namespace tracery::detail
