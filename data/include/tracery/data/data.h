// Data: the named arrays that a model is fitted to.
#pragma once

#include <tracery/core/array.h>
#include <tracery/core/location.h>
#include <tracery/data/coords.h>

#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

namespace detail::inline data {
struct DataAccess;

// The name of an entry, with the position of the expression that asks for it.
struct DataKey {
  template <std::convertible_to<std::string_view> Text>
  DataKey(const Text& text, Location where = Location::current()) : name(text) {
    note_location(where);
  }
  std::string_view name;
};

struct DataEntry {
  Array value{};
  std::string file{};   // empty if set by the program
  std::string fault{};  // why there is no value, which matters only once it is asked for
  std::vector<std::string> labels{};  // of a column of text
  // Gives its categories where they do not follow from a value, as for a column with a fault.
  std::function<DataEntry()> as_categories{};
  char decimal_mark = 0;  // that a column's points or commas were read by
  std::shared_ptr<const std::vector<std::int64_t>> lines{};  // of each row, in a table
};
}  // namespace detail::inline data

class Data {
 public:
  static constexpr std::int64_t max_file_bytes = std::int64_t{1} << 30;
  static constexpr std::int64_t max_columns = 100'000;
  static constexpr std::int64_t max_cell_bytes = std::int64_t{1} << 20;
  static constexpr std::int64_t max_elements = 100'000'000;  // of one array

  Data() = default;
  // Data{{"J", 2}, {"y", array({28.0, 8.0})}}
  Data(std::initializer_list<std::pair<std::string, Array>> entries);

  // Reads a table, whose columns become vectors, or numbers and arrays in one of Stan's formats:
  // JSON, or R's dump. NumPy's .npy file gives one entry, which is named after the file.
  static Data read(const std::string& path);
  // The same from memory. Messages call the text `name`.
  static Data from_json(std::string_view text, const std::string& name = "JSON text");
  static Data from_csv(std::string_view text, const std::string& name = "CSV text");
  static Data from_r_dump(std::string_view text, const std::string& name = "R text");

  // Adds the other's entries. A key in both is an error, and then nothing is added.
  void merge(const Data& other);
  // Adds an entry, or replaces it.
  void set(const std::string& key, Array value);

  // Failing an entry of exactly that name, "body_mass" also finds a table's column "Body Mass".
  Array operator[](detail::DataKey key) const;
  // Checks the shape too. An empty entry takes any empty shape, since `[]` cannot say "0 by 3".
  Array at(detail::DataKey key, const Shape& shape) const;
  // A single whole number, which may be written as 8, 8.0 or [8].
  std::int64_t integer(detail::DataKey key) const;
  // Any entry as categories: positions from 0 in its sorted labels, and NaN where it is missing.
  // A column of text is read this way in any case. While a model predicts from a fit, the labels
  // include those of the fit, so that each code keeps its meaning.
  Array codes(detail::DataKey key) const;
  std::vector<std::string> labels(detail::DataKey key) const;
  // A column of dates as days since 1970-01-01, with the time of day as a fraction, and NaN where
  // one is missing. A month or a quarter stands for its first day.
  Array days(detail::DataKey key) const;
  // The labels of every column of text. A plate that is named after a column takes them. Leaves
  // out an unsorted column with one row a label, whose plate could be in either order.
  Coords coords() const;

  bool contains(std::string_view key) const;
  bool empty() const { return entries_.empty(); }
  std::vector<std::string> keys() const;  // sorted

 private:
  friend struct detail::DataAccess;

  const std::pair<const std::string, detail::DataEntry>& find(std::string_view key) const;
  const detail::DataEntry& usable_entry(std::string_view key) const;
  Array categories(std::string_view key) const;
  static Data of_file(std::vector<std::pair<std::string, detail::DataEntry>> entries,
                      const std::string& file);
  void check_is_new(const std::string& key, const detail::DataEntry& entry) const;
  void add(const std::string& key, detail::DataEntry entry);

  std::map<std::string, detail::DataEntry, std::less<>> entries_;
  std::vector<std::string> files_;
  std::multimap<std::string, std::string> columns_;  // from a folded name to its keys
  // Columns as they would be if their table's header were a title, and the header further down.
  std::vector<std::shared_ptr<const Data>> below_titles_;
  std::string notes_;  // on skipped lines, for the message about a missing key
};

}  // namespace tracery
#pragma GCC visibility pop
