#include "cli/src/arguments.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>
#include <ostream>
#include <type_traits>

#include "core/src/origin.h"

namespace tracery::cli {
namespace {

using detail::text;

// Not CLI11's conversion, which reads 010 as 8 and wraps a negative seed around.
template <class T>
T number_of(const std::string& flag, const std::string& word) {
  T number{};
  const char* last = word.data() + word.size();
  const auto [end, error] = std::from_chars(word.data(), last, number);
  if (error == std::errc::result_out_of_range) {
    throw UsageError(text(flag, ": ", word, " is out of range"));
  }
  if (error != std::errc() || end != last) {
    const char* kind = std::is_floating_point_v<T> ? "a number"
                       : std::is_signed_v<T>       ? "a whole number"
                                                   : "a whole number from 0";
    throw UsageError(text(flag, " needs ", kind, ", not '", word, "'"));
  }
  return number;
}

std::string path_of(const std::string& flag, const char* kind, const std::string& word) {
  if (word.empty() || word.starts_with("--")) {
    throw UsageError(text(flag, " needs ", kind, ", not '", word, "'"));
  }
  return word;
}

// The sampler knows each option's default and range.
template <class T, class Field>
CLI::Option* add_checked(CLI::App& command, const std::string& flag, NutsOptions& options,
                         Field NutsOptions::* field, const std::string& help) {
  const auto set = [flag, &options, field](const std::string& word) {
    options.*field = number_of<T>(flag, word);
    try {
      options.validate();
    } catch (const Error& error) {
      throw UsageError(text(flag, " ", word, ": ", error.what()));
    }
  };
  return command.add_option_function<std::string>(flag, set, help)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

template <class T>
void add_number(CLI::App& command, const std::string& flag, NutsOptions& options,
                T NutsOptions::* field, const std::string& help) {
  add_checked<T>(command, flag, options, field, text(help, " (default ", options.*field, ")"))
      ->type_name(std::is_integral_v<T> ? "N" : "P");
}

void add_adapt_flag(CLI::App& command, NutsOptions& options) {
  const auto set = [&options](const std::string& word) {
    for (const Adapt adapt : {Adapt::automatic, Adapt::diag, Adapt::low_rank, Adapt::stan}) {
      if (word != name_of(adapt)) continue;
      options.adapt = adapt;
      return;
    }
    throw UsageError("--adapt needs auto, diag, low-rank or stan, not '" + word + "'");
  };
  command
      .add_option_function<std::string>(
          "--adapt", set,
          text("auto, diag, low-rank or stan (default ", name_of(options.adapt), ")"))
      ->type_name("METRIC")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

void add_common_flags(CLI::App& command, Arguments& arguments) {
  command.add_option("--data", "A CSV table or JSON file; may repeat")
      ->type_name("FILE")
      ->take_all()
      ->each([&](const std::string& file) { arguments.data_files.push_back(file); });
  add_number(command, "--seed", arguments.nuts, &NutsOptions::seed, "Random seed");
  add_number(command, "--threads", arguments.nuts, &NutsOptions::threads,
             "Threads, or 0 for as many as help");
}

void add_sample_flags(CLI::App& command, Arguments& arguments) {
  NutsOptions& nuts = arguments.nuts;
  add_number(command, "--chains", nuts, &NutsOptions::chains, "Chains");
  add_number(command, "--warmup", nuts, &NutsOptions::warmup, "Warm-up transitions a chain");
  add_number(command, "--draws", nuts, &NutsOptions::draws, "Draws a chain, before thinning");
  add_number(command, "--thin", nuts, &NutsOptions::thin, "Keep one draw in N");
  add_adapt_flag(command, nuts);
  add_number(command, "--target-accept", nuts, &NutsOptions::target_accept,
             "Higher gives smaller steps");
  add_number(command, "--max-tree-depth", nuts, &NutsOptions::max_tree_depth,
             "Allow 2^N steps a transition");
  add_checked<double>(command, "--target-ess", nuts, &NutsOptions::target_ess,
                      "Stop once every ESS is N, or at --draws")
      ->type_name("N");
  add_checked<double>(command, "--deadline", nuts, &NutsOptions::deadline_seconds,
                      "Stop after this time, and keep the draws")
      ->type_name("SECONDS");
  command.add_option("--init", "Initial values as JSON, or 'prior'; may repeat")
      ->type_name("FILE")
      ->take_all()
      ->each([&](const std::string& word) {
        if (word == "prior") {
          arguments.nuts.init_strategy = InitStrategy::prior;
        } else {
          arguments.init_files.push_back(path_of("--init", "a file or 'prior'", word));
        }
      });
  const auto set_folder = [&](const std::string& folder) {
    arguments.csv_folder = path_of("--csv", "a folder", folder);
  };
  command.add_option_function<std::string>("--csv", set_folder, "Write one Stan CSV file a chain")
      ->type_name("DIR");
  const auto set_checkpoint = [&](const std::string& file) {
    arguments.checkpoint.file = path_of("--checkpoint", "a file", file);
  };
  command
      .add_option_function<std::string>("--checkpoint", set_checkpoint,
                                        "Save the chains every few seconds")
      ->type_name("FILE");
  command.add_flag_callback(
      "--resume", [&] { arguments.checkpoint.resume = true; }, "Go on from the checkpoint");
}

}  // namespace

std::optional<Arguments> parse_arguments(const std::vector<std::string>& words,
                                         const std::string& description, std::ostream& out) {
  Arguments arguments;
  arguments.program_name = words.empty() ? "model" : words[0].substr(words[0].rfind('/') + 1);

  CLI::App app(description, arguments.program_name);
  app.get_formatter()->column_width(24);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.require_subcommand(0, 1);
  CLI::App* sample = app.add_subcommand("sample", "Sample the posterior with NUTS (the default)");
  sample->group("Commands");
  for (CLI::App* command : {&app, sample}) {
    add_common_flags(*command, arguments);
    add_sample_flags(*command, arguments);
  }

  // CLI11 takes the words from the back.
  std::vector<std::string> reversed(words.rbegin(), words.rend() - (words.empty() ? 0 : 1));
  try {
    app.parse(reversed);
  } catch (const CLI::CallForHelp&) {
    out << app.help();
    return std::nullopt;
  } catch (const CLI::ExtrasError&) {
    throw UsageError("'" + app.remaining(/*recurse=*/true).at(0) + "' is not a command or option");
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  if (arguments.checkpoint.resume && arguments.checkpoint.file.empty()) {
    throw UsageError("--resume needs --checkpoint FILE");
  }
  return arguments;
}

}  // namespace tracery::cli
