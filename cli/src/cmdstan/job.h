// One run of a model's executable: what all of its methods need.
#pragma once

#include <tracery/infer/target.h>
#include <tracery/stan/stan_model.h>

#include <mutex>

#include "cmdstan/arguments.h"
#include "cmdstan/executable.h"
#include "cmdstan/parts.h"
#include "io/cmdstan_csv.h"
#include "model/staged_model.h"

namespace tracery::cli::cmdstan {

// A run has one or more chains, or paths. They count from 0 here, and from `id` in files.
class Job {
 public:
  // Prints the settings, and reads the program and its data.
  Job(BuiltProgram program, Arguments arguments, const Console& console);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  const Arguments& arguments() const { return arguments_; }
  const StanModel& program() const { return model_; }
  std::function<void()> model() const {
    return [this] { model_(data_); };
  }

  std::int64_t id_of(int chain) const { return arguments_.whole("id") + chain; }
  // It depends on the chain's id, and not on which process runs the chain.
  std::uint64_t seed_of(int chain = 0) const;
  // As num_threads or STAN_NUM_THREADS has it. 0 is all processors.
  int threads(int by_default) const;

  // Any thread may call these.
  void say(const std::string& lines) const;
  void warn(const std::vector<std::string>& warnings) const;

  // The argument's file for each chain: from a list with commas, or NAME_ID.EXTENSION if that
  // exists, or else the same for all.
  Words inputs(std::string_view key, int chains) const;
  // The file of that chain, or one beside it whose name has this ending.
  std::string output_path(int chain, const std::string& ending = "") const;
  // It starts with the settings.
  std::unique_ptr<detail::CmdStanCsv> open_output(int chain = 0) const;

 private:
  void check_paths() const;
  void save_config() const;

  BuiltProgram built_;
  Arguments arguments_;
  const Console& console_;
  mutable std::mutex printing_;
  std::string started_;
  Words outputs_;
  StanModel model_;
  Data data_;
};

struct CompiledModel {
  CompiledModel(const Job& job, const detail::StagingOptions& options);

  // With their constrained shapes.
  std::vector<Variable> parameters() const;

  detail::StagedModel staged;
  std::unique_ptr<Target> target;
};

// The methods.
void sample(const Job& job);
void optimize(const Job& job);
void laplace(const Job& job);
void pathfinder(const Job& job);
void variational(const Job& job);
void generate_quantities(const Job& job);
void log_prob(const Job& job);
void test_gradient(const Job& job);

}  // namespace tracery::cli::cmdstan
