// Arithmetic on reals that the standard library lacks.

// NaN wins.
inline double maximum(double x, double y) { return x > y || std::isnan(x) ? x : y; }

// NaN wins.
inline double minimum(double x, double y) { return x < y || std::isnan(x) ? x : y; }

// Zero where x is zero, whatever y holds.
inline double guarded_multiply(double x, double y) { return x == 0 ? 0 : x * y; }
