#include "cmdstan/executable.h"

#include <tracery/stan/stan_model.h>

#include <algorithm>
#include <span>
#include <sstream>

#include "cmdstan/parts.h"
#include "support/files.h"
#include "support/text.h"

namespace tracery::cli::cmdstan {
namespace {

// Executables outlive the release that built them, so another layout needs another number.
constexpr std::string_view layout_line = "# Stan program, layout 1";
constexpr std::string_view line_mark = "#|";
constexpr std::string_view directive = "#include";

std::string as_comments(const std::string& lines) {
  std::string comments(line_mark);
  for (const char c : lines) comments.append(1, c).append(c == '\n' ? line_mark : "");
  return comments + '\n';
}

// The length of the comment or string that the text starts with, or else 1.
std::size_t length_to_copy(std::string_view rest) {
  const auto through = [&](std::size_t place, std::size_t more) {
    return place == rest.npos ? rest.size() : place + more;
  };
  if (rest.starts_with("/*")) return through(rest.find("*/", 2), 2);
  if (rest.starts_with("//") || rest[0] == '#') return through(rest.find_first_of("\r\n"), 0);
  return rest[0] == '"' ? through(rest.find('"', 1), 1) : 1;
}

// The length of "#include" and the name after it.
std::size_t length_of_directive(std::string_view rest) {
  const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
  const std::size_t name =
      std::min(line.find_first_not_of(" \t", directive.size()), line.size() - 1);
  const char* ends = line[name] == '"' ? "\"" : line[name] == '<' ? ">" : " \t";
  return std::min(line.find_first_of(ends, name + 1), line.size() - 1) + 1;
}

// Each directive takes the next of the files that are `left`.
void append_file(const std::string& path, std::span<const std::string>& left, std::string& whole) {
  const std::string contents = detail::read_file(path, StanModel::max_source_bytes);
  std::string_view rest = contents;
  if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
  while (!rest.empty()) {
    if (!rest.starts_with(directive)) {
      const std::size_t length = length_to_copy(rest);
      whole += rest.substr(0, length);
      rest.remove_prefix(length);
      continue;
    }
    if (left.empty()) throw Error("'" + path + "' has changed since it was checked");
    rest.remove_prefix(length_of_directive(rest));
    append_file(std::exchange(left, left.subspan(1)).front(), left, whole);
    if (!whole.ends_with('\n')) whole += '\n';  // it may end in a comment
  }
}

}  // namespace

void write_executable(const std::string& path, const BuiltProgram& program) {
  const std::string held = detail::text(
      printable(program.name), '\n', printable(program.file), '\n', printable(program.flags), '\n',
      program.has_threads ? "threads" : "no threads", '\n', program.text);
  write_script(path,
               detail::text(script_for("model", "\"$0\""), layout_line, '\n', as_comments(held)));
}

BuiltProgram read_executable(const std::string& path) {
  std::istringstream lines(detail::read_file(path, 4 * StanModel::max_source_bytes));
  std::string line;
  while (std::getline(lines, line) && line != layout_line) {
  }
  Words held;
  while (std::getline(lines, line) && line.starts_with(line_mark))
    held.push_back(line.substr(line_mark.size()));
  constexpr std::size_t settings = 4;
  if (held.size() <= settings || !lines.eof())
    throw Error("'" + path + "' is not a model that this Tracery can run; build it again");
  BuiltProgram program{held[0], held[1], held[2], held[3] == "threads"};
  for (std::size_t i = settings; i < held.size(); ++i) program.text.append(held[i]).append("\n");
  return program;
}

std::string text_with_includes(const std::string& path, const Words& included_files) {
  std::string whole;
  std::span<const std::string> left = included_files;
  append_file(path, left, whole);
  return whole;
}

}  // namespace tracery::cli::cmdstan
