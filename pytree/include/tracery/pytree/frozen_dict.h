// FrozenDict: a dictionary with string keys that keeps its order, also as a pytree. Lookups give
// read-only values; only `set` changes it.
#pragma once

#include <tracery/support/error.h>

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

namespace tree::detail {

class DictKeys;
template <class T>
struct Traits;

// The position of each key. Copies and treedefs share one table until a key is added, so
// flattening and rebuilding a dictionary hashes nothing.
class KeyIndex {
 public:
  static constexpr std::size_t absent = ~std::size_t{0};

  std::size_t find(std::string_view key) const;
  // These throw an Error for a key that is absent, and one that is present, respectively.
  std::size_t at(std::string_view key) const;
  void append(std::string_view key);

 private:
  friend class Builder;
  friend class Reader;

  std::shared_ptr<const DictKeys> keys_;
};

}  // namespace tree::detail

template <class V>
class FrozenDict {
 public:
  using value_type = std::pair<std::string, V>;
  using const_iterator = typename std::vector<value_type>::const_iterator;

  FrozenDict() = default;
  // A repeated key is an Error.
  FrozenDict(std::initializer_list<value_type> items) : items_(items) {
    for (const value_type& item : items_) index_.append(item.first);
  }

  std::size_t size() const { return items_.size(); }
  bool empty() const { return items_.empty(); }
  const_iterator begin() const { return items_.begin(); }
  const_iterator end() const { return items_.end(); }

  bool contains(std::string_view key) const { return find(key) != nullptr; }
  // Null when the key is absent.
  const V* find(std::string_view key) const {
    const std::size_t position = index_.find(key);
    return position == Index::absent ? nullptr : &items_[position].second;
  }
  // An absent key is an Error that names the keys present.
  const V& at(std::string_view key) const { return items_[index_.at(key)].second; }
  const V& operator[](std::string_view key) const { return at(key); }

  // Adds the key at the end or, if it is present, replaces its value and keeps its place.
  void set(std::string_view key, V value) {
    const std::size_t position = index_.find(key);
    if (position != Index::absent) {
      items_[position].second = std::move(value);
      return;
    }
    items_.emplace_back(std::string(key), std::move(value));
    try {
      index_.append(items_.back().first);
    } catch (...) {
      items_.pop_back();
      throw;
    }
  }

  // Order matters.
  bool operator==(const FrozenDict& other) const { return items_ == other.items_; }

 private:
  using Index = tree::detail::KeyIndex;
  friend struct tree::detail::Traits<FrozenDict>;

  std::vector<value_type> items_;
  Index index_;
};

}  // namespace tracery
#pragma GCC visibility pop
