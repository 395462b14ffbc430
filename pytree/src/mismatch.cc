// Finds where two structures first differ, and says how.
#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_cat.h>
#include <tracery/pytree/error.h>
#include <tracery/pytree/tree_def.h>

#include <algorithm>

#include "pytree/src/entry.h"
#include "pytree/src/text.h"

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

}  // namespace

void require_same_structure(const TreeDef& first, const TreeDef& other) {
  if (first != other) throw Error("tree::map: " + describe_mismatch(first, other));
}

}  // namespace detail

std::string describe_mismatch(const TreeDef& expected, const TreeDef& found) {
  const detail::Entries a = detail::TreeDefAccess::entries(expected);
  const detail::Entries b = detail::TreeDefAccess::entries(found);
  std::vector<std::uint32_t> pending_a{static_cast<std::uint32_t>(a.size() - 1)};
  std::vector<std::uint32_t> pending_b{static_cast<std::uint32_t>(b.size() - 1)};
  while (!pending_a.empty()) {
    const std::uint32_t i = pending_a.back();
    const std::uint32_t j = pending_b.back();
    if (!detail::same_node(a[i], b[j])) {
      const KeyPath path = detail::path_to(a, i);
      std::string text =
          absl::StrCat("the structures differ ", detail::describe_place(path), ": ",
                       detail::contrast(detail::subtree(a, i), detail::subtree(b, j)));
      if (!path.empty()) {
        absl::StrAppend(&text, "; in all, expected ", detail::shorten(to_string(expected)),
                        " but found ", detail::shorten(to_string(found)));
      }
      return text;
    }
    pending_a.pop_back();
    pending_b.pop_back();
    detail::push_children(a.data(), i, pending_a);
    detail::push_children(b.data(), j, pending_b);
  }
  return "";
}

}  // namespace tracery::tree
