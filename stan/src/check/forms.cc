#include "check/forms.h"

#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>

#include "syntax/declarations.h"

namespace tracery::detail::inline stan {
namespace {

StanType named_type(std::string_view word) {
  const auto dimensions = static_cast<int>(std::ranges::count(word, '['));
  return {find_type(word.substr(0, word.find('[')))->base, dimensions};
}

// The type that an argument takes on.
std::optional<StanType> accepted(std::string_view word, const StanType& given) {
  const bool is_vec = given.base == Base::vector || given.base == Base::row_vector;
  const bool is_leaf = given.base != Base::tuple && given.base != Base::nothing;
  const bool is_list = is_leaf && given.rank() == 1;
  const auto only = [](bool fits, const StanType& type) {
    return fits ? std::optional(type) : std::nullopt;
  };
  if (word == "any" || word == "each") return only(is_leaf, given);
  if (word == "array") return only(given.dimensions > 0, given);
  if (word == "reals") return only(is_list || given.is_scalar(), given.made_real());
  if (word == "ints") return only(given.base == Base::integer && given.dimensions <= 1, given);
  if (word == "list") return only(is_list, given.made_real());
  if (word == "vec") return only(is_vec && is_list, given);
  if (word == "vectors") return only(is_vec && given.dimensions <= 1, given);
  if (word == "dense") return only((is_vec && is_list) || given.is(Base::matrix), given);
  if (word == "numbers") return only(is_list || given.is(Base::matrix), given.made_real());
  return only(promotions(given, named_type(word)).has_value(), named_type(word));
}

std::optional<StanType> container_among(const std::vector<StanType>& types) {
  StanType found = int_type;
  for (const StanType& type : types) {
    if (type.is_scalar() || found.is_scalar()) {
      const bool is_real = found.base != Base::integer || type.base != Base::integer;
      if (!type.is_scalar()) found = type;
      if (is_real) found = found.made_real();
    } else if (const auto both = common_type(found, type)) {
      found = *both;
    } else if (type.rank() != found.rank() ||
               (type.base != Base::integer && found.base != Base::integer)) {
      return std::nullopt;
    } else if (found.base == Base::integer) {  // as in pow(vector, array[] int)
      found = type;
    }
  }
  return found;
}

std::optional<StanType> result_for(std::string_view word, const std::vector<StanType>& given) {
  if (word[0] == '=') return given[word[1] - '0'];
  if (word[0] == '[') return given[word[1] - '0'].in_array(static_cast<int>(word.size() / 3));
  if (word == "each") return container_among(given);
  if (word == "each_real") {
    const std::optional<StanType> found = container_among(given);
    return found ? std::optional(found->made_real()) : std::nullopt;
  }
  if (word != "draws" && word != "counts") return named_type(word);
  return (word == "draws" ? real_type : int_type)
      .in_array(std::ranges::all_of(given, &StanType::is_scalar) ? 0 : 1);
}

std::optional<Match> match_form(const std::string& form, const std::vector<StanType>& given) {
  const std::pair<std::string, std::string> sides = absl::StrSplit(form, "->");
  const std::vector<std::string> words =
      absl::StrSplit(sides.first, absl::ByAnyChar(", "), absl::SkipEmpty());
  if (words.size() != given.size()) return std::nullopt;
  const std::string result(absl::StripAsciiWhitespace(sides.second));
  Match match;
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::optional<StanType> type = accepted(words[i], given[i]);
    if (!type) return std::nullopt;
    if (words[i] == "each" && result == "each_real") type = type->made_real();
    match.promotions += *type == given[i] ? 0 : 1;
    match.parameters.push_back(*type);
  }
  const std::optional<StanType> type =
      result_for(result, result == "each_real" ? given : match.parameters);
  if (!type) return std::nullopt;
  match.result = *type;
  return match;
}

}  // namespace

std::optional<Match> match_forms(const std::string& forms, const std::vector<StanType>& given) {
  std::optional<Match> best;
  for (const std::string& form : std::vector<std::string>(absl::StrSplit(forms, ';'))) {
    const std::optional<Match> match = match_form(form, given);
    if (match && (!best || match->promotions < best->promotions)) best = match;
  }
  return best;
}

}  // namespace tracery::detail::inline stan
