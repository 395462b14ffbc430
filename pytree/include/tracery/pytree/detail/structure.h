// The type-erased half of flatten and unflatten: it writes and reads a TreeDef node by node.
#pragma once

#include <tracery/pytree/frozen_dict.h>
#include <tracery/pytree/key.h>
#include <tracery/pytree/tree_def.h>

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <span>
#include <string_view>
#include <typeinfo>
#include <vector>

namespace tracery::tree::detail {

// The static part of a node: a dictionary's keys, or a custom node's name and Aux.
class NodeData {
 public:
  virtual ~NodeData() = default;

  virtual std::string_view name() const { return {}; }
  // `other` has the same dynamic type and name.
  virtual bool equals(const NodeData& other) const = 0;
  virtual std::size_t hash() const = 0;
  virtual void print(std::ostream& /*out*/) const {}
  virtual std::vector<Key> child_keys(std::size_t arity) const;
};

// Takes the nodes of a pytree depth first: `open`, then the children, then a `close`.
class Builder {
 public:
  // Where a node's subtree starts.
  struct Mark {
    std::size_t nodes;
    std::size_t leaves;
  };

  Builder();

  void add_leaf();
  Mark open();
  void close(Mark start, NodeKind kind, std::size_t arity,
             std::shared_ptr<const NodeData> data = nullptr);
  void close_dict(Mark start, std::vector<Key> sorted_keys);
  void close_frozen_dict(Mark start, const KeyIndex& index);
  TreeDef finish() &&;

 private:
  std::shared_ptr<std::vector<Entry>> entries_;
  std::size_t leaves_ = 0;
  int depth_ = 0;
};

// Sorts the keys, and returns the position that each had before.
std::vector<std::size_t> sort_keys(std::vector<Key>& keys);

// Gives the nodes of a TreeDef depth first, parents before children. Each `take` throws an Error
// with the key path if the next node is not what the C++ type being rebuilt has there.
class Reader {
 public:
  static constexpr std::size_t any_arity = ~std::size_t{0};

  // `def` must outlive the reader.
  Reader(const TreeDef& def, std::size_t num_leaves);

  NodeKind next_kind() const;
  void take_leaf();
  // Returns the number of children.
  std::size_t take(NodeKind kind, std::size_t arity = any_arity);
  std::span<const Key> take_dict();
  std::span<const Key> take_frozen_dict(KeyIndex& index);
  std::size_t take_custom(std::string_view name, const std::type_info& data_type,
                          std::size_t arity);

  // These two are about the node taken last.
  const NodeData& data() const;
  [[noreturn]] void refuse(std::string_view wanted) const;

 private:
  const Entry& advance();

  const TreeDef* def_;
  const Entry* entries_;
  std::vector<std::uint32_t> pending_;
  std::uint32_t current_ = 0;
};

void require_same_structure(const TreeDef& first, const TreeDef& other);

}  // namespace tracery::tree::detail
