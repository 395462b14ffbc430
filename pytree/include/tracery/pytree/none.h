// None: the pytree that has no leaves.
#pragma once

#include <cstddef>
#include <iosfwd>

#pragma GCC visibility push(default)
namespace tracery {

struct None {
  bool operator==(const None&) const = default;
  // So that it can be the Aux of a custom node that has no static part.
  std::size_t hash() const { return 0; }
};

inline constexpr None none{};

std::ostream& operator<<(std::ostream& out, None);

}  // namespace tracery
#pragma GCC visibility pop
