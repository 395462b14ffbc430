#include <absl/hash/hash.h>
#include <absl/strings/str_cat.h>
#include <tracery/pytree/key.h>

#include <ostream>

#include "text.h"

namespace tracery::tree {

std::size_t Key::hash() const { return absl::HashOf(kind_, number_, name_); }

std::string to_string(const Key& key) {
  switch (key.kind()) {
    case Key::Kind::attribute:
      return absl::StrCat(".", key.name());
    case Key::Kind::flat_index:
      return absl::StrCat("[<flat index ", key.number(), ">]");
    default:
      return absl::StrCat("[", detail::literal(key), "]");
  }
}

std::string to_string(const KeyPath& path) {
  std::string text;
  for (const Key& key : path) text += to_string(key);
  return text;
}

std::ostream& operator<<(std::ostream& out, const Key& key) { return out << to_string(key); }

}  // namespace tracery::tree
