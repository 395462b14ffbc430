#include <tracery/data/data.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iomanip>

#include "codes.h"
#include "core/origin.h"
#include "csv/calendar.h"
#include "csv/cells.h"
#include "csv/table.h"
#include "data/column_scope.h"
#include "data/entries.h"
#include "json_data.h"
#include "npy/npy.h"
#include "r_dump.h"
#include "support/files.h"

namespace tracery {
namespace {

using detail::ColumnScope;
using detail::DataEntry;
using detail::fail;
using detail::folded;
using detail::text;

std::string listed(const std::vector<std::string>& names) {
  constexpr std::size_t most_shown = 40;
  std::string list;
  for (std::size_t i = 0; i < std::min(names.size(), most_shown); ++i) {
    list += text(i > 0 ? ", '" : "'", detail::shortened(names[i], 80), "'");
  }
  if (names.size() > most_shown) list += text(" and ", names.size() - most_shown, " more");
  return list;
}

std::string described(std::string_view key, const DataEntry& entry) {
  return text("data: '", key, "'", entry.file.empty() ? "" : text(" in '", entry.file, "'"));
}

std::string source_of(const DataEntry& entry) {
  return entry.file.empty() ? "the program" : text("'", entry.file, "'");
}

DataEntry entry_of(const std::string& key, Array value) {
  if (!value.has_value()) throw Error(text("data: the array given for '", key, "' has no value"));
  return {.value = std::move(value)};
}

void check_is_text(std::string_view bytes, const std::string& file) {
  const std::size_t place = bytes.find('\0');
  if (place == std::string_view::npos) return;
  const std::string_view before = bytes.substr(0, place);
  const auto lines = std::max(std::ranges::count(before, '\n'), std::ranges::count(before, '\r'));
  throw Error(text("data: '", file, "', line ", lines + 1,
                   ": a zero byte shows that this is not text in UTF-8, but perhaps UTF-16 or a "
                   "workbook; save it with the encoding UTF-8 (in Excel, as \"CSV UTF-8\")"));
}

enum class Format { table, json, r_dump, npy };

// The contents decide where they can, since a pipe has no extension and a file's may be wrong.
Format format_of(const std::string& path, std::string_view bytes) {
  const std::string extension = folded(path.substr(path.rfind('.') + 1));
  if (bytes.starts_with(detail::npy_signature) || extension == "npy") return Format::npy;
  if (extension == "npz") {
    throw Error(
        text("data: '", path, "' is a ZIP archive of .npy files. Unpack it, and give each"));
  }
  detail::consume(bytes, detail::byte_order_mark);
  bytes = detail::trimmed(bytes);
  if (bytes.starts_with('{') || extension == "json") return Format::json;
  if (detail::starts_as_r_dump(bytes) || extension == "r") return Format::r_dump;
  if (extension == "csv" || extension == "tsv") return Format::table;
  const bool is_json = bytes.starts_with('[') || bytes.starts_with("//") || bytes.starts_with("/*");
  return is_json ? Format::json : Format::table;
}

}  // namespace

Data::Data(std::initializer_list<std::pair<std::string, Array>> entries) {
  for (const auto& [key, value] : entries) add(key, entry_of(key, value));
}

Data Data::read(const std::string& path) {
  const std::string bytes = detail::read_file(path, max_file_bytes);
  const Format format = format_of(path, bytes);
  if (format == Format::npy) {
    const Array value = detail::parse_npy(bytes, path, max_elements);
    return of_file({{std::filesystem::path(path).stem(), {.value = value, .file = path}}}, path);
  }
  if (format == Format::table) return from_csv(bytes, path);
  return format == Format::json ? from_json(bytes, path) : from_r_dump(bytes, path);
}

Data Data::of_file(detail::DataEntries entries, const std::string& file) {
  Data data;
  data.files_ = {file};
  for (auto& [key, entry] : entries) data.add(key, std::move(entry));
  return data;
}

Data detail::DataAccess::of_columns(DataEntries columns, const std::string& name) {
  Data data = Data::of_file(std::move(columns), name);
  for (const auto& entry : data.entries_) data.columns_.emplace(folded(entry.first), entry.first);
  return data;
}

Data Data::from_json(std::string_view text, const std::string& name) {
  check_is_text(text, name);
  return of_file(detail::parse_json_data(text, name, max_elements), name);
}

Data Data::from_r_dump(std::string_view text, const std::string& name) {
  check_is_text(text, name);
  return of_file(detail::parse_r_dump(text, name, max_elements), name);
}

Data Data::from_csv(std::string_view text, const std::string& name) {
  check_is_text(text, name);
  const auto of_columns = [&](detail::DataEntries columns) {
    return detail::DataAccess::of_columns(std::move(columns), name);
  };
  detail::csv::Table table = detail::csv::parse_table(text, name, max_elements);
  Data data = of_columns(std::move(table.columns));
  if (!table.note.empty()) data.notes_ = "; " + table.note;
  if (!table.below_title.empty()) {
    data.below_titles_ = {std::make_shared<Data>(of_columns(std::move(table.below_title)))};
  }
  return data;
}

void Data::merge(const Data& other) {
  for (const auto& [key, entry] : other.entries_) check_is_new(key, entry);
  for (const auto& column : other.columns_) {
    if (!entries_.contains(column.second)) columns_.insert(column);
  }
  for (const auto& entry : other.entries_) entries_.insert(entry);
  below_titles_.insert(below_titles_.end(), other.below_titles_.begin(), other.below_titles_.end());
  notes_ += other.notes_;
  for (const std::string& file : other.files_) {
    if (std::ranges::count(files_, file) == 0) files_.push_back(file);
  }
}

void Data::set(const std::string& key, Array value) {
  entries_.insert_or_assign(key, detail::as_column(key, entry_of(key, std::move(value))));
}

void Data::add(const std::string& key, DataEntry entry) {
  check_is_new(key, entry);
  entries_.emplace(key, detail::as_column(key, std::move(entry)));
}

void Data::check_is_new(const std::string& key, const DataEntry& entry) const {
  const auto found = entries_.find(key);
  if (found == entries_.end()) return;
  const DataEntry& earlier = found->second;
  // Every file may have its own "description".
  if (!earlier.value.has_value() && !entry.value.has_value()) return;
  throw Error(text("data: '", key, "' is given twice, in ", source_of(earlier),
                   earlier.file == entry.file ? "" : " and in " + source_of(entry)));
}

const std::pair<const std::string, DataEntry>& Data::find(std::string_view key) const {
  auto found = entries_.find(key);
  if (found == entries_.end()) {
    std::vector<std::string> alike;
    for (auto [column, end] = columns_.equal_range(folded(key)); column != end; ++column) {
      alike.push_back(column->second);
    }
    if (alike.size() > 1) fail("data: '", key, "' could be any of the columns ", listed(alike));
    if (!alike.empty()) found = entries_.find(alike[0]);
  }
  if (found != entries_.end()) return *found;
  for (const auto& other : below_titles_) {
    if (other->contains(key)) return other->find(key);
  }
  if (entries_.empty() && files_.empty()) {
    fail("data: the model needs '", key, "', but no data was given; pass --data FILE");
  }
  throw detail::MissingKey(
      detail::at_origin(text(
          "data: no key '", key, "'", files_.empty() ? "" : " in " + listed(files_),
          entries_.empty() ? "; there are no keys" : "; the keys are " + listed(keys()), notes_)),
      key);
}

const DataEntry& Data::usable_entry(std::string_view key) const {
  const auto& [name, entry] = find(key);
  if (!entry.value.has_value()) fail(described(name, entry), " ", entry.fault);
  return entry;
}

Array Data::categories(std::string_view key) const {
  const auto& [name, entry] = find(key);
  const DataEntry coded = detail::categories_of(entry);
  if (!coded.value.has_value()) fail(described(name, entry), " ", coded.fault);
  return coded.value;
}

bool Data::contains(std::string_view key) const {
  return entries_.contains(key) || columns_.contains(folded(key)) ||
         std::ranges::any_of(below_titles_,
                             [&](const auto& other) { return other->contains(key); });
}

Array Data::operator[](detail::DataKey key) const {
  return ColumnScope::values_of(usable_entry(key.name).value);
}

Array Data::at(detail::DataKey key, const Shape& shape) const {
  const DataEntry& entry = usable_entry(key.name);
  const Array& value = entry.value;
  if (value.shape() == shape) return ColumnScope::values_of(value);
  if (value.size() == 0 && shape.elements() == 0) {
    return {std::vector<std::int64_t>{}, shape, value.dtype()};
  }
  fail(described(key.name, entry), " has shape ", value.shape(), ", but the model needs ", shape);
}

std::int64_t Data::integer(detail::DataKey key) const {
  const DataEntry& entry = usable_entry(key.name);
  const Array& value = entry.value;
  if (value.size() != 1) {
    fail(described(key.name, entry), " must be one integer, but has shape ", value.shape());
  }
  if (value.dtype() != DType::f64) return value.integers()[0];
  const double number = value.reals()[0];
  if (number != std::trunc(number) || std::abs(number) >= 0x1p63) {
    fail(described(key.name, entry), " must be an integer, not ", std::setprecision(17), number);
  }
  return static_cast<std::int64_t>(number);
}

Array Data::codes(detail::DataKey key) const {
  return ColumnScope::values_of(categories(key.name));
}

std::vector<std::string> Data::labels(detail::DataKey key) const {
  const detail::ColumnPointer column = detail::column_of(categories(key.name));
  return column ? ColumnScope::labels_of(column) : find(key.name).second.labels;
}

Array Data::days(detail::DataKey key) const {
  const DataEntry& entry = usable_entry(key.name);
  const detail::ColumnPointer column = detail::column_of(entry.value);
  if (!column || column->labels.empty())
    fail(described(key.name, entry), " holds numbers, and not dates such as 2024-01-31");
  const detail::csv::Days found = detail::csv::days_of(column->labels);
  if (found.culprit) {
    fail(described(key.name, entry), " has ", column->cited(*found.culprit), ", which ",
         found.is_ambiguous ? "could be either of two dates. Write dates as 2024-01-31"
                            : "is no date");
  }
  std::vector<double> days = entry.value.to_vector();
  for (double& code : days)
    code = std::isnan(code) ? code : found.days[static_cast<std::size_t>(code)];
  return {std::move(days), entry.value.shape()};
}

Coords Data::coords() const {
  Coords coords;
  for (const auto& [key, entry] : entries_) {
    if (entry.labels.empty()) continue;
    const detail::TableColumn column{.values = entry.value, .labels = entry.labels};
    if (!column.has_two_orders()) coords.emplace(key, entry.labels);
  }
  return coords;
}

std::vector<std::string> Data::keys() const {
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const auto& entry : entries_) names.push_back(entry.first);
  return names;
}

}  // namespace tracery
