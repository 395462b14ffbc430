// How a type of your own becomes a node of pytrees.
#pragma once

#include <tracery/pytree/key.h>

#pragma GCC visibility push(default)
namespace tracery::tree {

// Specialise this, fully or partially, before the type's first use in a pytree:
//
//   template <>
//   struct tracery::tree::Node<Layer> {
//     static constexpr const char* name = "Layer";
//     using Children = std::tuple<Array, Array>;  // a std::tuple or std::vector of pytrees
//     using Aux = std::string;                    // the static part; None if there is none
//     static std::pair<Children, Aux> flatten(const Layer&);
//     static Layer unflatten(const Aux&, Children);
//     static std::vector<tree::Key> keys(const Aux&);  // optional: one for each child
//   };
//
// Aux has operator==, and std::hash or a `hash()` member. It is printed if it has operator<<.
// tree::serialize saves None, numbers, enums, strings, and an Aux with the members
// `std::string serialize() const` and `static Aux deserialize(std::string_view)`.
// A node is identified by its name and its Aux, not by its C++ type, so that a family of types
// can share one structure: what is flattened as a derived class can be rebuilt as its base.
template <class T>
struct Node {};

}  // namespace tracery::tree
#pragma GCC visibility pop
