// Division that rounds down.

// With the sign of y.
inline double floor_remainder(double x, double y) {
  const double rest = std::fmod(x, y);
  return (y < 0 ? rest > 0 : rest < 0) ? rest + y : rest;
}

inline double floor_divide(double x, double y) {
  if (y == 0) return x / y;
  const double rest = std::fmod(x, y);
  return std::round((x - rest) / y) - ((y < 0 ? rest > 0 : rest < 0) ? 1 : 0);
}

// With the sign of y; 0 if y is 0.
inline std::int64_t integer_remainder(std::int64_t x, std::int64_t y) {
  const std::int64_t rest = y == 0 || y == -1 ? 0 : x % y;
  return (y < 0 ? rest > 0 : rest < 0) ? rest + y : rest;
}

// 0 if y is 0.
inline std::int64_t integer_floor_divide(std::int64_t x, std::int64_t y) {
  if (y == 0 || y == -1) return integer_multiply(x, y);
  return x % y == integer_remainder(x, y) ? x / y : x / y - 1;
}
