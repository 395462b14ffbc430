#include "llvm/open_numbers.h"

#include <bit>
#include <cmath>

#include "thresholds.h"

namespace tracery::detail::inline compiler {
namespace {

// Larger integers are masks and keys, not sizes.
constexpr std::int64_t largest_size = std::int64_t{1} << 40;
// Code with more is a loop that was not rolled up, whose text changes with its length anyway.
constexpr std::size_t most_entries = 256;

// LLVM simplifies with such numbers, and no size gives one.
bool is_round(double x) {
  return !std::isfinite(x) || (std::abs(x) <= 16 && 16 * x == std::rint(16 * x));
}

bool may_follow_a_size(DType dtype, std::int64_t bits) {
  if (dtype == DType::f64) return !is_round(std::bit_cast<double>(bits));
  return bits > -largest_size && bits < largest_size && !is_round(static_cast<double>(bits));
}

}  // namespace

bool OpenNumbers::is_open(std::int64_t number) const {
  return enabled_ && std::abs(number) >= shortest_long_loop;
}

IrValue OpenNumbers::integer(std::int64_t number) {
  return is_open(number) ? shared(DType::i64, number) : IrText::constant(DType::i64, number);
}

IrValue OpenNumbers::constant(DType dtype, std::int64_t bits) {
  return enabled_ && may_follow_a_size(dtype, bits) ? shared(dtype, bits)
                                                    : IrText::constant(dtype, bits);
}

IrValue OpenNumbers::place(std::int64_t offset) {
  if (!enabled_) return IrText::constant(DType::i64, offset);
  table_.push_back(offset);
  return read(DType::i64, std::ssize(table_) - 1);
}

IrValue OpenNumbers::shared(DType dtype, Word bits) {
  if (!entries_.contains({dtype, bits})) {
    if (entries_.size() == most_entries) return IrText::constant(dtype, bits);
    entries_[{dtype, bits}] = std::ssize(table_);
    table_.push_back(bits);
  }
  return read(dtype, entries_.at({dtype, bits}));
}

IrValue OpenNumbers::read(DType dtype, std::int64_t entry) {
  return text_.load(text_.offset("%inputs", std::to_string(first_slot_ + entry)), dtype, 1,
                    /*invariant=*/true);
}

}  // namespace tracery::detail::inline compiler
