// Writes draws as a netCDF file that ArviZ opens.
#pragma once

#include <tracery/infer/output_error.h>
#include <tracery/infer/sink.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

struct NetcdfOptions {
  std::string model_name = "model";
  // With it, the file also has observed_data, log_likelihood and posterior_predictive.
  std::function<void()> model{};
  std::uint64_t seed = 0;  // for the predictions
  // By default all. The file has nothing of an observed site either, unless it is named here.
  std::vector<std::string> sites{};
  Coords coords{};  // beside the labels that the variables have

  // As for posterior_predictive.
  std::vector<std::string> redraw{};
  bool keep_observed = false;
  // By default as for posterior_predictive, less the deterministic sites that the fit has in the
  // same shape.
  std::vector<std::string> predicted_sites{};

  // Of the fit's own draws. read_fit also reads "predictions" and "prior_predictive".
  std::string group = "posterior";

  // For log_likelihood and posterior_predictive together, which take 8 bytes each for an
  // observation and a draw. A group that would pass it is left out.
  double max_pointwise_gb = 2;
};

struct NetcdfResult {
  std::string written_to{};  // empty if a run left no file
  // For each of the model's groups that the file lacks, a sentence that says why.
  std::vector<std::string> absent_groups{};
  bool lacked_room = false;  // the disk was the cause for one of them
};

// The file replaces an earlier one only once every chain has ended well. A run that is interrupted
// or meets its deadline replaces nothing: if need be, it goes to NAME.stopped-1.nc, -2, ...
// If the draws have no room, the run does not begin. A later failure does not end it, but becomes
// an OutputError at its end. Serves one run at a time.
class NetcdfSink final : public Sink {
 public:
  explicit NetcdfSink(std::string path, NetcdfOptions options = {});
  ~NetcdfSink() override;

  void begin_run(const std::vector<Variable>& variables, const NutsOptions& options) override;
  void draw(int chain, const DrawStats& stats, std::span<const double> values) override;
  void end_chain(int chain, const ChainRecord& record) override;
  void note_fit(const Fit& fit) override;
  void end_run() override;
  void end_run_early(const Fit& fit) override;

  // Of the last run. During a run, the absent groups are those that are known to be too large.
  const NetcdfResult& result() const { return result_; }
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
#pragma GCC visibility pop
