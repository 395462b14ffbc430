// How each kind of C++ value is taken apart and put together. The Traits of a node type give:
//   ChildTypes   the types that its children may have
//   Rebind<Map>  the same container with each child type C replaced by Map<C>
//   flatten      which hands each child to `out.add`
//   unflatten    which asks `in.read<C>()` for each child
// Any other type is a leaf.
#pragma once

#include <tracery/pytree/detail/custom_data.h>
#include <tracery/pytree/detail/structure.h>
#include <tracery/pytree/frozen_dict.h>
#include <tracery/pytree/node.h>
#include <tracery/pytree/none.h>

#include <array>
#include <concepts>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery::tree::detail {

template <class... Ts>
struct Types {};

template <class T>
struct Traits {};

template <class T>
concept IsNode = requires { typename Traits<T>::ChildTypes; };

// The containers that have no static part. They also hold the children of custom nodes.
template <class T>
struct Sequence {};

template <class Tuple, class... Ts>
struct FixedSequence {
  using ChildTypes = Types<std::remove_cvref_t<Ts>...>;
  static constexpr std::size_t arity = sizeof...(Ts);

  static std::size_t add_children(const Tuple& tuple, auto& out) {
    std::apply([&](const auto&... children) { (out.add(children), ...); }, tuple);
    return arity;
  }
  static Tuple read_children(std::size_t /*arity*/, [[maybe_unused]] auto& in) {
    static_assert(!(std::is_reference_v<Ts> || ...), "a tuple of references cannot be rebuilt");
    // Braces evaluate from left to right.
    return Tuple{in.template read<std::remove_cv_t<Ts>>()...};
  }
};

template <class... Ts>
struct Sequence<std::tuple<Ts...>> : FixedSequence<std::tuple<Ts...>, Ts...> {
  static constexpr NodeKind kind = NodeKind::tuple;
  template <template <class> class Map>
  using Rebind = std::tuple<Map<Ts>...>;
};

template <class A, class B>
struct Sequence<std::pair<A, B>> : FixedSequence<std::pair<A, B>, A, B> {
  static constexpr NodeKind kind = NodeKind::tuple;
  template <template <class> class Map>
  using Rebind = std::pair<Map<A>, Map<B>>;
};

template <class T>
struct Sequence<std::vector<T>> {
  using ChildTypes = Types<T>;
  static constexpr NodeKind kind = NodeKind::list;
  static constexpr std::size_t arity = Reader::any_arity;
  template <template <class> class Map>
  using Rebind = std::vector<Map<T>>;

  static std::size_t add_children(const std::vector<T>& children, auto& out) {
    for (const T& child : children) out.add(child);
    return children.size();
  }
  static std::vector<T> read_children(std::size_t count, auto& in) {
    std::vector<T> children;
    children.reserve(count);
    while (children.size() < count) children.push_back(in.template read<T>());
    return children;
  }
};

template <class T, std::size_t N>
struct Sequence<std::array<T, N>> {
  using ChildTypes = Types<T>;
  static constexpr NodeKind kind = NodeKind::list;
  static constexpr std::size_t arity = N;
  template <template <class> class Map>
  using Rebind = std::array<Map<T>, N>;

  static std::size_t add_children(const std::array<T, N>& children, auto& out) {
    for (const T& child : children) out.add(child);
    return N;
  }
  static std::array<T, N> read_children(std::size_t /*arity*/, auto& in) {
    return [&]<std::size_t... Is>(std::index_sequence<Is...>) {
      return std::array<T, N>{(static_cast<void>(Is), in.template read<T>())...};
    }(std::make_index_sequence<N>());
  }
};

template <class T>
struct Sequence<std::optional<T>> {
  using ChildTypes = Types<T>;
  static constexpr NodeKind kind = NodeKind::optional;
  static constexpr std::size_t arity = Reader::any_arity;
  template <template <class> class Map>
  using Rebind = std::optional<Map<T>>;

  static std::size_t add_children(const std::optional<T>& child, auto& out) {
    if (child) out.add(*child);
    return child ? 1 : 0;
  }
  static std::optional<T> read_children(std::size_t count, auto& in) {
    if (count == 0) return std::nullopt;
    return std::optional<T>(std::in_place, in.template read<T>());
  }
};

template <>
struct Sequence<None> {
  using ChildTypes = Types<>;
  static constexpr NodeKind kind = NodeKind::none;
  static constexpr std::size_t arity = 0;
  template <template <class> class Map>
  using Rebind = None;

  static std::size_t add_children(None, auto& /*out*/) { return 0; }
  static None read_children(std::size_t /*arity*/, auto& /*in*/) { return none; }
};

template <class T>
concept IsSequence = requires { Sequence<T>::kind; };

template <IsSequence T>
struct Traits<T> : Sequence<T> {
  static void flatten(const T& value, auto& out) {
    const Builder::Mark start = out.open();
    out.close(start, Sequence<T>::kind, Sequence<T>::add_children(value, out));
  }
  static T unflatten(auto& in) {
    return Sequence<T>::read_children(in.take(Sequence<T>::kind, Sequence<T>::arity), in);
  }
};

template <class Dict, class K, class V>
struct SortedDict {
  static_assert(std::is_same_v<K, std::string> || std::is_integral_v<K>,
                "the keys of a map in a pytree are std::string or integers");
  using ChildTypes = Types<V>;
  static constexpr NodeKind kind = NodeKind::dict;

  static void flatten(const Dict& dict, auto& out) {
    std::vector<Key> keys;
    std::vector<const V*> values;
    keys.reserve(dict.size());
    values.reserve(dict.size());
    for (const auto& [key, value] : dict) {
      keys.push_back(Key::dict(key));
      values.push_back(&value);
    }
    const Builder::Mark start = out.open();
    for (const std::size_t position : sort_keys(keys)) out.add(*values[position]);
    out.close_dict(start, std::move(keys));
  }

  static Dict unflatten(auto& in) {
    const std::span<const Key> keys = in.take_dict();
    for (const Key& key : keys) {
      if (!fits(key)) in.refuse("a dict with keys of another type");
    }
    Dict dict;
    if constexpr (requires { dict.reserve(keys.size()); }) dict.reserve(keys.size());
    for (const Key& key : keys) dict.emplace_hint(dict.end(), unpack(key), in.template read<V>());
    return dict;
  }

  static bool fits(const Key& key) {
    if constexpr (std::is_integral_v<K>) {
      return Key::dict(unpack(key)) == key;
    } else {
      return key.has_name();
    }
  }
  static K unpack(const Key& key) {
    if constexpr (std::is_integral_v<K>) {
      return static_cast<K>(key.number());
    } else {
      return key.name();
    }
  }
};

template <class K, class V, class Compare>
struct Traits<std::map<K, V, Compare>> : SortedDict<std::map<K, V, Compare>, K, V> {
  template <template <class> class Map>
  using Rebind = std::map<K, Map<V>, Compare>;
};

// Known by its members, so that Abseil's and Boost's count, and no header of theirs is needed.
template <class T>
concept IsHashMap = requires(const T& dict, const typename T::key_type& key) {
  typename T::hasher;
  dict.at(key);
};

template <template <class...> class Table, class K, class V, class Hash, class Equal, class Alloc>
  requires IsHashMap<Table<K, V, Hash, Equal, Alloc>>
struct Traits<Table<K, V, Hash, Equal, Alloc>> : SortedDict<Table<K, V, Hash, Equal, Alloc>, K, V> {
  template <template <class> class Map>
  using Rebind = Table<K, Map<V>, Hash, Equal>;
};

template <class V>
struct Traits<FrozenDict<V>> {
  using ChildTypes = Types<V>;
  static constexpr NodeKind kind = NodeKind::frozen_dict;
  template <template <class> class Map>
  using Rebind = FrozenDict<Map<V>>;

  static void flatten(const FrozenDict<V>& dict, auto& out) {
    const Builder::Mark start = out.open();
    for (const auto& item : dict) out.add(item.second);
    out.close_frozen_dict(start, dict.index_);
  }

  static FrozenDict<V> unflatten(auto& in) {
    FrozenDict<V> dict;
    const std::span<const Key> keys = in.take_frozen_dict(dict.index_);
    dict.items_.reserve(keys.size());
    for (const Key& key : keys) dict.items_.emplace_back(key.name(), in.template read<V>());
    return dict;
  }
};

template <class T>
concept IsCustom = requires { typename Node<T>::Children; };

template <IsCustom T>
struct Traits<T> {
  using Children = Sequence<typename Node<T>::Children>;
  using Aux = typename Node<T>::Aux;
  using ChildTypes = typename Children::ChildTypes;
  template <template <class> class Map>
  using Rebind = T;

  static void flatten(const T& value, auto& out) {
    const Builder::Mark start = out.open();
    auto [children, aux] = Node<T>::flatten(value);
    const std::size_t arity = Children::add_children(children, out);
    out.close(start, NodeKind::custom, arity,
              std::make_shared<CustomData<Aux>>(Node<T>::name, std::move(aux), keys_of()));
  }

  static constexpr typename CustomData<Aux>::KeysOf keys_of() {
    if constexpr (requires(const Aux& given) { Node<T>::keys(given); }) {
      return [](const Aux& given) { return Node<T>::keys(given); };
    } else {
      return nullptr;
    }
  }

  static Decoder decoder() {
    return {NodeKind::custom, Node<T>::name,
            [](const char* name, std::span<const std::string> parts) {
              return CustomData<Aux>::decode(name, parts, keys_of());
            }};
  }

  static T unflatten(auto& in) {
    const std::size_t arity =
        in.take_custom(NodeKind::custom, Node<T>::name, typeid(CustomData<Aux>), Children::arity);
    const Aux& aux = static_cast<const CustomData<Aux>&>(in.data()).aux();
    return Node<T>::unflatten(aux, Children::read_children(arity, in));
  }
};

}  // namespace tracery::tree::detail
#pragma GCC visibility pop
