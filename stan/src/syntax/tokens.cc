// Stan's words, numbers and symbols.

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "syntax/reader.h"

namespace tracery::detail::inline stan {
namespace {

using Token = Reader::Parser::token;
using Terminal = Reader::Parser::symbol_kind;

// A symbol comes before those that it starts with.
constexpr auto symbols = std::to_array<std::pair<std::string_view, Token::token_kind_type>>({
    {".*=", Token::T_COMPOUND},   {"./=", Token::T_COMPOUND},   {"%/%", Token::T_INT_DIVIDE},
    {"+=", Token::T_COMPOUND},    {"-=", Token::T_COMPOUND},    {"*=", Token::T_COMPOUND},
    {"/=", Token::T_COMPOUND},    {"||", Token::T_OR},          {"&&", Token::T_AND},
    {"==", Token::T_EQUAL},       {"!=", Token::T_UNEQUAL},     {"<=", Token::T_AT_MOST},
    {">=", Token::T_AT_LEAST},    {".*", Token::T_DOT_TIMES},   {"./", Token::T_DOT_DIVIDE},
    {".^", Token::T_DOT_POWER},   {";", Token::T_SEMICOLON},    {",", Token::T_COMMA},
    {"|", Token::T_BAR},          {"=", Token::T_ASSIGN},       {"~", Token::T_TILDE},
    {":", Token::T_COLON},        {"(", Token::T_OPEN},         {")", Token::T_CLOSE},
    {"[", Token::T_OPEN_SQUARE},  {"]", Token::T_CLOSE_SQUARE}, {"{", Token::T_OPEN_BRACE},
    {"}", Token::T_CLOSE_BRACE},  {"<", Token::T_LESS},         {">", Token::T_GREATER},
    {"?", Token::T_QUESTION},     {"+", Token::T_PLUS},         {"-", Token::T_MINUS},
    {"*", Token::T_TIMES},        {"/", Token::T_DIVIDE},       {"%", Token::T_MODULO},
    {"\\", Token::T_LEFT_DIVIDE}, {"!", Token::T_NOT},          {"^", Token::T_POWER},
    {"'", Token::T_TRANSPOSE},
});

// Where the digits from `start` on end. Stan allows underscores between them.
std::size_t after_digits(std::string_view words, std::size_t start) {
  if (start >= words.size() || !absl::ascii_isdigit(words[start])) return start;
  return std::min(words.find_first_not_of("0123456789_", start), words.size());
}

}  // namespace

Span Reader::take(std::size_t length) {
  const Place begin = places_.back();
  tree_.whole_text += rest().substr(0, length);
  places_.back().offset += static_cast<int>(length);
  return {begin, places_.back()};
}

void Reader::skip_spaces() {
  while (true) {
    const std::string_view words = rest();
    if (words.empty()) {
      if (places_.size() == 1) return;
      places_.pop_back();
      if (!tree_.whole_text.ends_with('\n')) tree_.whole_text += '\n';  // it may end in a comment
    } else if (absl::ascii_isspace(words[0])) {
      take(1);
    } else if (words.starts_with("\u00A0")) {  // a no-break space, as pasted from a web page
      take(2);
    } else if (words.starts_with("#include")) {
      include();
    } else if (words.starts_with("//") || words[0] == '#') {
      take(std::min(words.find_first_of("\r\n"), words.size()));
    } else if (words.starts_with("/*")) {
      const std::size_t end = words.find("*/", 2);
      if (end == words.npos) fail_at(take(2), "this comment never ends: expected '*/'");
      take(end + 2);
    } else {
      return;
    }
  }
}

Reader::Parser::symbol_type Reader::next() {
  skip_spaces();
  Parser::symbol_type found = token();
  before_ = std::exchange(latest_, found.location.end);
  const auto is = [&](auto... kinds) { return ((found.kind() == kinds) || ...); };
  follows_value_ =
      is(Terminal::S_NAME, Terminal::S_CLOSE, Terminal::S_CLOSE_SQUARE, Terminal::S_MEMBER);
  if (is(Terminal::S_OPEN, Terminal::S_OPEN_SQUARE)) ++brackets_;
  if (is(Terminal::S_CLOSE, Terminal::S_CLOSE_SQUARE)) --brackets_;
  if (is(Terminal::S_SEMICOLON)) may_assign_ = true;
  if (is(Terminal::S_ASSIGN, Terminal::S_COMPOUND, Terminal::S_RETURN)) may_assign_ = false;
  return found;
}

Reader::Parser::symbol_type Reader::token() {
  const std::string_view words = rest();
  if (words.empty()) return Parser::make_END(take(0));
  if (absl::ascii_isalpha(words[0])) return word();
  if (absl::ascii_isdigit(words[0]) || (words[0] == '.' && after_digits(words, 1) > 1)) {
    return number();
  }
  if (words[0] != '"') return symbol();
  const std::size_t end = words.find_first_of("\"\r\n", 1);
  if (end == words.npos || words[end] != '"') fail_at(take(1), "this string never ends");
  return Parser::make_STRING(std::string(words.substr(1, end - 1)), take(end + 1));
}

Reader::Parser::symbol_type Reader::word() {
  static const std::map<std::string_view, Token::token_kind_type> keywords{
      {"functions", Token::T_FUNCTIONS},
      {"data", Token::T_DATA},
      {"transformed", Token::T_TRANSFORMED},
      {"parameters", Token::T_PARAMETERS},
      {"model", Token::T_MODEL},
      {"generated", Token::T_GENERATED},
      {"quantities", Token::T_QUANTITIES},
      {"array", Token::T_ARRAY},
      {"tuple", Token::T_TUPLE},
      {"void", Token::T_VOID},
      {"target", Token::T_TARGET},
      {"profile", Token::T_PROFILE},
      {"if", Token::T_IF},
      {"else", Token::T_ELSE},
      {"for", Token::T_FOR},
      {"in", Token::T_IN},
      {"while", Token::T_WHILE},
      {"break", Token::T_BREAK},
      {"continue", Token::T_CONTINUE},
      {"return", Token::T_RETURN}};
  const std::string_view words = rest();
  const std::string name(words.begin(), std::ranges::find_if(words, [](char letter) {
                           return !absl::ascii_isalnum(letter) && letter != '_';
                         }));
  const Span span = take(name.size());
  if (const auto found = keywords.find(name); found != keywords.end()) return {found->second, span};
  if (name == "complex" || name == "complex_vector" || name == "complex_row_vector" ||
      name == "complex_matrix") {
    fail_at(span, "complex numbers are not supported");
  }
  return find_type(name) != nullptr ? Parser::make_TYPE(name, span) : Parser::make_NAME(name, span);
}

Reader::Parser::symbol_type Reader::number() {
  const std::string_view words = rest();
  const auto has = [&](std::size_t at, std::string_view letters) {
    return at < words.size() && letters.find(words[at]) != letters.npos;
  };
  const bool is_member = words[0] == '.' && follows_value_;
  const std::size_t whole = after_digits(words, is_member ? 1 : 0);
  std::size_t end = whole;
  if (!is_member && has(end, ".")) end = after_digits(words, end + 1);
  if (!is_member && has(end, "eE")) {
    const std::size_t digits = end + (has(end + 1, "+-") ? 2 : 1);
    if (after_digits(words, digits) > digits) end = after_digits(words, digits);
  }
  std::string digits(words.substr(0, end).substr(is_member ? 1 : 0));
  std::erase(digits, '_');
  const Span span = take(end);
  double value = 0;
  if (!absl::SimpleAtod(digits, &value)) fail_at(span, "this is no number");
  if (has(end, "i") && !has(end + 1, "n")) fail_at(span, "complex numbers are not supported");
  if (end > whole) return Parser::make_REAL(value, span);
  if (value > INT32_MAX) {
    fail_at(span, "an integer may be at most ", INT32_MAX, "; write a real with a point");
  }
  return is_member ? Parser::make_MEMBER(value, span) : Parser::make_INTEGER(value, span);
}

Reader::Parser::symbol_type Reader::symbol() {
  const std::string_view words = rest();
  if (words.starts_with("<-") && may_assign_ && brackets_ == 0) return Parser::make_ASSIGN(take(2));
  for (const auto& [spelling, kind] : symbols) {
    if (!words.starts_with(spelling)) continue;
    const Span span = take(spelling.size());
    if (kind == Token::T_COMPOUND) return Parser::make_COMPOUND(std::string(spelling), span);
    return {kind, span};
  }
  fail_at(take(1), "Stan has no use for this character outside comments and strings");
}

}  // namespace tracery::detail::inline stan
