// The static part of a dictionary node.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <tracery/pytree/detail/structure.h>

#include <string>
#include <vector>

namespace tracery::tree::detail {

class DictKeys final : public StaticData {
 public:
  bool equals(const StaticData& other) const override;
  std::size_t hash() const override;
  std::vector<Key> child_keys(std::size_t /*arity*/) const override { return keys; }
  bool can_have(std::size_t arity) const override { return arity == keys.size(); }

  std::vector<Key> keys;
  // Of each key, for a FrozenDict; a sorted dict is never searched.
  absl::flat_hash_map<std::string, std::size_t> positions;
};

}  // namespace tracery::tree::detail
