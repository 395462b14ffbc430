// All the numbers of a pytree in one vector, and back.
#pragma once

#include <tracery/pytree/pytree.h>

#pragma GCC visibility push(default)
namespace tracery::tree {

// Specialise this to ravel leaves of another type; <tracery/core/ravel.h> does so for Array. An
// object is made from the leaves, and remembers what it needs to split a Vector into their like.
template <class Leaf>
class Raveler;

template <class Leaf>
  requires std::is_arithmetic_v<Leaf>
class Raveler<Leaf> {
 public:
  using Vector = std::vector<Leaf>;

  explicit Raveler(const std::vector<Leaf>& /*leaves*/) {}
  Vector join(const std::vector<Leaf>& leaves) const { return leaves; }
  std::vector<Leaf> split(const Vector& flat) const { return flat; }
};

// The function from a vector to a pytree like the one that was raveled.
template <class T, class Leaf>
class Unravel {
 public:
  Unravel(TreeDef def, Raveler<Leaf> raveler)
      : def_(std::move(def)), raveler_(std::move(raveler)) {}

  T operator()(const typename Raveler<Leaf>::Vector& flat) const {
    return tree::unflatten<T>(def_, raveler_.split(flat));
  }

 private:
  TreeDef def_;
  Raveler<Leaf> raveler_;
};

template <class T, class Leaf>
struct Raveled {
  typename Raveler<Leaf>::Vector flat;
  Unravel<T, Leaf> unravel;
};

// As in flatten, Leaf may be given. Numbers among other leaves come back as those.
template <class Leaf = detail::Deduced, class T>
auto ravel(const T& value) {
  if constexpr (std::is_same_v<Leaf, detail::Deduced>) {
    return tree::ravel<std::conditional_t<detail::HasLeaves<T>, LeafOf<T>, double>>(value);
  } else {
    using Rebuilt = std::conditional_t<std::is_arithmetic_v<Leaf>, T, WithLeaf<T, Leaf>>;
    const Flat<Leaf> flat = tree::flatten<Leaf>(value);
    const Raveler<Leaf> raveler(flat.leaves);
    return Raveled<Rebuilt, Leaf>{raveler.join(flat.leaves), {flat.def, raveler}};
  }
}

}  // namespace tracery::tree
#pragma GCC visibility pop
