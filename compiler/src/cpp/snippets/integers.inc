// Arithmetic on integers that is defined for every operand: it wraps around.

inline bool in_range(std::int64_t index, std::int64_t size) { return index >= 0 && index < size; }

inline std::uint64_t to_bits(std::int64_t x) { return static_cast<std::uint64_t>(x); }

inline std::int64_t from_bits(std::uint64_t bits) {
  return bits >> 63U == 0 ? static_cast<std::int64_t>(bits) : -static_cast<std::int64_t>(~bits) - 1;
}

// Towards zero, and no further than the ends of the range. NaN gives 0.
inline std::int64_t to_integer(double x) {
  if (std::abs(x) < 0x1p63) return static_cast<std::int64_t>(x);
  if (x > 0) return std::numeric_limits<std::int64_t>::max();
  return x < 0 ? std::numeric_limits<std::int64_t>::min() : 0;
}

inline std::int64_t integer_add(std::int64_t x, std::int64_t y) {
  return from_bits(to_bits(x) + to_bits(y));
}

inline std::int64_t integer_subtract(std::int64_t x, std::int64_t y) {
  return from_bits(to_bits(x) - to_bits(y));
}

inline std::int64_t integer_multiply(std::int64_t x, std::int64_t y) {
  return from_bits(to_bits(x) * to_bits(y));
}

inline std::int64_t integer_abs(std::int64_t x) { return x < 0 ? integer_subtract(0, x) : x; }
