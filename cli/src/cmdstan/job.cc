#include "cmdstan/job.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <iomanip>
#include <map>
#include <ostream>
#include <random>

#include "cmdstan/json.h"
#include "model/model_program.h"
#include "path_uses.h"
#include "support/text.h"

namespace tracery::cli::cmdstan {
namespace {

std::string version_lines(const std::string& prefix) {
  return detail::text(prefix, "stan_version_major = ", stan_major, '\n', prefix,
                      "stan_version_minor = ", stan_minor, '\n', prefix,
                      "stan_version_patch = ", stan_patch, '\n', prefix,
                      "tracery_version = ", TRACERY_VERSION, '\n');
}

std::string time_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  gmtime_r(&now, &parts);
  return detail::text(std::put_time(&parts, "%F %T UTC"));
}

const char* threads_in_environment() {
  const char* threads = std::getenv("STAN_NUM_THREADS");
  return threads != nullptr && *threads != '\0' ? threads : nullptr;
}

Arguments completed(Arguments arguments) {
  if (arguments.whole("seed") < 0)
    arguments.set("seed", std::to_string(std::random_device()() >> 1U));  // R's integers hold it
  if (const char* threads = threads_in_environment();
      threads != nullptr && !arguments.has("num_threads"))
    arguments.set("num_threads", std::to_string(number_of<int>("STAN_NUM_THREADS", threads)));
  if (const int threads = arguments.count("num_threads"); threads == 0 || threads < -1)
    throw Error("num_threads and STAN_NUM_THREADS must be at least 1, or -1 for all processors");
  return arguments;
}

std::string with_ending(const std::string& path, const std::string& ending) {
  return std::filesystem::path(path).replace_extension().string() + ending;
}

Words numbered_files(const Arguments& arguments, std::string_view key, int chains) {
  const std::string& path = arguments.text(key);
  Words files = split_at_commas(path);
  if (std::ssize(files) == chains) return files;
  files.clear();
  const std::string extension = std::filesystem::path(path).extension();
  for (int chain = 0; chain < chains; ++chain)
    files.push_back(with_ending(path, detail::text('_', arguments.whole("id") + chain, extension)));
  return files;
}

int chains_of(const Arguments& arguments) {
  const std::string& method = arguments.text("method");
  return method == "sample" || method == "generate_quantities" ? arguments.count("num_chains") : 1;
}

Words outputs_of(const Arguments& arguments) {
  const int chains = chains_of(arguments);
  if (chains == 1) return {arguments.text("output.file")};
  return numbered_files(arguments, "output.file", chains);
}

Json json_of(const Argument& argument) {
  using enum Argument::Kind;
  if (argument.kind == flag) return argument.value == "true";
  if (argument.kind == whole) return number_of<std::int64_t>(argument.name, argument.value);
  if (argument.kind == real) return number_of<double>(argument.name, argument.value);
  if (argument.kind == text) return argument.value;
  Json object = Json::object();
  if (argument.kind == choice) object["value"] = argument.value;
  for (const Argument& child : argument.children) {
    const bool is_chosen = argument.kind != choice || child.name == argument.value;
    if (is_chosen && (child.kind != group || !child.children.empty()))
      object[child.name] = json_of(child);
  }
  return object;
}

// Whether the word `profile` is followed by an opening bracket.
bool has_profile_block(const std::string& text) {
  constexpr std::string_view word = "profile";
  for (std::size_t at = text.find(word); at != text.npos; at = text.find(word, at + 1)) {
    const std::size_t next = text.find_first_not_of(" \t\r\n", at + word.size());
    const bool starts_word =
        at == 0 || std::string_view(" \t\r\n;{})").find(text[at - 1]) != text.npos;
    if (starts_word && next != text.npos && text[next] == '(') return true;
  }
  return false;
}

bool streams_are_one() {
  struct stat out{};
  struct stat err{};
  return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
         out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

}  // namespace

Job::Job(BuiltProgram program, Arguments arguments, const Console& console)
    : built_(std::move(program)),
      arguments_(completed(std::move(arguments))),
      console_(console),
      started_(time_now()),
      outputs_(outputs_of(arguments_)),
      model_(StanModel::from_text(
          built_.text, built_.file,
          {.seed = static_cast<std::uint64_t>(arguments_.whole("seed")),
           .print = [this](std::string_view line) { say(printable_lines(line) + '\n'); }})) {
  say(arguments_.lines("") + '\n');  // cmdstanr shows what follows the empty line
  arguments_.require_support();
  check_paths();
  // cmdstanr always names this file, so it cannot be an error.
  if (arguments_.has("profile_file") && has_profile_block(built_.text))
    warn(
        {"Warning: profile_file is not supported by Tracery: profile blocks run, but are not "
         "timed."});
  if (const std::string& file = arguments_.text("data.file"); !file.empty())
    data_ = Data::read(file);
  if (arguments_.flag("save_cmdstan_config")) save_config();
}

std::uint64_t Job::seed_of(int chain) const {
  return static_cast<std::uint64_t>(id_of(chain)) << 32U |
         static_cast<std::uint64_t>(arguments_.whole("seed"));
}

int Job::threads(int by_default) const {
  if (!arguments_.has("num_threads") && threads_in_environment() == nullptr) return by_default;
  return std::max(arguments_.count("num_threads"), 0);
}

void Job::say(const std::string& lines) const {
  const std::scoped_lock lock(printing_);
  console_.out << lines << std::flush;
}

void Job::warn(const std::vector<std::string>& warnings) const {
  const std::scoped_lock lock(printing_);
  for (const std::string& warning : warnings) console_.err << printable_lines(warning) << '\n';
}

Words Job::inputs(std::string_view key, int chains) const {
  const std::string& path = arguments_.text(key);
  const Words own = numbered_files(arguments_, key, chains);
  std::error_code ignored;
  return chains > 1 && std::filesystem::exists(own[0], ignored) ? own : Words(chains, path);
}

std::string Job::output_path(int chain, const std::string& ending) const {
  return ending.empty() ? outputs_[chain] : with_ending(outputs_[chain], ending);
}

std::unique_ptr<detail::CmdStanCsv> Job::open_output(int chain) const {
  const int digits = arguments_.count("sig_figs");
  auto file = std::make_unique<detail::CmdStanCsv>(
      outputs_[chain], digits < 0 ? std::nullopt : std::optional(digits));
  Arguments own = arguments_;
  own.set("id", std::to_string(id_of(chain)));
  file->comment(detail::text(version_lines("# "), "# model = ", built_.name,
                             "\n# start_datetime = ", started_, '\n', own.lines("# "),
                             "# stanc_version = stanc3 v", stan_version(),
                             "\n# stancflags = ", built_.flags, '\n'));
  return file;
}

void Job::check_paths() const {
  const std::string& method = arguments_.text("method");
  const int chains = chains_of(arguments_);
  Paths paths;
  paths.reads("the data file", {arguments_.text("data.file")});
  paths.reads("init",
              inputs("init", method == "pathfinder" ? arguments_.count("num_paths") : chains));
  Words keys;
  if (method == "sample" && arguments_.text("algorithm") == "hmc") keys = {"metric_file"};
  if (method == "laplace") keys = {"mode"};
  if (method == "generate_quantities") keys = {"fitted_params"};
  if (method == "log_prob") keys = {"unconstrained_params", "constrained_params"};
  for (const std::string& key : keys) {
    if (!arguments_.text(key).empty()) paths.reads(key, inputs(key, chains));
  }
  for (int chain = 0; chain < chains; ++chain) {
    paths.writes("the output file", output_path(chain));
    if (method == "sample" && arguments_.flag("save_metric"))
      paths.writes("save_metric", output_path(chain, "_metric.json"));
  }
  if (arguments_.flag("save_cmdstan_config"))
    paths.writes("save_cmdstan_config", output_path(0, "_config.json"));
  paths.check();
}

void Job::save_config() const {
  Json config{{"stan_major_version", std::to_string(stan_major)},
              {"stan_minor_version", std::to_string(stan_minor)},
              {"stan_patch_version", std::to_string(stan_patch)},
              {"tracery_version", TRACERY_VERSION},
              {"model_name", built_.name},
              {"start_datetime", started_}};
  config.update(json_of(arguments_.root()));
  config["stanc_version"] = "stanc3 v" + stan_version();
  config["stancflags"] = built_.flags;
  detail::replace_file(output_path(0, "_config.json"), text_of_json(config));
}

CompiledModel::CompiledModel(const Job& job, const detail::StagingOptions& options)
    : staged(job.model(), options), target(detail::compile_staged(staged)) {}

std::vector<Variable> CompiledModel::parameters() const {
  std::vector<Variable> latents = target->variables();
  std::erase_if(latents, [](const Variable& variable) { return variable.deterministic; });
  return latents;
}

void run_model(const Words& words, const Console& console) {
  if (words.empty()) throw Error("name a model's executable");
  BuiltProgram program = read_executable(words[0]);
  const Words given(words.begin() + 1, words.end());
  if (given == Words{"info"}) {
    console.out << version_lines("") << "STAN_THREADS=" << (program.has_threads ? "true" : "false")
                << "\nSTAN_MPI=false\nSTAN_OPENCL=false\nSTAN_NO_RANGE_CHECKS=false\n";
    return;
  }
  if (!given.empty() &&
      (given.back() == "help" || given.back() == "help-all" || given.back() == "--help")) {
    console.out << help_on_arguments();
    return;
  }
  const std::map<std::string, void (*)(const Job&)> methods{
      {"sample", sample},           {"optimize", optimize},
      {"laplace", laplace},         {"pathfinder", pathfinder},
      {"variational", variational}, {"generate_quantities", generate_quantities},
      {"log_prob", log_prob},       {"diagnose", test_gradient}};
  Arguments arguments(given);
  try {
    const Job job(std::move(program), std::move(arguments), console);
    methods.at(job.arguments().text("method"))(job);
  } catch (const Error& error) {
    // By default brms shows only standard output, from the end of the settings on.
    if (!streams_are_one()) console.out << "Error: " << printable_lines(error.what()) << '\n';
    throw;
  }
}

}  // namespace tracery::cli::cmdstan
