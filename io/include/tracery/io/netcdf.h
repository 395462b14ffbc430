// Writes draws as a netCDF file that ArviZ opens.
#pragma once

#include <tracery/infer/sink.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace tracery {

struct NetcdfOptions {
  std::string model_name = "model";
  // With it, the file also has observed_data, log_likelihood and posterior_predictive.
  std::function<void()> model{};
  std::uint64_t seed = 0;            // for the predictions
  std::vector<std::string> sites{};  // of the posterior; by default all
  Coords coords{};                   // a sink adds those of its run

  // As for posterior_predictive.
  std::vector<std::string> redraw{};
  bool keep_observed = false;
  // By default as for posterior_predictive, less the deterministic sites that the fit has in the
  // same shape.
  std::vector<std::string> predicted_sites{};

  // Of the fit's own draws. read_fit also reads "predictions" and "prior_predictive".
  std::string group = "posterior";
};

struct NetcdfResult {
  std::string written_to{};  // empty if a run left no file
  // For each of the model's groups that the file lacks, a sentence that says why.
  std::vector<std::string> absent_groups{};
};

// The file replaces an earlier one only once every chain has ended well. A run that is interrupted
// or meets its deadline replaces nothing: if need be, it goes to NAME.stopped-1.nc, -2, ...
// Serves one run at a time.
class NetcdfSink final : public Sink {
 public:
  explicit NetcdfSink(std::string path, NetcdfOptions options = {});
  ~NetcdfSink() override;

  void begin_run(const std::vector<Variable>& variables, const NutsOptions& options) override;
  void draw(int chain, const DrawStats& stats, std::span<const double> values) override;
  void end_chain(int chain, const ChainRecord& record) override;
  void end_run() override;
  void end_run_early(const Fit& fit) override;

  // Of the last run.
  const std::string& written_to() const { return result_.written_to; }
  const std::vector<std::string>& absent_groups() const { return result_.absent_groups; }

 private:
  struct Run;
  Run& run();

  std::string path_;
  NetcdfOptions options_;
  NetcdfResult result_;
  std::unique_ptr<Run> run_;
};

// Writes a finished fit as the sink would have. It need not have a sampler's statistics.
NetcdfResult write_netcdf(const std::string& path, const Fit& fit,
                          const NetcdfOptions& options = {});

}  // namespace tracery
