// Writes a TreeDef as flatten meets the nodes, and enforces its limits.
#include <absl/strings/str_cat.h>
#include <tracery/pytree/detail/structure.h>
#include <tracery/support/error.h>

#include <algorithm>
#include <limits>

#include "dict_keys.h"
#include "entry.h"

namespace tracery::tree::detail {

namespace {

std::size_t depth_of(Entries entries) {
  std::size_t deepest = 0;
  std::vector<std::size_t> starts;  // of the open nodes' subtrees
  for (std::size_t i = entries.size(); i-- > 0;) {
    if (entries[i].kind == NodeKind::leaf) continue;
    while (!starts.empty() && starts.back() > i) starts.pop_back();
    starts.push_back(i + 1 - entries[i].num_nodes);
    deepest = std::max(deepest, starts.size());
  }
  return deepest;
}

}  // namespace

void check_limits(std::size_t depth, std::size_t num_nodes) {
  constexpr std::size_t max_nodes = std::numeric_limits<std::uint32_t>::max();
  if (depth > max_depth) {
    throw Error(absl::StrCat("the pytree is nested more than ", max_depth,
                             " levels deep, or contains itself"));
  }
  if (num_nodes > max_nodes)
    throw Error(absl::StrCat("the pytree has more than ", max_nodes, " nodes"));
}

Builder::Builder() : entries_(std::make_shared<std::vector<Entry>>()) {}

void Builder::add_leaf() {
  entries_->emplace_back();
  ++leaves_;
}

void Builder::add_subtree(const TreeDef& def) {
  const Entries added = TreeDefAccess::entries(def);
  check_limits(depth_ + depth_of(added), entries_->size() + added.size());
  entries_->insert(entries_->end(), added.begin(), added.end());
  leaves_ += def.num_leaves();
}

Builder::Mark Builder::open() {
  if (++depth_ > max_depth) check_limits(depth_, 0);
  return {entries_->size(), leaves_};
}

void Builder::close(Mark start, NodeKind kind, std::size_t arity,
                    std::shared_ptr<const StaticData> data) {
  check_limits(0, entries_->size() + 1);
  --depth_;
  // In place: moving in a temporary whose fields were just written stalls the processor.
  Entry& entry = entries_->emplace_back();
  entry.kind = kind;
  entry.arity = static_cast<std::uint32_t>(arity);
  entry.num_nodes = static_cast<std::uint32_t>(entries_->size() - start.nodes);
  entry.num_leaves = static_cast<std::uint32_t>(leaves_ - start.leaves);
  entry.data = std::move(data);
}

void Builder::close_like(Mark start, const TreeDef& model) {
  const Entry& root = TreeDefAccess::entries(model).back();
  close(start, root.kind, root.arity, root.data);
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

TreeDef Builder::finish() && { return TreeDefAccess::make(entries_); }

}  // namespace tracery::tree::detail
