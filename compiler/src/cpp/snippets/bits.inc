// Shifts, and uniform numbers from random bits.

inline std::int64_t left_shift(std::int64_t x, std::int64_t count) {
  return to_bits(count) < 64 ? from_bits(to_bits(x) << count) : 0;
}

// Fills with zeros.
inline std::int64_t right_shift(std::int64_t x, std::int64_t count) {
  return to_bits(count) < 64 ? from_bits(to_bits(x) >> count) : 0;
}

inline std::int64_t word_at(std::int64_t bits, std::int64_t shift) {
  return right_shift(bits, shift & 63) & 0xffffffff;
}

inline double bits_to_uniform(std::int64_t bits) {
  return static_cast<double>(right_shift(bits, 12)) * 0x1p-52;
}
