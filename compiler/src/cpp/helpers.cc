#include "compiler/src/cpp/helpers.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <map>
#include <set>

namespace tracery::detail {
namespace {

bool is_in_name(char letter) { return absl::ascii_isalnum(letter) || letter == '_'; }

std::vector<std::string> split(std::string_view text, const char* separator) {
  return absl::StrSplit(std::string(text), separator);
}

// Leaves out comments, and names that are qualified.
std::set<std::string> names_in(std::string_view code) {
  std::set<std::string> names;
  for (std::size_t at = 0; at < code.size();) {
    const std::string_view rest = code.substr(at);
    const std::size_t length = std::ranges::find_if_not(rest, is_in_name) - rest.begin();
    if (length > 0 && !code.substr(0, at).ends_with("::")) names.emplace(rest.substr(0, length));
    at = rest.starts_with("//") ? code.find('\n', at) : at + std::max<std::size_t>(length, 1);
  }
  return names;
}

// Empty unless the line starts a declaration.
std::string declared_by(const std::string& line) {
  if (!absl::ascii_isalpha(line[0]) || line.starts_with("namespace")) return "";
  const std::size_t end = std::min({line.find('('), line.find(" ="), line.find(" {")});
  if (end == std::string::npos) return "";
  const std::size_t begin = line.rfind(' ', end - 1) + 1;
  return line.substr(begin, end - begin);
}

class Quoter {
 public:
  Quoter() {
    for (const auto& file : helper_files()) {
      for (const std::string& paragraph : split(file.second, "\n\n")) {
        for (const std::string& line : split(paragraph, "\n")) {
          paragraphs_.emplace(declared_by(line), paragraph);
        }
      }
    }
  }

  void quote_for(std::string_view code, std::string& out) {
    for (const std::string& name : names_in(code)) {
      const auto helper = paragraphs_.find(name);
      if (helper == paragraphs_.end() || !quoted_.insert(helper->second).second) continue;
      quote_for(helper->second, out);
      out += helper->second + "\n\n";
    }
  }

 private:
  std::map<std::string, std::string> paragraphs_;  // by the names that they declare
  std::set<std::string> quoted_;
};

}  // namespace

std::string helpers_for(std::string_view code) {
  std::string helpers;
  Quoter().quote_for(code, helpers);
  return helpers;
}

}  // namespace tracery::detail
