// The flags of a command, as plain descriptions, and the usual kinds of them.
#pragma once

#include <tracery/support/error.h>

#include <charconv>
#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/origin.h"

namespace tracery::cli {

class UsageError : public Error {
 public:
  using Error::Error;
};

struct Flag {
  std::string name{};        // one without dashes takes the words that follow no flag
  std::string value_name{};  // empty for a switch
  std::string help{};
  std::function<void(const std::string&)> take{};  // is called each time that it is given
};
using Flags = std::vector<Flag>;

// Each writes to its last argument, which must outlive it.
Flag switch_flag(const std::string& name, const std::string& help, bool& is_on);
// Turns it off.
Flag plain_geometry_flag(bool& auto_geometry);
Flag path_flag(const std::string& name, const std::string& value_name, const std::string& help,
               std::string& path);
Flag paths_flag(const std::string& name, const std::string& value_name, const std::string& help,
                std::vector<std::string>& paths);
// Splits at the commas that are not in brackets.
Flag names_flag(const std::string& name, const std::string& help, std::vector<std::string>& names);

// Takes one of `words`, and passes on its place. The help lists them after `about`.
Flag word_flag(const std::string& name, const std::string& value_name, const std::string& about,
               const std::vector<std::string>& words, std::string_view by_default,
               const std::function<void(std::size_t)>& take);

// For an enumeration that has a `name_of`.
template <class Choice, class Field>
Flag choice_flag(const std::string& name, const std::string& value_name,
                 std::initializer_list<Choice> list, Field& field, std::string_view by_default) {
  const std::vector<Choice> choices = list;
  std::vector<std::string> words;
  words.reserve(choices.size());
  for (const Choice choice : choices) words.emplace_back(name_of(choice));
  return word_flag(name, value_name, "", words, by_default,
                   [choices, &field](std::size_t place) { field = choices[place]; });
}

// Not CLI11's conversion, which reads 010 as 8 and wraps a negative seed around.
template <class T>
T number_of(const std::string& flag, const std::string& word) {
  T number{};
  const char* last = word.data() + word.size();
  const auto [end, error] = std::from_chars(word.data(), last, number);
  if (error == std::errc::result_out_of_range) {
    throw UsageError(detail::text(flag, ": ", word, " is out of range"));
  }
  if (error != std::errc() || end != last) {
    const char* kind = std::is_floating_point_v<T> ? "a number"
                       : std::is_signed_v<T>       ? "a whole number"
                                                   : "a whole number from 0";
    throw UsageError(detail::text(flag, " needs ", kind, ", not '", word, "'"));
  }
  return number;
}

// For a field, perhaps an optional one, of options that know its default and validate themselves.
template <class Options, class Field>
Flag number_flag(const std::string& name, const std::string& value_name, std::string help,
                 Options& options, Field Options::* field) {
  if constexpr (std::is_arithmetic_v<Field>)
    help += detail::text(" (default ", options.*field, ")");
  return {name, value_name, std::move(help), [name, &options, field](const std::string& word) {
            if constexpr (std::is_arithmetic_v<Field>) {
              options.*field = number_of<Field>(name, word);
            } else {
              options.*field = number_of<typename Field::value_type>(name, word);
            }
            try {
              options.validate();
            } catch (const Error& error) {
              throw UsageError(detail::text(name, " ", word, ": ", error.what()));
            }
          }};
}

}  // namespace tracery::cli
