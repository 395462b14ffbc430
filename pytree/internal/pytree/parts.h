// Static data of several fields as one string, for the `serialize` and `deserialize` of an Aux.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tracery::tree::detail {

class PartWriter {
 public:
  void text(std::string part) { parts_.push_back(std::move(part)); }
  void number(std::int64_t part) { text(std::to_string(part)); }
  // Their count, and then each.
  template <class Items, class Write>
  void list(const Items& items, const Write& write) {
    number(std::ssize(items));
    for (const auto& item : items) write(item);
  }

  std::string bytes() const;

 private:
  std::vector<std::string> parts_;
};

// Each member throws an Error if the next part is missing or is not what it asks for.
class PartReader {
 public:
  explicit PartReader(std::string_view bytes);

  std::string text();
  std::int64_t number(std::int64_t least, std::int64_t most);
  bool flag() { return number(0, 1) == 1; }
  template <class Read>
  void list(const Read& read) {
    for (std::int64_t left = number(0, std::ssize(parts_)); left > 0; --left) read();
  }
  void require_end() const;

 private:
  std::vector<std::string> parts_;
  std::size_t next_ = 0;
};

}  // namespace tracery::tree::detail
