// Writes a run's draws in CmdStan's CSV format, as they are made.
#pragma once

#include <tracery/infer/output_error.h>
#include <tracery/infer/sink.h>

#include <memory>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

struct StanCsvOptions {
  std::string model_name = "model";
  std::vector<std::string> sites{};  // those to write; by default all
};

// Makes FOLDER/chain-1.csv, chain-2.csv, ..., and the folder if need be. They replace an earlier
// run's files only once every chain has ended well. A run that is interrupted or meets its deadline
// replaces nothing: if need be, it goes to FOLDER/stopped-1, -2, ... Serves one run at a time.
class StanCsvSink final : public Sink {
 public:
  explicit StanCsvSink(std::string folder, StanCsvOptions options = {});
  ~StanCsvSink() override;

  void begin_run(const std::vector<Variable>& variables, const NutsOptions& options) override;
  void end_warmup(int chain, const Adaptation& adaptation) override;
  void draw(int chain, const DrawStats& stats, std::span<const double> values) override;
  void end_chain(int chain, const ChainRecord& record) override;
  void note_fit(const Fit& fit) override;
  void end_run() override;
  void end_run_early(const Fit& fit) override;

  // The folder that the last run's files are in; empty if it left none.
  const std::string& written_to() const { return written_to_; }

 private:
  struct Run;
  Run& run();

  std::string folder_;
  std::string written_to_;
  StanCsvOptions options_;
  std::unique_ptr<Run> run_;
};

// Writes a finished fit as the sink would have. It need not have a sampler's statistics. Returns
// the folder that the files are in.
std::string write_stan_csv(const std::string& folder, const Fit& fit,
                           const StanCsvOptions& options = {});

}  // namespace tracery
#pragma GCC visibility pop
