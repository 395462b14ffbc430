// What the readers of data files have in common.
#pragma once

#include <tracery/io/data.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tracery::detail {

using DataEntries = std::vector<std::pair<std::string, DataEntry>>;

struct DataAccess {
  static auto& entries(Data& data) { return data.entries_; }
  static DataEntry& entry(Data& data, std::string_view key) {
    return data.entries_.at(data.find(key).first);
  }
};

// The model asked for an entry that the data lacks.
class MissingKey : public Error {
 public:
  MissingKey(const std::string& message, std::string_view name) : Error(message), key(name) {}
  std::string key;
};

// A file's words, for a message. Cuts between characters, not inside one.
inline std::string shortened(std::string_view words, std::size_t limit = 40) {
  if (words.size() <= limit) return std::string(words);
  while (limit > 0 && (words[limit] & 0xC0) == 0x80) --limit;
  return std::string(words.substr(0, limit)) + "...";
}

}  // namespace tracery::detail
