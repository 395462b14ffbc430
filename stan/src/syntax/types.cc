#include "syntax/types.h"

#include <array>
#include <ostream>
#include <string>

namespace tracery::detail::inline stan {

int StanType::rank() const {
  const bool is_vector = base == Base::vector || base == Base::row_vector;
  return dimensions + (base == Base::matrix ? 2 : is_vector ? 1 : 0);
}

StanType StanType::made_real() const {
  return {base == Base::integer ? Base::real : base, dimensions, members};
}

std::vector<StanType> StanType::leaves() const {
  if (base == Base::nothing) return {};
  if (base != Base::tuple) return {*this};
  std::vector<StanType> all;
  for (const StanType& member : members) {
    for (const StanType& leaf : member.leaves()) all.push_back(leaf.in_array(dimensions));
  }
  return all;
}

std::ostream& operator<<(std::ostream& out, const StanType& type) {
  constexpr std::array names{"void", "int", "real", "vector", "row_vector", "matrix", "tuple"};
  if (type.dimensions > 0) out << "array[" << std::string(type.dimensions - 1, ',') << "] ";
  out << names[static_cast<int>(type.base)];
  const char* lead = "(";
  for (const StanType& member : type.members) {
    out << lead << member;
    lead = ", ";
  }
  return type.members.empty() ? out : out << ')';
}

std::optional<int> promotions(const StanType& given, const StanType& wanted) {
  if (given.dimensions != wanted.dimensions || given.members.size() != wanted.members.size()) {
    return std::nullopt;
  }
  if (given.base == Base::integer && wanted.base == Base::real) return 1;
  if (given.base != wanted.base) return std::nullopt;
  int count = 0;
  for (std::size_t i = 0; i < given.members.size(); ++i) {
    const std::optional<int> own = promotions(given.members[i], wanted.members[i]);
    if (!own) return std::nullopt;
    count += *own;
  }
  return count;
}

std::optional<StanType> common_type(const StanType& a, const StanType& b) {
  if (promotions(a, b)) return b;
  if (promotions(b, a)) return a;
  if (a.members.empty() || a.members.size() != b.members.size() || a.dimensions != b.dimensions) {
    return std::nullopt;
  }
  StanType both = a;
  for (std::size_t i = 0; i < a.members.size(); ++i) {
    const std::optional<StanType> member = common_type(a.members[i], b.members[i]);
    if (!member) return std::nullopt;
    both.members[i] = *member;
  }
  return both;
}

}  // namespace tracery::detail::inline stan
