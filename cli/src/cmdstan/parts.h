// The programs of a CmdStan folder. Each is a script that runs `tracery cmdstan --as PART WORDS`.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "command.h"

namespace tracery::cli::cmdstan {

using Words = std::vector<std::string>;

// Of the CmdStan whose interface this is.
inline constexpr int stan_major = 2;
inline constexpr int stan_minor = 39;
inline constexpr int stan_patch = 0;
std::string stan_version();

// `tracery cmdstan DIR`
Command folder_command();

// The exit status, or nothing if the words name no part. Throws nothing.
std::optional<int> run_part(const Words& words, const Console& console);

// Near the start of each file that is ours to replace.
inline constexpr std::string_view own_mark = "# Made by tracery cmdstan.\n";

// A script that hands its arguments to a part, after `first`, which is the shell's own text.
std::string script_for(const std::string& part, const std::string& first = "");
void write_script(const std::string& path, const std::string& script);

// The parts throw for an exit status of 1.
void run_stanc(const Words& words, const Console& console);
// Takes make's target, STANCFLAGS and STAN_THREADS.
void run_build(const Words& words, const Console& console);
// Takes the executable's path, and then CmdStan's arguments.
void run_model(const Words& words, const Console& console);
void run_stansummary(const Words& words, const Console& console);
void run_diagnose(const Words& words, const Console& console);

// Throws "NAME is not supported by Tracery: REASON".
[[noreturn]] void refuse(const std::string& name, const std::string& reason);

// Every piece between the commas.
Words split_at_commas(const std::string& list);

// What follows the option's "=", or else the next word, to which `place` then moves.
std::string option_value(const char* program, const Words& words, std::size_t& place);

}  // namespace tracery::cli::cmdstan
