#include "flags.h"

#include <algorithm>

#include "data/delimited.h"
#include "support/unicode.h"

namespace tracery::cli {
namespace {

using detail::text;

std::string checked_path(const std::string& flag, const std::string& word) {
  if (word.empty() || word.starts_with("--")) {
    throw UsageError(text(flag, " needs a path, not '", word, "'"));
  }
  return word;
}

}  // namespace

Flag switch_flag(const std::string& name, const std::string& help, bool& is_on) {
  return {name, "", help, [&is_on](const std::string&) { is_on = true; }};
}

Flag plain_geometry_flag(bool& auto_geometry) {
  return {"--plain-geometry", "", "Take the model just as it is written",
          [&auto_geometry](const std::string&) { auto_geometry = false; }};
}

Flag path_flag(const std::string& name, const std::string& value_name, const std::string& help,
               std::string& path) {
  return {name, value_name, help, [name, &path](const std::string& word) {
            if (!path.empty()) throw UsageError(name + " is given twice");
            path = checked_path(name, word);
          }};
}

Flag paths_flag(const std::string& name, const std::string& value_name, const std::string& help,
                std::vector<std::string>& paths) {
  return {name, value_name, help,
          [name, &paths](const std::string& word) { paths.push_back(checked_path(name, word)); }};
}

Flag word_flag(const std::string& name, const std::string& value_name, const std::string& about,
               const std::vector<std::string>& words, std::string_view by_default,
               const std::function<void(std::size_t)>& take) {
  std::string list = words[0];
  for (std::size_t i = 1; i < words.size(); ++i)
    list.append(i + 1 < words.size() ? ", " : " or ").append(words[i]);
  return {name, value_name,
          about + list + (by_default.empty() ? "" : detail::text(" (default ", by_default, ")")),
          [=](const std::string& word) {
            const auto found = std::ranges::find(words, word);
            if (found == words.end())
              throw UsageError(name + " needs " + list + ", not '" + word + "'");
            take(found - words.begin());
          }};
}

Flag names_flag(const std::string& name, const std::string& help, std::vector<std::string>& names) {
  const auto take = [name, &names](const std::string& word) {
    const std::size_t before = names.size();
    std::string site;
    int depth = 0;
    for (const char c : word + ',') {
      depth += c == '[' || c == '(' ? 1 : c == ']' || c == ')' ? -1 : 0;
      if (c != ',' || depth > 0) {
        site += c;
        continue;
      }
      if (const auto bare = detail::trimmed(site); !bare.empty()) names.emplace_back(bare);
      site.clear();
    }
    if (names.size() == before || depth > 0 || word.starts_with("--")) {
      throw UsageError(text(name, " needs names of sites, not '", word, "'"));
    }
  };
  return {name, "A,B", help + "; may repeat", take};
}

}  // namespace tracery::cli
