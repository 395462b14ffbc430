// Stan's types, without sizes or constraints.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <vector>

namespace tracery::detail::inline stan {

enum class Base : std::uint8_t { nothing, integer, real, vector, row_vector, matrix, tuple };

struct StanType {
  Base base = Base::nothing;
  int dimensions = 0;  // of the array around the base
  std::vector<StanType> members{};

  bool operator==(const StanType&) const = default;
  bool is(Base wanted, int around = 0) const { return base == wanted && dimensions == around; }
  bool is_scalar() const { return is(Base::integer) || is(Base::real); }

  // The axes of its array. For a tuple, those that all members share.
  int rank() const;
  StanType in_array(int more = 1) const { return {base, dimensions + more, members}; }
  StanType made_real() const;
  // A tuple is held as one array for each of these: its members, each with the axes around it.
  std::vector<StanType> leaves() const;
};

inline const StanType int_type{Base::integer};
inline const StanType real_type{Base::real};

std::ostream& operator<<(std::ostream& out, const StanType& type);  // "array[,] real"

// How many ints must become reals for a value to be used as `wanted`, if that is enough.
std::optional<int> promotions(const StanType& given, const StanType& wanted);
std::optional<StanType> common_type(const StanType& a, const StanType& b);

}  // namespace tracery::detail::inline stan
