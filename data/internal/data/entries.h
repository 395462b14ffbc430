// A Data's entries themselves, for its readers and for code that changes them.
#pragma once

#include <tracery/data/data.h>

#include <tracery/support/error.h>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include "support/text.h"

namespace tracery::detail::inline data {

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

}  // namespace tracery::detail::inline data
