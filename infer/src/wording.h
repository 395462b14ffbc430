// Numbers as messages and tables print them.
#pragma once

#include <cstdint>
#include <string>

namespace tracery::detail {

// "-" for NaN, which stands for a figure that is undefined.
std::string fixed(double number, int decimals);
std::string scientific(double number, int decimals);

// "1 chain", "4 chains"
std::string counted(std::int64_t count, const std::string& noun);

}  // namespace tracery::detail
