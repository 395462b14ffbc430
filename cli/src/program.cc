#include "program.h"

#include "commands/commands.h"

namespace tracery::cli {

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
  const Menu menu{.name = "tracery",
                  .description = "Works on Tracery's files, without a model's source.",
                  .commands = {summary_command(), compare_command(), sample_saved_command(),
                               inspect_saved_command()}};
  return run_command(menu, std::move(words), console);
}

}  // namespace tracery::cli
