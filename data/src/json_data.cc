#include "json_data.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>

#include "array_builder.h"
#include "core/origin.h"
#include "json_dialect.h"

namespace tracery::detail::inline data {
namespace {

using Json = nlohmann::json;

template <class T>
std::optional<T> parsed(const std::string& word) {
  T number{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  if (error != std::errc() || end != word.data() + word.size()) return std::nullopt;
  return number;
}

// The parser's message, without its error code and the position, which the caller gives.
std::string reason_of(const Json::exception& error) {
  const std::string_view message = error.what();
  const std::string_view mark = message.find(" - ") != std::string_view::npos ? " - " : "] ";
  const std::string reason(message.substr(message.find(mark) + mark.size()));
  // What it last read may be long, and need not be text.
  return shortened(reason.substr(0, reason.find("; last read")), 120);
}

// Takes the parser's events, so that no document is built: memory is that of the arrays.
class JsonReader final : public Json::json_sax_t {
 public:
  JsonReader(std::string_view json, const std::string& file, std::int64_t max_elements)
      : json_(json), file_(file), max_elements_(max_elements) {}

  DataEntries read() && {
    Json::sax_parse(json_, this, Json::input_format_t::json, /*strict=*/true,
                    /*ignore_comments=*/true);
    return std::move(entries_);
  }

  bool null() override { return add_real(std::numeric_limits<double>::quiet_NaN()); }

  bool boolean(bool flag) override {
    entry().builder.add_integer(flag ? 1 : 0, DType::boolean);
    return end_value();
  }

  bool number_integer(std::int64_t number) override {
    entry().builder.add_integer(number);
    return end_value();
  }

  bool number_unsigned(std::uint64_t number) override {
    if (std::in_range<std::int64_t>(number)) return number_integer(number);
    return number_float(static_cast<double>(number), std::to_string(number));
  }

  bool number_float(double number, const std::string& written) override {
    if (entry().has_reals || written.find_first_not_of("-0123456789") != std::string::npos) {
      return add_real(number);
    }
    if (entry().huge_integer.empty()) {
      entry().huge_integer = shortened(written) + entry().builder.place();
    }
    entry().builder.add_real(number);
    return end_value();
  }

  bool string(std::string& words) override {
    if (const auto number = non_finite_number(words)) return add_real(*number);
    // Spreadsheet exports quote their numbers, and JavaScript its 64-bit integers.
    if (const auto number = parsed<std::int64_t>(words)) return number_integer(*number);
    if (const auto number = parsed<double>(words)) return number_float(*number, words);
    if (entry().non_number.empty()) note_non_number("the text \"" + shortened(words) + '"');
    return end_value();
  }

  bool binary(Json::binary_t& /*bytes*/) override { return false; }  // text holds none

  bool start_object(std::size_t /*size*/) override {
    if (depth_ > 0 && entry().non_number.empty()) note_non_number("an object");
    descend();
    objects_.push_back(path_);
    return true;
  }

  // Stan writes a tuple as an object with the keys "1", "2" and so on. Each member is read as an
  // entry of its own, which also has the lists around the tuple.
  bool key(std::string& name) override {
    constexpr std::size_t most_members = 200;
    if (depth_ == 1) {
      key_ = name;
      return true;
    }
    path_ = objects_.back();
    const std::string member = text(path_, ':', name);
    const bool is_member = name.size() <= 3 && parsed<unsigned>(name) && is_tuple_;
    is_tuple_ = is_member && (open_.contains(member) || open_.size() <= most_members);
    if (is_tuple_) path_ = open_.try_emplace(member, OpenEntry{entry().builder}).first->first;
    return true;
  }

  bool end_object() override {
    path_ = objects_.back();
    objects_.pop_back();
    return --depth_ == 0 || end_value();
  }

  bool start_array(std::size_t /*size*/) override {
    if (depth_ == 0) fail_at_top();
    with_members(&ArrayBuilder::open_list);
    return descend();
  }

  bool end_array() override {
    with_members(&ArrayBuilder::close_list);
    --depth_;
    return end_value();
  }

  bool parse_error(std::size_t bytes_read, const std::string& /*token*/,
                   const Json::exception& error) override {
    const std::string_view before = json_.substr(0, std::max<std::size_t>(bytes_read, 1) - 1);
    throw Error(text("data: '", file_, "' is not valid JSON in UTF-8: line ",
                     std::ranges::count(before, '\n') + 1,
                     key_.empty() ? "" : text(", after the key '", shortened(key_), "'"), ": ",
                     reason_of(error)));
  }

 private:
  struct OpenEntry {
    ArrayBuilder builder;
    bool has_reals = false;
    std::string non_number{};    // the first one, and its place
    std::string huge_integer{};  // likewise
  };

  bool add_real(double number) {
    entry().has_reals = true;
    entry().builder.add_real(number);
    return end_value();
  }

  void note_non_number(const std::string& what) {
    entry().non_number = what + entry().builder.place();
  }

  bool descend() {
    if (depth_++ > Shape::max_rank) {
      fail_in_entry(text("is nested deeper than the limit of ", Shape::max_rank, " levels"));
    }
    return true;
  }

  bool end_value() {
    if (depth_ == 0) fail_at_top();
    if (entry().builder.size() > max_elements_) {
      fail_in_entry(text("is over the limit of ", max_elements_, " elements"));
    }
    if (depth_ == 1) end_entry();
    return true;
  }

  OpenEntry& entry() { return path_.empty() ? open_.begin()->second : open_.at(path_); }

  void with_members(void (ArrayBuilder::*act)()) {
    for (auto& [path, open] : open_) {
      if (path == path_ || path.starts_with(path_ + ':')) (open.builder.*act)();
    }
  }

  void end_entry() {
    const bool has_members = is_tuple_ && open_.size() > 1;
    for (auto& [path, open] : open_) {
      if (has_members ? open_.contains(path + ":1") || path.empty() : !path.empty()) continue;
      DataEntry entry{.file = file_};
      if (!open.non_number.empty()) {
        entry.fault = "must be numbers, but holds " + open.non_number;
      } else if (!open.builder.raggedness().empty()) {
        entry.fault = "is ragged: " + open.builder.raggedness();
        if (!has_members) fail_in_entry(entry.fault);
      } else if (!open.huge_integer.empty() && !open.has_reals) {
        entry.fault = "holds " + open.huge_integer +
                      ", which does not fit a 64-bit integer; add \".0\" to read it as a real";
      } else {
        entry.value = std::move(open.builder).finish();
      }
      entries_.emplace_back(key_ + path, std::move(entry));
    }
    open_ = {{"", {}}};
    is_tuple_ = true;
  }

  [[noreturn]] void fail_in_entry(const std::string& fault) const {
    throw Error(text("data: '", key_, "' in '", file_, "' ", fault));
  }

  [[noreturn]] void fail_at_top() const {
    throw Error(text("data: '", file_, R"(' must hold one JSON object, as in {"y": [1.5, 2.5]})"));
  }

  std::string_view json_;
  const std::string& file_;
  std::int64_t max_elements_;
  std::size_t depth_ = 0;  // 1 between the entries
  std::string key_;
  std::map<std::string, OpenEntry> open_{{"", {}}};  // the entry, and its members by ":1", ":2:1"
  std::string path_;                                 // of the one that is being read
  std::vector<std::string> objects_;                 // the paths of those that are open
  bool is_tuple_ = true;                             // until a key is no number
  DataEntries entries_;
};

}  // namespace

DataEntries parse_json_data(std::string_view text, const std::string& file,
                            std::int64_t max_elements) {
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    throw Error("data: '" + file + "' is empty");
  }
  return JsonReader(to_standard_json(text), file, max_elements).read();
}

}  // namespace tracery::detail::inline data
