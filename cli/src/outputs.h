// The files that a command makes of its draws: --csv, --netcdf, --report, and --keep for them all.
#pragma once

#include <tracery/infer/nuts.h>
#include <tracery/io/netcdf.h>

#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

#include "deferred_sigpipe.h"
#include "flags.h"
#include "path_uses.h"

namespace tracery::cli {

Flag notes_flag(std::vector<std::string>& notes);

struct OutputFlags {
  std::string csv{};
  std::string netcdf{};
  std::string report{};
  std::vector<std::string> keep{};
  double max_pointwise_gb = NetcdfOptions().max_pointwise_gb;
  std::vector<std::string> notes{};

  void add_to(Flags& flags);
};

// What the draws are of.
struct Subject {
  std::string name{};
  std::function<void()> model{};  // if any: for the log likelihood and the predictive check
  std::uint64_t seed = 0;
  Coords coords{};
  std::string group = "posterior";  // ArviZ's name for such draws
};

class Outputs {
 public:
  // Throws at once if a path cannot be written, or would take the place of one of `paths`. A later
  // failure costs only its own file, and `throw_failures` throws it.
  Outputs(OutputFlags flags, Subject subject, Paths paths);
  ~Outputs();

  // Whether a file needs the sites that --keep leaves out.
  bool needs_latents() const;
  // Has a run stream to the files, and store no more than they and the summary need. As it
  // begins, `err` hears what the files will lack.
  void attach_to(NutsOptions& run, const std::vector<Variable>& variables, std::ostream& err);
  // The names in --keep that are of these variables. The others must be of observed sites.
  std::vector<std::string> kept_of(const std::vector<Variable>& variables) const;

  // Writes the files that no run has streamed to, and says where all of them are.
  void finish(const Fit& fit, const std::vector<std::string>& warnings, std::ostream& out);
  // Notes what `write` throws as a failure. Returns whether it succeeded.
  bool attempt(const std::function<void()>& write);
  void throw_failures() const;

 private:
  struct Streams;
  // Gives up the file if it fails, and throws if that was the last.
  void begin(std::string& path, const std::function<void()>& trial);
  void rescue(const Fit& fit, std::ostream& out);
  void finish_csv(const Fit& fit, std::ostream& out);
  void finish_netcdf(const Fit& fit, std::ostream& out);
  void finish_report(const Fit& fit, const std::vector<std::string>& warnings, std::ostream& out);
  NetcdfOptions netcdf_options() const;

  OutputFlags flags_;
  Subject subject_;
  std::unique_ptr<Streams> streams_;
  std::string failures_;
  bool lacks_draws_;  // they are wanted in a file, and are in none yet
  DeferredSigpipe sigpipe_;
};

}  // namespace tracery::cli
