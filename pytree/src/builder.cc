// Writes a TreeDef as flatten meets the nodes, and enforces its limits.
#include <absl/strings/str_cat.h>
#include <tracery/pytree/detail/structure.h>
#include <tracery/pytree/error.h>

#include <limits>

#include "pytree/src/dict_keys.h"
#include "pytree/src/entry.h"

namespace tracery::tree::detail {

Builder::Builder() : entries_(std::make_shared<std::vector<Entry>>()) {}

void Builder::add_leaf() {
  entries_->emplace_back();
  ++leaves_;
}

Builder::Mark Builder::open() {
  if (++depth_ > max_depth) {
    throw Error(absl::StrCat("tree::flatten: the value is nested more than ", max_depth,
                             " levels deep, or contains itself"));
  }
  return {entries_->size(), leaves_};
}

void Builder::close(Mark start, NodeKind kind, std::size_t arity,
                    std::shared_ptr<const NodeData> data) {
  constexpr std::size_t max_nodes = std::numeric_limits<std::uint32_t>::max();
  if (entries_->size() >= max_nodes) {
    throw Error(absl::StrCat("tree::flatten: the value has more than ", max_nodes, " nodes"));
  }
  --depth_;
  entries_->push_back({kind, static_cast<std::uint32_t>(arity),
                       static_cast<std::uint32_t>(entries_->size() - start.nodes + 1),
                       static_cast<std::uint32_t>(leaves_ - start.leaves), std::move(data)});
}

void Builder::close_dict(Mark start, std::vector<Key> sorted_keys) {
  const std::size_t arity = sorted_keys.size();
  auto data = std::make_shared<DictKeys>();
  data->keys = std::move(sorted_keys);
  close(start, NodeKind::dict, arity, std::move(data));
}

void Builder::close_frozen_dict(Mark start, const KeyIndex& index) {
  auto data = index.keys_ != nullptr ? index.keys_ : std::make_shared<DictKeys>();
  const std::size_t arity = data->keys.size();
  close(start, NodeKind::frozen_dict, arity, std::move(data));
}

TreeDef Builder::finish() && { return TreeDefAccess::make(std::move(entries_)); }

}  // namespace tracery::tree::detail
