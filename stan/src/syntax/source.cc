#include "syntax/source.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <mutex>
#include <numeric>
#include <set>
#include <utility>

namespace tracery::detail::inline stan {
namespace {

const char* kept_for_good(const std::string& path) {
  static std::mutex mutex;
  static std::set<std::string> paths;
  const std::scoped_lock lock(mutex);
  return paths.insert(path).first->c_str();
}

std::size_t count_characters(std::string_view words) {
  return std::ranges::count_if(words, [](char byte) { return (byte & 0xC0) != 0x80; });
}

std::string with_excerpt(const Span& span, const std::string& message) {
  constexpr std::size_t most_before = 100;
  constexpr std::size_t most_after = 60;
  const SourceFile& file = *span.begin.file;
  const int line = file.line_of(span.begin.offset);
  std::string_view before =
      file.contents().substr(file.start_of(line), span.begin.offset - file.start_of(line));
  const std::size_t column = count_characters(before) + 1;
  before.remove_prefix(before.size() - std::min(before.size(), most_before));
  std::string_view after = file.contents().substr(span.begin.offset, most_after);
  after = after.substr(0, after.find_first_of("\r\n"));
  const int length = span.end.file == &file ? span.end.offset - span.begin.offset : 1;

  const auto shown = [](std::string_view words) {
    std::string spaced(words);
    std::ranges::replace_if(spaced, absl::ascii_iscntrl, ' ');
    return spaced;
  };
  const std::string lead = shown(before);
  const std::size_t marked = count_characters(shown(after.substr(0, std::max(length, 0))));
  const std::string number = text("  ", line);
  return text(file.path(), ':', line, ':', column, ": ", message, '\n', number, " | ", lead,
              shown(after), '\n', std::string(number.size(), ' '), " | ",
              std::string(count_characters(lead), ' '), '^',
              std::string(std::max<std::size_t>(marked, 1) - 1, '~'));
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

SourceFile::SourceFile(const std::string& path, std::string contents)
    : path_(kept_for_good(path)), contents_(std::move(contents)) {
  for (std::size_t i = 0; i < contents_.size(); ++i) {
    const bool ends_line =
        contents_[i] == '\n' || (contents_[i] == '\r' && contents_[i + 1] != '\n');
    if (ends_line) line_starts_.push_back(static_cast<int>(i + 1));
  }
}

int SourceFile::line_of(int offset) const {
  return static_cast<int>(std::ranges::upper_bound(line_starts_, offset) - line_starts_.begin());
}

SourceError::SourceError(const Span& span, const std::string& message)
    : Error(with_excerpt(span, message)) {}

std::string suggestion(std::string_view word, const std::vector<std::string>& names) {
  constexpr std::size_t longest_compared = 64;
  std::size_t least = word.size() < 5 ? 2 : 3;
  std::string found;
  for (const std::string& name : names) {
    if (std::max(word.size(), name.size()) > longest_compared || name.starts_with('#')) continue;
    const std::size_t distance = edit_distance(word, name);
    if (distance >= std::min(least, word.size())) continue;
    least = distance;
    found = text("; did you mean '", name, "'?");
  }
  return found;
}

}  // namespace tracery::detail::inline stan
