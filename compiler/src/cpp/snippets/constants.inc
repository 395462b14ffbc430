// Constants of the special functions.

inline constexpr double pi = 3.141592653589793;

inline constexpr double sqrt2 = 1.4142135623730951;

inline constexpr double inv_sqrtpi = 0.5641895835477563;
