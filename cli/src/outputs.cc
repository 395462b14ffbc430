#include "outputs.h"

#include <tracery/io/stan_csv.h>
#include <tracery/report/report.h>

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <ostream>

#include "console.h"
#include "io/stored_fit.h"
#include "model/sites.h"
#include "support/files.h"
#include "support/text.h"

namespace tracery::cli {
namespace {

void note_if_apart(std::ostream& out, const std::string& written, const std::string& asked) {
  if (written != asked) out << "The earlier result in " << asked << " is unchanged.\n";
}

void note_absences(std::ostream& out, const NetcdfResult& result) {
  for (const std::string& why : result.absent_groups) {
    out << "Note: " << printable_lines(why) << '\n';
  }
}

Flag limit_flag(double& gigabytes) {
  const std::string name = "--max-pointwise-gb";
  return {
      name, "GB",
      detail::text("Limit for log likelihoods and predictions in netCDF (default ", gigabytes, ")"),
      [name, &gigabytes](const std::string& word) {
        gigabytes = number_of<double>(name, word);
        if (!(gigabytes >= 0)) throw UsageError(name + " must be at least 0, not " + word);
      }};
}

}  // namespace

// Passes a run on to the files' sinks, which fail only at its beginning or its end. Both reach each
// of them, whatever the others do.
struct Outputs::Streams final : Sink {
  Streams(Outputs& outputs, std::ostream& errors) : owner(outputs), err(errors) {}

  void begin_run(const std::vector<Variable>& variables, const NutsOptions& options) override {
    const auto begin = [&](std::string& path, Sink& sink) {
      owner.begin(path, [&] {
        sink.begin_run(variables, options);
        sinks.push_back(&sink);
      });
    };
    if (csv) begin(owner.flags_.csv, *csv);
    if (netcdf) begin(owner.flags_.netcdf, *netcdf);
    if (!owner.failures_.empty()) {
      err << "error: " << printable_lines(owner.failures_)
          << "\nThe run goes on for its other files.\n";
    }
    if (netcdf) note_absences(err, netcdf->result());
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
  std::ostream& err;
  std::optional<StanCsvSink> csv;
  std::optional<NetcdfSink> netcdf;
  std::vector<Sink*> sinks;
};

Flag notes_flag(std::vector<std::string>& notes) {
  return {"--note", "TEXT", "A paragraph of your own for the report; may be repeated",
          [&notes](const std::string& words) { notes.push_back(words); }};
}

void OutputFlags::add_to(Flags& flags) {
  flags.insert(flags.end(),
               {path_flag("--csv", "DIR", "Write one Stan CSV file a chain", csv),
                path_flag("--netcdf", "FILE", "Write a netCDF file for ArviZ", netcdf),
                path_flag("--report", "FILE", "Write a report in HTML", report), notes_flag(notes),
                names_flag("--keep", "Show and write only these sites", keep),
                limit_flag(max_pointwise_gb)});
}

Outputs::Outputs(OutputFlags flags, Subject subject, Paths paths)
    : flags_(std::move(flags)),
      subject_(std::move(subject)),
      lacks_draws_(!flags_.csv.empty() || !flags_.netcdf.empty()) {
  paths.writes_chains("--csv", flags_.csv);
  paths.writes("--netcdf", flags_.netcdf);
  paths.writes("--report", flags_.report);
  paths.check();
  if (!flags_.csv.empty()) detail::require_writable_chains(flags_.csv);
  for (const std::string& file : {flags_.netcdf, flags_.report}) {
    if (file.empty()) continue;
    const detail::PendingFile trial(file);
  }
}

Outputs::~Outputs() = default;

bool Outputs::needs_latents() const {
  return subject_.model && !(flags_.netcdf.empty() && flags_.report.empty());
}

std::vector<std::string> Outputs::kept_of(const std::vector<Variable>& variables) const {
  return detail::kept_variables(flags_.keep, variables, subject_.model);
}

void Outputs::attach_to(NutsOptions& run, const std::vector<Variable>& variables,
                        std::ostream& err) {
  const std::vector<std::string> kept = kept_of(variables);
  if (!needs_latents()) run.sites = kept;

  streams_ = std::make_unique<Streams>(*this, err);
  if (!flags_.csv.empty()) streams_->csv.emplace(flags_.csv, StanCsvOptions{subject_.name, kept});
  if (!flags_.netcdf.empty()) streams_->netcdf.emplace(flags_.netcdf, netcdf_options());
  if (lacks_draws_ || !failures_.empty()) run.sinks.push_back(streams_.get());
}

void Outputs::finish(const Fit& fit, const std::vector<std::string>& warnings, std::ostream& out) {
  if (!flags_.csv.empty()) attempt([&] { finish_csv(fit, out); });
  if (!flags_.netcdf.empty()) attempt([&] { finish_netcdf(fit, out); });
  if (!flags_.report.empty()) attempt([&] { finish_report(fit, warnings, out); });
  if (lacks_draws_) rescue(fit, out);
}

void Outputs::finish_csv(const Fit& fit, std::ostream& out) {
  const std::string folder =
      streams_ ? streams_->csv->written_to()
               : write_stan_csv(flags_.csv, fit, {subject_.name, kept_of(fit.variables())});
  if (folder.empty()) return;
  lacks_draws_ = false;
  out << "Wrote " << detail::counted(std::ssize(fit.chains()), "Stan CSV file") << " to " << folder;
  if (!fit.surplus().empty()) out << ", and the draws left out as chain-N.csv.surplus";
  out << '\n';
  note_if_apart(out, folder, flags_.csv);
}

// The folder is on another disk, with luck, and only its owner can open it.
void Outputs::rescue(const Fit& fit, std::ostream& out) {
  std::error_code error;
  std::string folder = std::filesystem::temp_directory_path(error) / "tracery-draws-XXXXXX";
  if (error || mkdtemp(folder.data()) == nullptr) return;
  try {
    write_stan_csv(folder, fit, {subject_.name, kept_of(fit.variables())});
    out << "No file took the draws, so they are in " << folder
        << ". `tracery summary` converts them.\n";
  } catch (const Error&) {
    std::filesystem::remove_all(folder, error);
  }
}

NetcdfOptions Outputs::netcdf_options() const {
  return {.model_name = subject_.name,
          .model = subject_.model,
          .seed = subject_.seed,
          .sites = flags_.keep,
          .group = subject_.group,
          .max_pointwise_gb = flags_.max_pointwise_gb};
}

void Outputs::finish_netcdf(const Fit& fit, std::ostream& out) {
  const NetcdfResult result =
      streams_ ? streams_->netcdf->result() : write_netcdf(flags_.netcdf, fit, netcdf_options());
  const std::string& file = result.written_to;
  if (file.empty()) return;
  lacks_draws_ = false;
  out << "Wrote " << file << '\n';
  note_if_apart(out, file, flags_.netcdf);
  note_absences(out, result);
  if (result.lacked_room) throw Error("'" + file + "' has the draws, but no room for all groups");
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
       .seed = subject_.seed,
       .sites = flags_.keep,
       .coords = subject_.coords,
       .warnings = warnings,
       .notes = flags_.notes});
  out << "Wrote " << file << '\n';
  note_if_apart(out, file, flags_.report);
}

bool Outputs::attempt(const std::function<void()>& write) {
  try {
    write();
    return true;
  } catch (const std::exception& error) {
    failures_.append(failures_.empty() ? "" : "\nerror: ").append(error.what());
    return false;
  }
}

void Outputs::begin(std::string& path, const std::function<void()>& trial) {
  if (path.empty() || attempt(trial)) return;
  path.clear();
  if (flags_.csv.empty() && flags_.netcdf.empty() && flags_.report.empty()) throw_failures();
}

void Outputs::throw_failures() const {
  if (!failures_.empty()) throw Error(failures_);
}

}  // namespace tracery::cli
