#include "cli/src/outputs.h"

#include <tracery/io/report.h>
#include <tracery/io/stan_csv.h>

#include <optional>
#include <ostream>

#include "cli/src/console.h"
#include "infer/src/variables.h"
#include "infer/src/wording.h"
#include "io/src/files.h"
#include "io/src/pending_file.h"
#include "io/src/stan_csv/chain_files.h"
#include "io/src/stored_fit.h"

namespace tracery::cli {
namespace {

void note_if_apart(std::ostream& out, const std::string& written, const std::string& asked) {
  if (written != asked) out << "The earlier result in " << asked << " is unchanged.\n";
}

}  // namespace

// Passes a run on to the files' sinks. Its end reaches each of them, whatever the others do.
struct Outputs::Streams final : Sink {
  explicit Streams(Outputs& outputs) : owner(outputs) {}

  void begin_run(const std::vector<Variable>& variables, const NutsOptions& options) override {
    for (Sink* sink : sinks) sink->begin_run(variables, options);
  }
  void end_warmup(int chain, const Adaptation& adaptation) override {
    for (Sink* sink : sinks) sink->end_warmup(chain, adaptation);
  }
  void draw(int chain, const DrawStats& stats, std::span<const double> values) override {
    for (Sink* sink : sinks) sink->draw(chain, stats, values);
  }
  void end_chain(int chain, const ChainRecord& record) override {
    for (Sink* sink : sinks) sink->end_chain(chain, record);
  }
  void note_fit(const Fit& fit) override {
    for (Sink* sink : sinks) owner.attempt([&] { sink->note_fit(fit); });
  }
  void end_run() override {
    for (Sink* sink : sinks) owner.attempt([&] { sink->end_run(); });
  }
  void end_run_early(const Fit& fit) override {
    for (Sink* sink : sinks) owner.attempt([&] { sink->end_run_early(fit); });
  }

  Outputs& owner;
  std::optional<StanCsvSink> csv;
  std::optional<NetcdfSink> netcdf;
  std::vector<Sink*> sinks;
};

void OutputFlags::add_to(Flags& flags) {
  flags.insert(flags.end(), {path_flag("--csv", "DIR", "Write one Stan CSV file a chain", csv),
                             path_flag("--netcdf", "FILE", "Write a netCDF file for ArviZ", netcdf),
                             path_flag("--report", "FILE", "Write a report in HTML", report),
                             names_flag("--keep", "Show and write only these sites", keep)});
}

Outputs::Outputs(OutputFlags flags, Subject subject, Paths paths)
    : flags_(std::move(flags)), subject_(std::move(subject)) {
  paths.writes_chains("--csv", flags_.csv);
  paths.writes("--netcdf", flags_.netcdf);
  paths.writes("--report", flags_.report);
  paths.check();
  if (!flags_.csv.empty()) {
    const detail::ChainFiles trial(flags_.csv, 1);
  }
  for (const std::string& file : {flags_.netcdf, flags_.report}) {
    if (file.empty()) continue;
    const detail::PendingFile trial(file);
  }
}

Outputs::~Outputs() = default;

bool Outputs::needs_latents() const {
  return subject_.model && !(flags_.netcdf.empty() && flags_.report.empty());
}

void Outputs::attach_to(NutsOptions& run, const std::vector<Variable>& variables) {
  const detail::Selection known(variables, flags_.keep);  // or throws
  if (!needs_latents()) run.sites = flags_.keep;

  streams_ = std::make_unique<Streams>(*this);
  if (!flags_.csv.empty()) {
    streams_->sinks.push_back(
        &streams_->csv.emplace(flags_.csv, StanCsvOptions{subject_.name, flags_.keep}));
  }
  if (!flags_.netcdf.empty()) {
    streams_->sinks.push_back(&streams_->netcdf.emplace(flags_.netcdf, netcdf_options()));
  }
  if (!streams_->sinks.empty()) run.sinks.push_back(streams_.get());
}

void Outputs::finish(const Fit& fit, const std::vector<std::string>& warnings, std::ostream& out) {
  if (!flags_.csv.empty()) attempt([&] { finish_csv(fit, out); });
  if (!flags_.netcdf.empty()) attempt([&] { finish_netcdf(fit, out); });
  if (!flags_.report.empty()) attempt([&] { finish_report(fit, warnings, out); });
}

void Outputs::finish_csv(const Fit& fit, std::ostream& out) {
  const std::string folder = streams_
                                 ? streams_->csv->written_to()
                                 : write_stan_csv(flags_.csv, fit, {subject_.name, flags_.keep});
  if (folder.empty()) return;
  out << "Wrote " << detail::counted(std::ssize(fit.chains()), "Stan CSV file") << " to " << folder;
  if (!fit.surplus().empty()) out << ", and the draws left out as chain-N.csv.surplus";
  out << '\n';
  note_if_apart(out, folder, flags_.csv);
}

NetcdfOptions Outputs::netcdf_options() const {
  return {.model_name = subject_.name,
          .model = subject_.model,
          .seed = subject_.settings.seed,
          .sites = flags_.keep,
          .coords = subject_.settings.coords,
          .group = subject_.group};
}

void Outputs::finish_netcdf(const Fit& fit, std::ostream& out) {
  const auto [file, absent_groups] =
      streams_ ? NetcdfResult{streams_->netcdf->written_to(), streams_->netcdf->absent_groups()}
               : write_netcdf(flags_.netcdf, fit, netcdf_options());
  if (file.empty()) return;
  out << "Wrote " << file << '\n';
  note_if_apart(out, file, flags_.netcdf);
  for (const std::string& why : absent_groups) out << "Note: " << printable_lines(why) << '\n';
}

void Outputs::finish_report(const Fit& fit, const std::vector<std::string>& warnings,
                            std::ostream& out) {
  const std::string file = detail::was_cut_short(fit.stop_reason())
                               ? detail::path_without_result(flags_.report)
                               : flags_.report;
  write_report(
      file, fit,
      {.title = subject_.name + (subject_.group == "posterior" ? "" : ": " + subject_.group),
       .model = subject_.model,
       .seed = subject_.settings.seed,
       .sites = flags_.keep,
       .coords = subject_.settings.coords,
       .warnings = warnings});
  out << "Wrote " << file << '\n';
  note_if_apart(out, file, flags_.report);
}

void Outputs::attempt(const std::function<void()>& write) {
  try {
    write();
  } catch (const std::exception& error) {
    failures_.append(failures_.empty() ? "" : "\nerror: ").append(error.what());
  }
}

void Outputs::throw_failures() const {
  if (!failures_.empty()) throw Error(failures_);
}

}  // namespace tracery::cli
