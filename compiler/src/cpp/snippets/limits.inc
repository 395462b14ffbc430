// The numbers that are not finite.

inline constexpr double infinity = std::numeric_limits<double>::infinity();

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
