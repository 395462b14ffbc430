// Structures as text, in JAX's notation.
#include <absl/strings/str_cat.h>
#include <tracery/pytree/none.h>
#include <tracery/pytree/tree_def.h>

#include <sstream>

#include "entry.h"
#include "text.h"

namespace tracery::tree {
namespace detail {
namespace {

// The text before and after a node's children.
std::pair<std::string, const char*> brackets(const Entry& node) {
  switch (node.kind) {
    case NodeKind::leaf:
      return {"*", ""};
    case NodeKind::none:
      return {"None", ""};
    case NodeKind::tuple:
      return {"(", node.arity == 1 ? ",)" : ")"};
    case NodeKind::list:
      return {"[", "]"};
    case NodeKind::optional:
      return {"Optional(", ")"};
    case NodeKind::dict:
      return {"{", "}"};
    case NodeKind::frozen_dict:
      return {"FrozenDict({", "})"};
    case NodeKind::named_tuple:
      return {absl::StrCat("CustomNode(namedtuple[", std::string(node.data->name()), "], ["), "])"};
    case NodeKind::dataclass:
    case NodeKind::custom:
      break;
  }
  std::ostringstream out;
  out.imbue(std::locale::classic());  // a host may have set one with a decimal comma
  node.data->print(out);
  const std::string aux = out.view().empty() ? "" : absl::StrCat("[", out.str(), "]");
  return {absl::StrCat("CustomNode(", std::string(node.data->name()), aux, ", ["), "])"};
}

struct OpenNode {
  const char* closing;
  std::size_t arity;
  std::vector<Key> labels;
  std::size_t printed = 0;
};

}  // namespace

std::string format(Entries entries) {
  std::string text;
  std::vector<std::uint32_t> pending{static_cast<std::uint32_t>(entries.size() - 1)};
  std::vector<OpenNode> open;
  while (!pending.empty()) {
    const std::uint32_t position = pending.back();
    pending.pop_back();
    push_children(entries.data(), position, pending);
    if (!open.empty()) {
      OpenNode& parent = open.back();
      if (parent.printed > 0) text += ", ";
      if (!parent.labels.empty()) text += literal(parent.labels[parent.printed]) + ": ";
      ++parent.printed;
    }

    const Entry& node = entries[position];
    const auto [opening, closing] = brackets(node);
    text += opening;
    open.push_back(
        {closing, node.arity, is_dict(node.kind) ? child_keys(node) : std::vector<Key>()});
    for (; !open.empty() && open.back().printed == open.back().arity; open.pop_back()) {
      text += open.back().closing;
    }
  }
  return text;
}

}  // namespace detail

std::string to_string(const TreeDef& def) {
  return absl::StrCat("PyTreeDef(", detail::format(detail::TreeDefAccess::entries(def)), ")");
}

std::ostream& operator<<(std::ostream& out, const TreeDef& def) { return out << to_string(def); }

}  // namespace tracery::tree

std::ostream& tracery::operator<<(std::ostream& out, None /*none*/) { return out << "None"; }
