// The text of a Stan program, places in it, and errors that show them.
#pragma once

#include <tracery/core/location.h>
#include <tracery/support/error.h>

#include <string>
#include <string_view>
#include <vector>

#include "support/text.h"

namespace tracery::detail::inline stan {

class SourceFile {
 public:
  SourceFile(const std::string& path, std::string contents);

  // Lives as long as the process, since staged programs point to it.
  const char* path() const { return path_; }
  std::string_view contents() const { return contents_; }
  int line_of(int offset) const;  // from 1
  int start_of(int line) const { return line_starts_[line - 1]; }

 private:
  const char* path_;
  std::string contents_;
  std::vector<int> line_starts_{0};
};

struct Place {
  const SourceFile* file = nullptr;
  int offset = 0;
};

struct Span {
  Place begin{};
  Place end{};

  Location location() const { return {begin.file->path(), begin.file->line_of(begin.offset)}; }
};

// Its message has the file, line and column, and then the line with a mark under the span.
class SourceError : public Error {
 public:
  SourceError(const Span& span, const std::string& message);
};

template <class... Parts>
[[noreturn]] void fail_at(const Span& span, const Parts&... parts) {
  throw SourceError(span, text(parts...));
}

// "; did you mean 'NAME'?" if one of the names is nearly the word, and otherwise nothing.
std::string suggestion(std::string_view word, const std::vector<std::string>& names);

}  // namespace tracery::detail::inline stan
