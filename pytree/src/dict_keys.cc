// The keys of dictionaries: comparing and sorting them, and FrozenDict's lookup.
#include "dict_keys.h"

#include <absl/hash/hash.h>
#include <absl/strings/str_cat.h>
#include <tracery/support/error.h>

#include <algorithm>
#include <atomic>
#include <numeric>

#include "text.h"

namespace tracery::tree::detail {

bool DictKeys::equals(const StaticData& other) const {
  return keys == static_cast<const DictKeys&>(other).keys;
}

std::size_t DictKeys::hash() const { return absl::HashOf(keys); }

std::vector<std::size_t> sort_keys(std::vector<Key>& keys) {
  std::vector<std::size_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  if (!std::is_sorted(keys.begin(), keys.end())) {
    std::sort(order.begin(), order.end(), [&](auto a, auto b) { return keys[a] < keys[b]; });
    std::sort(keys.begin(), keys.end());
  }
  return order;
}

std::size_t KeyIndex::find(std::string_view key) const {
  if (keys_ == nullptr) return absent;
  const auto found = keys_->positions.find(absl::string_view(key.data(), key.size()));
  return found == keys_->positions.end() ? absent : found->second;
}

std::size_t KeyIndex::at(std::string_view key) const {
  const std::size_t position = find(key);
  if (position != absent) return position;
  std::string message = "there is no key " + quote(key);
  if (keys_ == nullptr || keys_->keys.empty()) throw Error(message + ": the dictionary is empty");

  constexpr std::size_t most_listed = 30;
  const std::vector<Key>& keys = keys_->keys;
  for (std::size_t i = 0; i < std::min(keys.size(), most_listed); ++i) {
    absl::StrAppend(&message, i == 0 ? "; the keys are " : ", ", quote(keys[i].name()));
  }
  if (keys.size() > most_listed) {
    absl::StrAppend(&message, " and ", keys.size() - most_listed, " more");
  }
  throw Error(message);
}

void KeyIndex::append(std::string_view key) {
  if (find(key) != absent) throw Error("the key " + quote(key) + " is given twice");
  if (keys_.use_count() != 1) {
    keys_ = keys_ != nullptr ? std::make_shared<DictKeys>(*keys_) : std::make_shared<DictKeys>();
  }
  // Another thread may just have dropped its share: its reads must come before these writes.
  std::atomic_thread_fence(std::memory_order_acquire);
  auto& table = const_cast<DictKeys&>(*keys_);
  table.keys.push_back(Key::dict(std::string(key)));
  try {
    table.positions.emplace(std::string(key), table.keys.size() - 1);
  } catch (...) {
    table.keys.pop_back();
    throw;
  }
}

}  // namespace tracery::tree::detail
