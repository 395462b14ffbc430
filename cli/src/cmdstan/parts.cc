#include "cmdstan/parts.h"

#include <absl/strings/str_split.h>
#include <filesystem>
#include <map>
#include <ostream>

#include "support/files.h"
#include "support/system.h"
#include "support/text.h"

namespace tracery::cli::cmdstan {
namespace {

std::string shell_word(const std::string& word) {
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + '\'';
}

}  // namespace

std::string stan_version() { return detail::text(stan_major, '.', stan_minor, '.', stan_patch); }

std::optional<int> run_part(const Words& words, const Console& console) {
  if (words.size() < 3 || words[0] != "cmdstan" || words[1] != "--as") return std::nullopt;
  const std::map<std::string, decltype(&run_model)> parts{{"stanc", run_stanc},
                                                          {"build", run_build},
                                                          {"model", run_model},
                                                          {"stansummary", run_stansummary},
                                                          {"diagnose", run_diagnose}};
  const auto part = parts.find(words[2]);
  if (part == parts.end()) return std::nullopt;
  try {
    part->second({words.begin() + 3, words.end()}, console);
    if (!console.out.flush()) throw Error("cannot write to standard output");
    return 0;
  } catch (const std::exception& error) {
    // CmdStanPy reports the lines that start with "Er" or "Ex".
    console.out.flush();
    console.err << "Error: " << printable_lines(error.what()) << '\n';
    return 1;
  }
}

std::string script_for(const std::string& part, const std::string& first) {
  const std::string program = detail::os::program_path();
  if (program.empty()) throw Error("cannot tell where the program tracery is");
  return detail::text("#!/bin/sh\n", own_mark, "exec ", shell_word(program), " cmdstan --as ", part,
                      ' ', first, first.empty() ? "" : " ", "\"$@\"\n");
}

void write_script(const std::string& path, const std::string& script) {
  namespace fs = std::filesystem;
  detail::PendingFile file(path);
  file.write(script);
  // Whoever may read it may run it.
  std::error_code error;
  const auto mode = static_cast<unsigned>(fs::status(file.temporary_path(), error).permissions());
  if (!error) fs::permissions(file.temporary_path(), fs::perms(mode | (mode & 0444U) >> 2U), error);
  if (error) detail::fail_on_file("write", path, error);
  file.commit_without_waiting();
}

void refuse(const std::string& name, const std::string& reason) {
  throw Error(name + " is not supported by Tracery: " + reason);
}

Words split_at_commas(const std::string& list) { return absl::StrSplit(list, ','); }

std::string option_value(const char* program, const Words& words, std::size_t& place) {
  const std::string& word = words[place];
  if (const std::size_t sign = word.find('='); sign != word.npos) return word.substr(sign + 1);
  if (++place == words.size())
    throw Error(detail::text("the ", program, " option ", word, " needs a value"));
  return words[place];
}

}  // namespace tracery::cli::cmdstan
