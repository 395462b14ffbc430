// The options of a call, from a JSON object whose keys are the names of the C++ options.
#pragma once

#include <tracery/core/trees.h>

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/origin.h"
#include "errors.h"

namespace tracery::detail::inline capi {

class OptionReader {
 public:
  // `caller` is for messages. The text may be null.
  OptionReader(std::string caller, const char* json);

  // Each leaves the field as it is if the option is missing or null.
  template <class T>
  void read(const char* name, T& field) {
    if (const nlohmann::json* value = find(name)) convert(name, *value, field);
  }
  // For an enumeration that has a `name_of`.
  template <class Choice>
  void choose(const char* name, std::initializer_list<Choice> choices, Choice& field) {
    std::vector<std::string> words;
    for (const Choice choice : choices) words.emplace_back(name_of(choice));
    if (const auto place = choose(name, words)) field = choices.begin()[*place];
  }
  std::optional<std::size_t> choose(const char* name, const std::vector<std::string>& words);

  // Fails on an option that nothing has asked for.
  void finish() const;
  template <class Options>
  void finish(const Options& options) const {
    finish();
    try {
      options.validate();
    } catch (const Error& error) {
      throw BadArgument(error.what());
    }
  }

 private:
  const nlohmann::json* find(const char* name);
  void require(bool holds, const char* name, const nlohmann::json& value,
               const std::string& kind) const;

  void convert(const char* name, const nlohmann::json& value, bool& field) const;
  void convert(const char* name, const nlohmann::json& value, int& field) const;
  void convert(const char* name, const nlohmann::json& value, std::uint64_t& field) const;
  void convert(const char* name, const nlohmann::json& value, double& field) const;
  void convert(const char* name, const nlohmann::json& value, std::string& field) const;
  void convert(const char* name, const nlohmann::json& value,
               std::vector<std::string>& field) const;
  void convert(const char* name, const nlohmann::json& value, Values& field) const;
  template <class T>
  void convert(const char* name, const nlohmann::json& value, std::optional<T>& field) const {
    convert(name, value, field.emplace());
  }

  std::string caller_;
  nlohmann::json options_;
  std::vector<std::string> known_;
};

}  // namespace tracery::detail::inline capi
