#include "command.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <iomanip>
#include <new>
#include <sstream>

#include "core/origin.h"
#include "io/world.h"
#include "on_ranks.h"

namespace tracery::cli {
namespace {

using detail::text;

constexpr int help_column = 24;

bool takes_value(const Menu& menu, const std::string& word) {
  return std::ranges::any_of(menu.commands, [&](const Command& command) {
    return std::ranges::any_of(command.flags, [&](const Flag& flag) {
      return flag.name == word && !flag.value_name.empty();
    });
  });
}

// Removes the first word that is no flag and no flag's value, which has to name a command.
const Command* take_command(const Menu& menu, std::vector<std::string>& words) {
  for (std::size_t i = 0; i < words.size(); i += takes_value(menu, words[i]) ? 2 : 1) {
    if (words[i].starts_with('-')) continue;
    const auto command = std::ranges::find(menu.commands, words[i], &Command::name);
    if (command == menu.commands.end()) break;
    words.erase(words.begin() + i);
    return &*command;
  }
  return nullptr;
}

std::string list_of_commands(const Menu& menu) {
  std::string list = "Commands, each with its own --help:";
  for (const Command& command : menu.commands) {
    const bool is_default = menu.first_is_default && &command == &menu.commands.front();
    list += text("\n  ", &std::left, std::setw(help_column - 2), command.name, command.help,
                 is_default ? " (the default)" : "");
  }
  return list;
}

void add_flag(CLI::App& app, const Flag& flag) {
  if (flag.value_name.empty() && flag.name.starts_with('-')) {
    app.add_flag_callback(flag.name, [&flag] { flag.take(""); }, flag.help);
    return;
  }
  CLI::Option* option = app.add_option(flag.name, flag.help)->type_name(flag.value_name);
  if (!flag.name.starts_with('-')) option->expected(1, -1)->allow_extra_args();
  option->take_all()->each(flag.take);
}

void parse_and_run(const Menu& menu, std::vector<std::string> words, const Console& console) {
  const Command* command = take_command(menu, words);
  CLI::App app(command != nullptr ? command->help : menu.description,
               command != nullptr ? menu.name + ' ' + command->name : menu.name);
  app.get_formatter()->column_width(help_column);
  app.set_version_flag("--version", "", "Print Tracery's version and exit");
  if (command == nullptr) {
    app.footer(list_of_commands(menu));
    if (menu.first_is_default) command = &menu.commands.front();
  }
  if (command != nullptr) {
    for (const Flag& flag : command->flags) add_flag(app, flag);
  }

  std::ranges::reverse(words);  // CLI11 takes them from the back
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    console.out << app.help();
    return;
  } catch (const CLI::CallForVersion&) {
    console.out << "Tracery " << TRACERY_VERSION << '\n';
    return;
  } catch (const CLI::ExtrasError&) {
    throw UsageError("'" + app.remaining().at(0) + "' is not a command or option");
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  if (command == nullptr) throw UsageError("name a command, such as " + menu.commands.front().name);
  if (command->on_all_ranks || detail::world::rank() == 0) command->run(console);
}

// Rank 0 speaks for all, and has the exit status. What only another rank knows of ends them all.
int run_in_silence(const Menu& menu, std::vector<std::string> words, const Console& console) {
  std::ostringstream unheard;
  try {
    parse_and_run(menu, std::move(words), {unheard, unheard});
  } catch (const std::exception& error) {
    if (dynamic_cast<const UsageError*>(&error) != nullptr ||
        dynamic_cast<const detail::SharedError*>(&error) != nullptr)
      return 0;
    console.err << "error: on rank " << detail::world::rank() << ": "
                << printable_lines(error.what()) << '\n';
    detail::world::abort(1);
  }
  return 0;
}

// Writes where the host's stream does, without its locale and its formats.
class PlainStream final : public std::ostream {
 public:
  explicit PlainStream(const std::ostream& host) : std::ostream(nullptr) {
    imbue(std::locale::classic());  // before it has the buffer, which would take that too
    rdbuf(host.rdbuf());
    setstate(host.rdstate());
    setf(host.flags() & unitbuf);
    tie(host.tie());
  }
};

}  // namespace

int run_command(const Menu& menu, std::vector<std::string> words, const Console& given) {
  PlainStream out(given.out);
  PlainStream err(given.err);
  const Console console{out, err, given.terminal};
  try {
    split_into_jobs(words);
    if (detail::world::rank() > 0) return run_in_silence(menu, std::move(words), console);
    parse_and_run(menu, std::move(words), console);
    if (!console.out.flush()) throw Error("cannot write to standard output");
    return 0;
  } catch (const UsageError& error) {
    console.err << "error: " << printable_lines(error.what())
                << "\nRun with --help for the options.\n";
    return 2;
  } catch (const detail::SharedError& error) {
    if (detail::world::rank() > 0) return 0;
    console.err << "error: " << printable_lines(error.what()) << '\n';
  } catch (const std::bad_alloc&) {
    console.err
        << "error: out of memory; try fewer --draws or --chains, a larger --thin, or --keep\n";
  } catch (const std::exception& error) {
    console.err << "error: " << printable_lines(error.what()) << '\n';
  } catch (...) {
    console.err << "error: the model threw something that is not a std::exception\n";
  }
  return 1;
}

}  // namespace tracery::cli
