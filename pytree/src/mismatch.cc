// Finds where two structures first differ, and says how.
#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_cat.h>
#include <tracery/pytree/tree_def.h>
#include <tracery/support/error.h>

#include <algorithm>

#include "entry.h"
#include "text.h"

namespace tracery::tree {
namespace detail {
namespace {

const Key* first_not_among(const std::vector<Key>& keys, const std::vector<Key>& others) {
  const absl::flat_hash_set<Key> present(others.begin(), others.end());
  const auto found = std::find_if(keys.begin(), keys.end(),
                                  [&](const Key& key) { return !present.contains(key); });
  return found == keys.end() ? nullptr : &*found;
}

// What may be hard to see in the printed forms of two nodes that differ; often nothing.
std::string explain(const Entry& expected, const Entry& found) {
  if (expected.kind != found.kind) return "";
  if (expected.data == nullptr) {
    return absl::StrCat(" (length ", found.arity, " instead of ", expected.arity, ")");
  }
  if (expected.data->name() != found.data->name()) return "";
  const std::vector<Key> expected_keys = child_keys(expected);
  const std::vector<Key> found_keys = child_keys(found);
  if (const Key* key = first_not_among(expected_keys, found_keys)) {
    return absl::StrCat(" (", to_string(*key), " is missing)");
  }
  if (const Key* key = first_not_among(found_keys, expected_keys)) {
    return absl::StrCat(" (", to_string(*key), " is extra)");
  }
  return expected_keys == found_keys ? " (the static data differ)"
                                     : " (the keys are in another order)";
}

std::string contrast(Entries expected, Entries found) {
  const std::string a = format(expected);
  const std::string b = format(found);
  const std::size_t focus = std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
  return absl::StrCat("expected ", shorten(a, focus), " but found ", shorten(b, focus),
                      explain(expected.back(), found.back()));
}

using Agree = bool (*)(const Entry&, const Entry&);

// Walks both structures in step, and describes the first nodes that do not agree. With `subtrees`,
// a leaf of `expected` agrees with anything, and what stands there is appended.
std::string compare(const TreeDef& expected, const TreeDef& found, Agree agree,
                    std::vector<TreeDef>* subtrees) {
  const Entries a = TreeDefAccess::entries(expected);
  const Entries b = TreeDefAccess::entries(found);
  std::vector<std::uint32_t> pending_a{static_cast<std::uint32_t>(a.size() - 1)};
  std::vector<std::uint32_t> pending_b{static_cast<std::uint32_t>(b.size() - 1)};
  while (!pending_a.empty()) {
    const std::uint32_t i = pending_a.back();
    const std::uint32_t j = pending_b.back();
    pending_a.pop_back();
    pending_b.pop_back();
    if (subtrees != nullptr && a[i].kind == NodeKind::leaf) {
      subtrees->push_back(found.subtree(j));
      continue;
    }
    if (!agree(a[i], b[j])) {
      const KeyPath path = path_to(a, i);
      std::string text = absl::StrCat("the structures differ ", describe_place(path), ": ",
                                      contrast(subtree(a, i), subtree(b, j)));
      if (!path.empty()) {
        absl::StrAppend(&text, "; in all, expected ", shorten(to_string(expected)), " but found ",
                        shorten(to_string(found)));
      }
      return text;
    }
    push_children(a.data(), i, pending_a);
    push_children(b.data(), j, pending_b);
  }
  return "";
}

std::vector<TreeDef> split(const char* function, const TreeDef& prefix, const TreeDef& whole,
                           Agree agree) {
  std::vector<TreeDef> subtrees;
  const std::string mismatch = compare(prefix, whole, agree, &subtrees);
  if (!mismatch.empty()) throw Error(absl::StrCat(function, ": ", mismatch));
  return subtrees;
}

}  // namespace

std::vector<TreeDef> subtrees_at(const TreeDef& prefix, const TreeDef& whole) {
  return split("tree::flatten_up_to", prefix, whole, same_node);
}

std::vector<TreeDef> iterables_at(const TreeDef& prefix, const TreeDef& whole) {
  return split("tree::from_iterable_tree", prefix, whole, [](const Entry& a, const Entry& b) {
    return b.kind != NodeKind::leaf && a.arity == b.arity;
  });
}

void require_same_structure(const char* function, const TreeDef& expected, const TreeDef& found) {
  if (expected != found)
    throw Error(absl::StrCat(function, ": ", describe_mismatch(expected, found)));
}

void require_num_leaves(const char* function, const TreeDef& def, std::size_t num_leaves) {
  if (num_leaves == def.num_leaves()) return;
  throw Error(absl::StrCat(function, ": the number of leaves is ", num_leaves, " but ",
                           shorten(to_string(def)), " has ", def.num_leaves()));
}

void refuse_as_leaf(const TreeDef& def) {
  throw Error("Tree::leaf: the tree is not a leaf but " + shorten(to_string(def)));
}

}  // namespace detail

std::string describe_mismatch(const TreeDef& expected, const TreeDef& found) {
  return detail::compare(expected, found, detail::same_node, nullptr);
}

}  // namespace tracery::tree
