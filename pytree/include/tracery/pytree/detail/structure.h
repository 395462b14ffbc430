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
#include <string>
#include <string_view>
#include <typeinfo>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery::tree::detail {

// The static part of a node: a dictionary's keys, or a custom node's name and Aux.
class StaticData {
 public:
  virtual ~StaticData() = default;

  virtual std::string_view name() const { return {}; }
  // `other` has the same dynamic type and name.
  virtual bool equals(const StaticData& other) const = 0;
  virtual std::size_t hash() const = 0;
  virtual void print(std::ostream& /*out*/) const {}
  virtual std::vector<Key> child_keys(std::size_t arity) const;
  virtual bool can_have(std::size_t /*arity*/) const { return true; }
  virtual const void* find_aux(const std::type_info& /*type*/) const { return nullptr; }
  // Appends the Aux as text. False if its type cannot be saved.
  virtual bool encode(std::vector<std::string>& /*parts*/) const { return false; }
};

// Restores the static data of one type of node. `decode` gives null for parts that do not fit.
struct Decoder {
  NodeKind kind;
  const char* name;
  std::shared_ptr<const StaticData> (*decode)(const char* name, std::span<const std::string> parts);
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
  void add_subtree(const TreeDef& def);
  Mark open();
  void close(Mark start, NodeKind kind, std::size_t arity,
             std::shared_ptr<const StaticData> data = nullptr);
  // With the root node of `model`.
  void close_like(Mark start, const TreeDef& model);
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
  TreeDef take_subtree();
  // Returns the number of children.
  std::size_t take(NodeKind kind, std::size_t arity = any_arity);
  std::span<const Key> take_dict();
  std::span<const Key> take_frozen_dict(KeyIndex& index);
  std::size_t take_custom(NodeKind kind, std::string_view name, const std::type_info& data_type,
                          std::size_t arity);

  // These two are about the node taken last.
  const StaticData& data() const;
  [[noreturn]] void refuse(std::string_view wanted) const;

 private:
  const Entry& advance();

  const TreeDef* def_;
  const Entry* entries_;
  std::vector<std::uint32_t> pending_;
  std::uint32_t current_ = 0;
};

// The errors start with the name of the calling `function`.
void require_same_structure(const char* function, const TreeDef& expected, const TreeDef& found);
void require_num_leaves(const char* function, const TreeDef& def, std::size_t num_leaves);

// `def` with one of `subtrees` in the place of each leaf.
TreeDef graft(const TreeDef& def, const std::vector<TreeDef>& subtrees);

// The subtrees of `whole` at the leaves of `prefix`. Above them the nodes must be equal or, in the
// second form, have as many children.
std::vector<TreeDef> subtrees_at(const TreeDef& prefix, const TreeDef& whole);
std::vector<TreeDef> iterables_at(const TreeDef& prefix, const TreeDef& whole);

// A dict, whose keys are sorted, or a FrozenDict. Repeated or mixed keys are an Error.
NodeData dict_node(NodeKind kind, std::vector<Key> keys);

// The position among the root's children of the one that has this key.
std::size_t find_child(const TreeDef& def, const Key& key);

[[noreturn]] void refuse_as_leaf(const TreeDef& def);

}  // namespace tracery::tree::detail
#pragma GCC visibility pop
