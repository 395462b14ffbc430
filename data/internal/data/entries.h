// A Data's entries themselves, for its readers and for code that changes them.
#pragma once

#include <tracery/data/data.h>

#include <tracery/support/error.h>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include "support/text.h"

namespace tracery::detail::inline data {

using DataEntries = std::vector<std::pair<std::string, DataEntry>>;

struct DataAccess {
  // The entries also answer to their names in other spellings, as the columns of a file do.
  static Data of_columns(DataEntries columns, const std::string& name);
  static auto& entries(Data& data) { return data.entries_; }
  static bool is_text(const Data& data, std::string_view key) {
    return !data.find(key).second.labels.empty();
  }
  static DataEntry& entry(Data& data, std::string_view key) {
    return data.entries_.at(data.find(key).first);
  }
};

// As a table's column with these cells would be read. Messages count its rows from 1, as lines.
DataEntry column_of_text(std::span<const char* const> cells);

// The model asked for an entry that the data lacks.
class MissingKey : public Error {
 public:
  MissingKey(const std::string& message, std::string_view name) : Error(message), key(name) {}
  std::string key;
};

}  // namespace tracery::detail::inline data
