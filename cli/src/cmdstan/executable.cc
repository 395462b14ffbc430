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

std::string as_comments(const std::string& lines) {
  std::string comments(line_mark);
  for (const char c : lines) comments.append(1, c).append(c == '\n' ? line_mark : "");
  return comments + '\n';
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

}  // namespace tracery::cli::cmdstan
