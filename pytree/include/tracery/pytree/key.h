// Keys name a node's children, and a path of them leads from the root of a pytree to a leaf.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery::tree {

class Key {
 public:
  enum class Kind : std::uint8_t { index, dict, attribute, flat_index };

  // [0]
  static Key index(std::size_t position) {
    return {Kind::index, static_cast<std::int64_t>(position)};
  }
  // ['name'] or [-1]
  static Key dict(std::string name) { return {Kind::dict, std::move(name)}; }
  static Key dict(std::int64_t number) { return {Kind::dict, number}; }
  // .name
  static Key attribute(std::string name) { return {Kind::attribute, std::move(name)}; }
  // [<flat index 0>], for a child of a custom node that does not name its children.
  static Key flat_index(std::size_t position) {
    return {Kind::flat_index, static_cast<std::int64_t>(position)};
  }

  Kind kind() const { return kind_; }
  // A key holds either a name or a number.
  bool has_name() const { return has_name_; }
  const std::string& name() const { return name_; }
  std::int64_t number() const { return number_; }

  auto operator<=>(const Key&) const = default;
  std::size_t hash() const;

 private:
  Key(Kind kind, std::int64_t number) : kind_(kind), number_(number) {}
  Key(Kind kind, std::string name) : kind_(kind), has_name_(true), name_(std::move(name)) {}

  Kind kind_;
  bool has_name_ = false;
  std::int64_t number_ = 0;
  std::string name_;
};

using KeyPath = std::vector<Key>;

std::string to_string(const Key& key);
// "[0]['a'].loc"; empty for the root.
std::string to_string(const KeyPath& path);
std::ostream& operator<<(std::ostream& out, const Key& key);

}  // namespace tracery::tree
#pragma GCC visibility pop

template <>
struct std::hash<tracery::tree::Key> {
  std::size_t operator()(const tracery::tree::Key& key) const { return key.hash(); }
};
