// Writes a run's draws in CmdStan's CSV format, as they are made.
#pragma once

#include <tracery/infer/sink.h>

#include <memory>
#include <string>

namespace tracery {

struct StanCsvOptions {
  std::string model_name = "model";
};

// Makes FOLDER/chain-1.csv, chain-2.csv, ..., and the folder if need be. They replace an earlier
// run's files only once every chain has ended well. Serves one run at a time.
class StanCsvSink final : public Sink {
 public:
  explicit StanCsvSink(std::string folder, StanCsvOptions options = {});
  ~StanCsvSink() override;

  void begin_run(const std::vector<Variable>& variables, const NutsOptions& options) override;
  void end_warmup(int chain, const Adaptation& adaptation) override;
  void draw(int chain, const DrawStats& stats, std::span<const double> values) override;
  void end_chain(int chain, const ChainRecord& record) override;
  void end_run() override;

 private:
  struct Run;
  Run& run();

  std::string folder_;
  StanCsvOptions options_;
  std::unique_ptr<Run> run_;
};

}  // namespace tracery
