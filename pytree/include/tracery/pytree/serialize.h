// Structures as bytes, in a Protocol Buffers format with a version and a checksum.
#pragma once

#include <tracery/pytree/pytree.h>

#pragma GCC visibility push(default)
namespace tracery::tree {

inline constexpr std::size_t max_serialized_bytes = std::size_t{16} << 20;

namespace detail {

TreeDef deserialize(std::string_view bytes, const std::vector<Decoder>& decoders);

template <class T>
void add_decoder([[maybe_unused]] std::vector<Decoder>& decoders) {
  if constexpr (requires { Traits<T>::decoder(); }) decoders.push_back(Traits<T>::decoder());
}

// For every user's node among Ts, or inside one of them.
template <class... Ts>
std::vector<Decoder> decoders_of() {
  std::vector<Decoder> decoders;
  [&]<class... All>(Types<All...>) {
    (add_decoder<All>(decoders), ...);
  }(typename FindLeaves<Types<>, Types<>, Types<Ts...>>::All());
  return decoders;
}

}  // namespace detail

// A user's node is saved as its name and its static data. Data of a type that cannot be saved
// (see node.h) is an Error, and is never dropped.
std::string serialize(const TreeDef& def);

// Users' nodes must be among Ts or their children: deserialize<Model>(bytes). Any other node is
// an Error, as are damaged bytes and a newer version.
template <class... Ts>
TreeDef deserialize(std::string_view bytes) {
  return detail::deserialize(bytes, detail::decoders_of<Ts...>());
}

}  // namespace tracery::tree
#pragma GCC visibility pop
