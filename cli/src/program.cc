#include "program.h"

#include <algorithm>
#include <mutex>

#include "cmdstan/parts.h"
#include "commands/commands.h"
#include "io/world.h"

namespace tracery::cli {
namespace {

void load(Program& program, StanOptions stan, std::ostream& out) {
  stan.print = [&out, mutex = std::make_shared<std::mutex>()](std::string_view line) {
    const std::scoped_lock lock(*mutex);
    out << printable_lines(line) << '\n';
  };
  const detail::ModelSource source = detail::load_model_file(program.file, stan);
  program.compile = [source](const Data& data) { return compile_from(source, data); };
  program.takes_data = source.takes_data;
  program.model = source.model;
  program.name = printable(source.name);
  program.saved = source.saved;
}

// A model's command as `tracery` has it, which first loads the model that is named.
Command on_file(Program& program, Command (*make)(const Program&)) {
  Command command = make(program);
  const auto take = [&program](const std::string& word) {
    if (!program.file.empty() && word != program.file)
      throw UsageError("name one model, not both '" + program.file + "' and '" + word + "'");
    program.file = word;
  };
  const auto stan = std::make_shared<StanOptions>();
  Flag& seed = *std::ranges::find(command.flags, "--seed", &Flag::name);
  seed.take = [take_seed = seed.take, stan](const std::string& word) {
    take_seed(word);
    stan->seed = number_of<std::uint64_t>("--seed", word);
  };
  command.flags.insert(
      command.flags.begin(),
      {{"MODEL", "", "A Stan program (.stan), a saved program, or a shared object (.so)", take},
       paths_flag("--include-path", "DIR", "Where a Stan program's #include also looks; may repeat",
                  stan->include_paths)});
  // To `export`, that is the file to write.
  if (std::ranges::count(command.flags, "--program", &Flag::name) == 0)
    command.flags.insert(command.flags.begin() + 1,
                         {"--program", "FILE", "The same as MODEL", take});
  command.run = [&program, command, stan](const Console& console) {
    if (program.file.empty())
      throw UsageError(command.name + " needs a model's file, or --program FILE");
    if (command.on_all_ranks) {
      detail::world::together([&] { load(program, *stan, console.out); });
    } else {
      load(program, *stan, console.out);
    }
    command.run(console);
  };
  return command;
}

}  // namespace

int run(Program program, std::vector<std::string> words, const Console& console) {
  if (words.empty()) words = {"model"};
  if (program.name.empty()) program.name = words[0].substr(words[0].rfind('/') + 1);
  const Menu menu{
      .name = program.name,
      .description = program.options.description,
      .commands = {sample_command(program), svi_command(program), optimize_command(program),
                   predict_command(program), inspect_command(program), export_command(program)},
      .first_is_default = true};
  return run_command(menu, {words.begin() + 1, words.end()}, console);
}

int run_tool(std::vector<std::string> words, const Console& console) {
  if (!words.empty()) words.erase(words.begin());
  if (const std::optional<int> status = cmdstan::run_part(words, console)) return *status;
  Program program;
  const Menu menu{
      .name = "tracery",
      .description = "Works on Stan programs, stored fits, saved programs and shared objects.",
      .commands = {summary_command(), compare_command(), on_file(program, sample_command),
                   on_file(program, svi_command), on_file(program, optimize_command),
                   on_file(program, predict_command), on_file(program, inspect_command),
                   on_file(program, export_command), cmdstan::folder_command()}};
  return run_command(menu, std::move(words), console);
}

}  // namespace tracery::cli
