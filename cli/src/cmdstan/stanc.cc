// bin/stanc, and the makefile's step that checks a program and writes its executable.
#include <tracery/stan/stan_model.h>

#include <filesystem>
#include <map>
#include <ostream>

#include "cmdstan/executable.h"
#include "cmdstan/json.h"
#include "cmdstan/parts.h"
#include "path_uses.h"
#include "support/files.h"

namespace tracery::cli::cmdstan {
namespace {

constexpr std::string_view stanc_help = R"(Usage: stanc [OPTIONS] PROGRAM.stan
Checks a Stan program. Tracery runs it without translating it to C++.
  --info                  Print its variables and included files, as JSON
  --include-paths=DIRS    Where #include looks, separated by commas
  --name=NAME             The model's name
  --filename-in-msg=NAME  What messages call the file
  --o=FILE                Write a C++ file that says that there is none
  --version
)";

struct StancArguments {
  Words files;
  Words include_paths;
  std::string name;
  std::string shown_file;
  std::string output;
  std::string action;  // "--info", "--version" or "--help"; by default a check
};

// cmdstanr quotes for a shell even where there is none.
std::string unquoted(const std::string& word) {
  const bool is_quoted =
      word.size() > 1 && (word[0] == '\'' || word[0] == '"') && word.back() == word[0];
  return is_quoted ? word.substr(1, word.size() - 2) : word;
}

[[noreturn]] void refuse_stanc_option(const std::string& name) {
  const auto is = [&](auto... names) { return ((name == names) || ...); };
  refuse("the stanc option " + name,
         is("--auto-format", "--print-canonical", "--canonicalize", "--max-line-length")
             ? "it has no formatter"
         : is("--warn-pedantic", "--warn-uninitialized") ? "it has no such warnings"
         : is("--allow-undefined", "--standalone-functions", "--print-cpp", "--use-opencl")
             ? "it compiles no C++"
             : "see stanc --help");
}

StancArguments stanc_arguments(const Words& words) {
  StancArguments arguments;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const std::string name = word.substr(0, word.find('='));
    const auto is = [&](auto... names) { return ((name == names) || ...); };
    const auto value = [&] { return option_value("stanc", words, i); };
    if (!word.starts_with('-')) {
      arguments.files.push_back(word);
    } else if (is("--include-paths", "-I")) {
      for (const std::string& path : split_at_commas(value()))
        arguments.include_paths.push_back(unquoted(path));
    } else if (is("--name")) {
      arguments.name = unquoted(value());
    } else if (is("--filename-in-msg")) {
      arguments.shown_file = unquoted(value());
    } else if (is("--o", "-o", "--output")) {
      arguments.output = value();
    } else if (is("--info", "--version", "--help")) {
      arguments.action = name;
    } else if (!is("--O", "--O1", "--Oexperimental")) {  // a program is always optimised
      refuse_stanc_option(name);
    }
  }
  return arguments;
}

// The clients quote these for a shell, each in its own way and neither fully. So no shell sees
// them, and only spaces before a dash, or after an option without a value, part two words.
Words split_stanc_flags(const std::string& flags) {
  Words words(1);
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const std::size_t next = flags.find_first_not_of(" \t", i);
    const bool has_value = words.back().find('=') != std::string::npos;
    if (flags.compare(i, 2, "\\ ") == 0) {
      words.back() += flags[++i];
    } else if (next == i || (has_value && next != flags.npos && flags[next] != '-')) {
      words.back() += flags[i];
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

// Named as the user knows it, who may have had it copied. Its own folder is still searched first.
StanModel checked_program(const std::string& file, const StancArguments& arguments) {
  if (arguments.shown_file.empty())
    return StanModel::read(file, {.include_paths = arguments.include_paths});
  const std::filesystem::path shown = std::filesystem::path(file).replace_filename(
      std::filesystem::path(arguments.shown_file).filename());
  return StanModel::from_text(detail::read_file(file, StanModel::max_source_bytes), shown,
                              {.include_paths = arguments.include_paths});
}

Json type_of(const StanVariable& variable) {
  Json type = variable.is_integer ? "int" : "real";
  if (!variable.members.empty()) type = Json::array();
  for (const StanVariable& member : variable.members) type.push_back(type_of(member));
  return {{"type", type}, {"dimensions", variable.dimensions}};
}

Json info_of(const StanModel& model) {
  constexpr std::array blocks{"inputs", "parameters", "transformed parameters",
                              "generated quantities"};
  Json info;
  for (const char* block : blocks) info[block] = Json::object();
  for (const StanVariable& variable : model.variables())
    info[blocks.at(static_cast<std::size_t>(variable.block))][variable.name] = type_of(variable);
  info["included_files"] = model.included_files();
  return info;
}

}  // namespace

void run_stanc(const Words& words, const Console& console) {
  const StancArguments arguments = stanc_arguments(words);
  if (arguments.action == "--help") {
    console.out << stanc_help;
    return;
  }
  if (arguments.action == "--version") {
    console.out << "stanc3 v" << stan_version() << " (Tracery " << TRACERY_VERSION << ")\n";
    return;
  }
  if (arguments.files.size() != 1) throw Error("stanc needs one Stan program");
  const StanModel model = checked_program(arguments.files[0], arguments);
  if (arguments.action == "--info") console.out << text_of_json(info_of(model));
  if (arguments.output.empty()) return;
  Paths paths;
  paths.reads("the program", arguments.files);
  paths.reads("the included file", model.included_files());
  paths.writes("--o", arguments.output);
  paths.check();
  // cmdstanr needs a file, and compiles it only for methods that call a model's C++ from R.
  detail::replace_file(arguments.output,
                       "#error \"Tracery does not translate Stan programs to C++\"\n");
}

void run_build(const Words& words, const Console& /*console*/) {
  if (words.size() != 3) throw Error("bin/build is for the makefile; run make path/to/model");
  const std::string& target = words[0];
  const std::string file = target + ".stan";
  const Words flags = split_stanc_flags(words[1]);
  const StancArguments arguments = stanc_arguments(flags);
  if (!arguments.files.empty() || !arguments.output.empty() || !arguments.action.empty())
    throw Error("STANCFLAGS must hold only options of a build, but is '" + words[1] + "'");

  const StanModel model = checked_program(file, arguments);
  const std::string& threads = words[2];
  BuiltProgram program{
      .name = arguments.name.empty() ? model.name() + "_model" : arguments.name,
      .file = arguments.shown_file.empty() ? file : arguments.shown_file,
      .has_threads = !(threads.empty() || threads == "0" || threads[0] == 'f' || threads[0] == 'F'),
      .text = model.text()};
  for (const std::string& flag : flags) program.flags += (program.flags.empty() ? "" : " ") + flag;
  // Line numbers then count the included lines too, and messages should say so.
  if (!model.included_files().empty()) program.file += " with its includes";
  Paths paths;
  paths.reads("the program", {file});
  paths.reads("the included file", model.included_files());
  paths.writes("the executable", target);
  paths.check();
  write_executable(target, program);
}

}  // namespace tracery::cli::cmdstan
