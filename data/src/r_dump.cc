#include "r_dump.h"

#include <absl/strings/ascii.h>
#include <tracery/core/shaping.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "array_builder.h"
#include "core/origin.h"
#include "csv/cells.h"
#include "csv/table.h"

namespace tracery::detail::inline data {
namespace {

using csv::Cell;

// Cuts the text into words, numbers, quoted strings and signs.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : text_(text) {
    consume(text_, byte_order_mark);
    next();
  }

  // Empty at the end.
  std::string_view peek() const { return text_.substr(begin_, end_ - begin_); }
  std::string_view peek_second() const {
    Tokens ahead = *this;
    ahead.next();
    return ahead.peek();
  }
  std::int64_t line() const { return line_; }
  bool starts_line() const { return starts_line_; }

  std::string_view next() {
    const std::string_view token = peek();
    const std::int64_t line_before = line_;
    for (begin_ = end_; begin_ < text_.size(); ++begin_) {
      if (at(begin_) == '#') begin_ = std::min(text_.find_first_of("\r\n", begin_), text_.size());
      if (!absl::ascii_isspace(at(begin_))) break;
      if (at(begin_) == '\n' || (at(begin_) == '\r' && at(begin_ + 1) != '\n')) ++line_;
    }
    starts_line_ = line_ > line_before;
    end_ = std::min(end_of_token(), text_.size());
    return token;
  }

  bool take(std::string_view token) {
    if (peek() != token) return false;
    next();
    return true;
  }

 private:
  char at(std::size_t place) const { return place < text_.size() ? text_[place] : '\0'; }

  std::size_t end_of_token() const {
    const char first = at(begin_);
    std::size_t end = begin_ + 1;
    if (first == '"' || first == '\'' || first == '`') {
      while (end < text_.size() && at(end) != first) end += at(end) == '\\' ? 2 : 1;
      return end + 1;
    }
    if (first == '<' && at(end) == '-') return end + 1;
    const auto is_in_word = [](char c) {
      return absl::ascii_isalnum(c) || c == '.' || c == '_' || !absl::ascii_isascii(c);
    };
    const bool is_number = absl::ascii_isdigit(first == '.' ? at(end) : first);
    const auto is_exponent_sign = [&] {
      return is_number && (at(end) == '+' || at(end) == '-') && (at(end - 1) | 0x20) == 'e';
    };
    while (is_in_word(first) && (is_in_word(at(end)) || is_exponent_sign())) ++end;
    return end;
  }

  std::string_view text_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::int64_t line_ = 1;
  bool starts_line_ = false;
};

bool is_quoted(std::string_view token) {
  return token.size() >= 2 && token.find_first_of("\"'`") == 0 && token.back() == token[0];
}

std::string_view unquoted(std::string_view token) {
  return is_quoted(token) ? token.substr(1, token.size() - 2) : token;
}

bool is_name(std::string_view token) {
  return is_quoted(token) || (!token.empty() && (absl::ascii_isalpha(token[0]) || token[0] == '.' ||
                                                 !absl::ascii_isascii(token[0])));
}

class DumpReader {
 public:
  DumpReader(std::string_view text, const std::string& file, std::int64_t max_elements)
      : tokens_(text), file_(file), max_elements_(max_elements) {}

  DataEntries read() && {
    DataEntries entries;
    while (!tokens_.peek().empty()) {
      if (!is_name(tokens_.peek())) fail_at("a name");
      key_ = unquoted(tokens_.next());
      if (!tokens_.take("<-") && !tokens_.take("=")) fail_at("'<-'");
      fault_.clear();
      Array value = read_value(0);
      if (!tokens_.take(";") && !tokens_.peek().empty() && !tokens_.starts_line()) {
        fail_at("the end of the line, since R code is not run");
      }
      entries.emplace_back(key_, DataEntry{fault_.empty() ? value : Array(), file_, fault_});
    }
    if (entries.empty()) throw Error("data: '" + file_ + "' is empty");
    return entries;
  }

 private:
  Array read_value(int depth) {
    if (depth > 2) fail_at("numbers");
    if (tokens_.peek() == "structure") return read_structure(depth);
    ArrayBuilder numbers;
    numbers.open_list();
    const bool is_scalar = read_numbers(numbers, 0);
    numbers.close_list();
    const Array vector = std::move(numbers).finish();
    return is_scalar && vector.size() == 1 ? vector[0] : vector;
  }

  // Returns whether it was one bare number.
  bool read_numbers(ArrayBuilder& numbers, int depth) {
    const std::string_view word = tokens_.peek();
    if (!is_name(word) || tokens_.peek_second() != "(") return read_number_or_range(numbers);
    if (word == "c" && depth <= static_cast<int>(Shape::max_rank)) {
      open_call();
      while (!tokens_.take(")")) {
        if (is_name(tokens_.peek()) && tokens_.peek_second() == "=") open_call();  // its name
        read_numbers(numbers, depth + 1);
        if (tokens_.peek() != ")") expect(",");
      }
    } else if (word == "integer" || word == "double" || word == "numeric" || word == "logical") {
      open_call();
      const Cell size = tokens_.peek() == ")" ? Cell{Cell::Kind::integer} : read_number();
      if (size.real < 0 || size.real != std::trunc(size.real)) fail_at("a length before it");
      expect(")");
      count(size.real);
      for (std::int64_t i = 0; i < static_cast<std::int64_t>(size.real); ++i) {
        word == "double" || word == "numeric" ? numbers.add_real(0) : numbers.add_integer(0);
      }
    } else {
      note_fault(text("must be numbers, but holds ", shortened(word), "(...)"));
      open_call();
      do {
        skip_argument();
      } while (tokens_.take(","));
      expect(")");
    }
    return false;
  }

  bool read_number_or_range(ArrayBuilder& numbers) {
    if (is_quoted(tokens_.peek()) || tokens_.peek() == "NULL") {
      note_fault(text("must be numbers, but holds ", shortened(tokens_.peek())));
      tokens_.next();
      return false;
    }
    const Cell first = read_number();
    if (!tokens_.take(":")) {
      count(1);
      if (first.kind == Cell::Kind::flag) {
        numbers.add_integer(first.integer, DType::boolean);
      } else {
        first.kind == Cell::Kind::integer ? numbers.add_integer(first.integer)
                                          : numbers.add_real(first.real);
      }
      return true;
    }
    const Cell last = read_number();
    constexpr double largest = 0x1p53;
    for (const double end : {first.real, last.real}) {
      if (end != std::trunc(end) || std::abs(end) > largest)
        fail_at("whole ends of the range before it");
    }
    count(std::abs(last.real - first.real) + 1);
    const auto stop = static_cast<std::int64_t>(last.real);
    for (auto i = static_cast<std::int64_t>(first.real); i != stop; i += i < stop ? 1 : -1) {
      numbers.add_integer(i);
    }
    numbers.add_integer(stop);
    return false;
  }

  Cell read_number() {
    const bool is_negative = !tokens_.take("+") && tokens_.take("-");
    std::string word(tokens_.peek());
    if (word == "NA_integer_" || word == "NA_real_") word = "NA";
    if (word == "T" || word == "F") word = word == "T" ? "TRUE" : "FALSE";
    const bool is_long = word.size() > 1 && word.back() == 'L';
    if (is_long) word.pop_back();
    if (is_negative) word.insert(0, "-");
    Cell cell = word.empty() ? Cell() : csv::read_cell(word, '.');
    if (cell.kind == Cell::Kind::word) fail_at("a number");
    if (cell.kind == Cell::Kind::huge_real) fail_at("a number that fits 64 bits");
    if (is_long && cell.real == std::trunc(cell.real) && std::abs(cell.real) <= 0x1p53) {
      cell = {Cell::Kind::integer, cell.real, static_cast<std::int64_t>(cell.real)};
    }
    tokens_.next();
    return cell;
  }

  Array read_structure(int depth) {
    tokens_.next();
    expect("(");
    if (tokens_.peek() == ".Data" && tokens_.peek_second() == "=") open_call();
    Array value = read_value(depth + 1);
    while (tokens_.take(",")) {
      const std::string_view name = unquoted(tokens_.next());
      expect("=");
      if (name == ".Dim" || name == "dim") {
        const Array extents = read_value(depth + 1);
        if (fault_.empty()) value = column_major(value, extents);
        continue;
      }
      if (name == "levels" || name == ".Label") {
        note_fault("must be numbers, but is a factor");
      }
      skip_argument();
    }
    expect(")");
    return value;
  }

  Array column_major(const Array& elements, const Array& extents) const {
    if (extents.size() > static_cast<std::int64_t>(Shape::max_rank)) {
      fail(text("it has more than the limit of ", Shape::max_rank, " dimensions"));
    }
    std::vector<double> backwards = extents.to_vector();
    std::ranges::reverse(backwards);
    Shape shape;
    Shape order;
    double size = 1;
    double room = 1;
    for (const double extent : backwards) {
      size *= extent;
      room *= std::max(extent, 1.0);
      if (extent < 0 || extent != std::trunc(extent) || room > static_cast<double>(max_elements_)) {
        fail(text("its dimensions must be whole numbers, within the limit of ", max_elements_,
                  " elements"));
      }
      shape.push_back(static_cast<std::int64_t>(extent));
      order.push_back(extents.size() - shape.rank());
    }
    if (size != static_cast<double>(elements.size())) {
      fail(text("it has ", elements.size(), " elements, but its dimensions need ",
                static_cast<std::int64_t>(size)));
    }
    return transpose(reshape(elements, shape), order);
  }

  // Passes a name and the sign after it.
  void open_call() {
    tokens_.next();
    tokens_.next();
  }

  void skip_argument() {
    for (std::int64_t depth = 0; depth > 0 || (tokens_.peek() != "," && tokens_.peek() != ")");) {
      if (tokens_.peek().empty()) fail_at("')'");
      const std::string_view token = tokens_.next();
      depth += token == "(" ? 1 : token == ")" ? -1 : 0;
    }
  }

  void count(double elements) {
    if (elements > static_cast<double>(max_elements_ - elements_)) {
      fail(text("the file is over the limit of ", max_elements_, " elements"));
    }
    elements_ += static_cast<std::int64_t>(elements);
  }

  void note_fault(const std::string& fault) {
    if (fault_.empty()) fault_ = text(fault, " in line ", tokens_.line());
  }

  void expect(std::string_view token) {
    if (!tokens_.take(token)) fail_at(text("'", token, "'"));
  }

  [[noreturn]] void fail_at(const std::string& wanted) const {
    const std::string_view token = tokens_.peek();
    fail(text(token.empty() ? "the file ends" : text("'", shortened(token), "' stands"),
              " where an R dump needs ", wanted));
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw Error(text("data: '", file_, "', line ", tokens_.line(),
                     key_.empty() ? "" : text(", at the key '", shortened(key_), "'"), ": ",
                     cause));
  }

  Tokens tokens_;
  const std::string& file_;
  std::int64_t max_elements_;
  std::int64_t elements_ = 0;
  std::string key_;
  std::string fault_;  // of the entry that is being read
};

}  // namespace

bool starts_as_r_dump(std::string_view text) {
  const Tokens tokens(text);
  return is_name(tokens.peek()) && tokens.peek_second() == "<-";
}

DataEntries parse_r_dump(std::string_view text, const std::string& file,
                         std::int64_t max_elements) {
  return DumpReader(text, file, max_elements).read();
}

}  // namespace tracery::detail::inline data
