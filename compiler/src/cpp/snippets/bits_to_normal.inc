// A normal draw from random bits.

inline double bits_to_normal(std::int64_t bits) {
  return sqrt2 * erfinv(2 * bits_to_uniform(bits) + (0x1p-53 - 1));
}
