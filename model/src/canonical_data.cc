#include "model/model_program.h"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>

namespace tracery::detail::inline model {
namespace {

// A short array may be a view of one that the library shares, as those of `arange` are. A copy is
// also aligned, which counts for as long as it fits in a cache.
constexpr std::int64_t longest_always_copied = std::int64_t{1} << 20;

Array copy_of(const Array& array) {
  const NewArray copy(type_of(array));
  std::copy_n(packed_words(array), array.size(), copy.words);
  return copy.array;
}

std::string_view bytes_of(const Array& array) {
  return {reinterpret_cast<const char*>(packed_words(array)), array.size() * sizeof(Word)};
}

}  // namespace

Closure with_canonical_data(Closure closure) {
  std::map<std::pair<DType, std::string_view>, Array> by_elements;
  std::set<const void*> owners;
  for (Array& capture : closure.captures) {
    auto same = by_elements.find({capture.dtype(), bytes_of(capture)});
    if (same == by_elements.end()) {
      const ArrayNode& node = node_of(capture);
      const bool stays = capture.size() > longest_always_copied &&
                         is_row_major(capture.shape(), node.strides) &&
                         owners.insert(node.owner.get()).second;
      const Array own = stays ? capture : copy_of(capture);
      same = by_elements.emplace(std::pair{own.dtype(), bytes_of(own)}, own).first;
    }
    capture = view_of(same->second, capture.shape(), row_major_strides(capture.shape()));
  }
  return closure;
}

}  // namespace tracery::detail::inline model
