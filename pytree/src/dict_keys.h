// The static part of a dictionary node.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <tracery/pytree/detail/structure.h>

#include <string>
#include <vector>

namespace tracery::tree::detail {

class DictKeys final : public NodeData {
 public:
  bool equals(const NodeData& other) const override;
  std::size_t hash() const override;
  std::vector<Key> child_keys(std::size_t /*arity*/) const override { return keys; }

  std::vector<Key> keys;
  // Of each key, for a FrozenDict; a sorted dict is never searched.
  absl::flat_hash_map<std::string, std::size_t> positions;
};

}  // namespace tracery::tree::detail
