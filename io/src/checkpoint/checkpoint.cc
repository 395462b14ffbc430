#include "io/checkpoint_journal.h"

#include <tracery/model/compile_model.h>

#include <utility>

#include <mutex>
#include "checkpoint/format.h"
#include "checkpoint/record_file.h"
#include "core/origin.h"
#include "infer/run.h"
#include "model/initial_values.h"
#include "support/files.h"

namespace tracery {
namespace detail::inline io {
namespace {

// Returns the file's path.
std::string checked(const NutsOptions& options, const CheckpointOptions& checkpoint) {
  options.validate();
  if (checkpoint.file.empty()) throw Error("checkpoint: needs the name of a file");
  if (!(checkpoint.interval_seconds >= 0)) {
    throw Error(text("checkpoint: interval_seconds must be at least 0, but is ",
                     checkpoint.interval_seconds));
  }
  return checkpoint.file;
}

class CheckpointFile final : public Checkpoint {
 public:
  CheckpointFile(const Target& target, const NutsOptions& options,
                 const CheckpointOptions& checkpoint);
  // Removes a new file to which no chain has saved, so that it is not in the way of the next try.
  ~CheckpointFile() override;

  bool is_new() const override { return file_.was_empty(); }
  void throw_failure() const override;

  std::vector<mcmc::ChainLog> open(std::span<const double> start, double log_density) override;
  void save(int chain, const mcmc::ChainLog& news) override;
  double interval_seconds() const override { return interval_seconds_; }

 private:
  const Target& target_;
  const NutsOptions& options_;
  double interval_seconds_;
  RecordFile file_;
  Records records_;  // as found, without the items
  std::vector<mcmc::ChainLog> saved_;
  std::mutex mutex_;
  bool has_saved_ = false;
  std::string failure_;
};

CheckpointFile::CheckpointFile(const Target& target, const NutsOptions& options,
                               const CheckpointOptions& checkpoint)
    : target_(target),
      options_(options),
      interval_seconds_(checkpoint.interval_seconds),
      file_(checked(options, checkpoint)),
      saved_(options.chains) {
  if (is_new()) return;
  if (!checkpoint.resume) {
    throw Error("the checkpoint '" + file_.path() +
                "' exists; resume from it (--resume), remove it, or name another file");
  }
  const std::string bytes = read_file(file_.path(), RecordFile::max_bytes);
  try {
    records_ = split_records(bytes);
    saved_ = read_records(std::exchange(records_.items, {}), target, options);
  } catch (const Error& error) {
    throw Error("cannot resume from '" + file_.path() + "': " + error.what());
  }
}

CheckpointFile::~CheckpointFile() {
  if (is_new() && !has_saved_) file_.discard();
}

std::vector<mcmc::ChainLog> CheckpointFile::open(std::span<const double> start,
                                                 double log_density) {
  file_.continue_after(records_);
  if (records_.length == 0) file_.append(run_record(target_, options_, start, log_density));
  return std::move(saved_);
}

void CheckpointFile::save(int chain, const mcmc::ChainLog& news) {
  const std::scoped_lock lock(mutex_);
  if (!failure_.empty()) return;  // a log with a gap would be of no use
  try {
    file_.append(save_record(chain, news));
    has_saved_ = true;
  } catch (const Error& error) {
    failure_ = error.what();
  }
}

void CheckpointFile::throw_failure() const {
  if (!failure_.empty()) throw Error(failure_ + "; the run went on without saving to it");
}

Fit unless_unsaved(Fit fit, const Checkpoint& journal) {
  try {
    journal.throw_failure();
  } catch (const Error& error) {
    throw OutputError(error.what(), fit);
  }
  return fit;
}

}  // namespace

std::unique_ptr<Checkpoint> open_checkpoint(const Target& target, const NutsOptions& options,
                                            const CheckpointOptions& checkpoint) {
  return std::make_unique<CheckpointFile>(target, options, checkpoint);
}

}  // namespace detail::inline io

Fit nuts(const Target& target, const NutsOptions& options, const CheckpointOptions& checkpoint) {
  detail::CheckpointFile journal(target, options, checkpoint);
  return detail::unless_unsaved(mcmc::run_nuts(target, options, {}, &journal), journal);
}

Fit nuts(const std::function<void()>& model, const NutsOptions& options,
         const CheckpointOptions& checkpoint) {
  detail::checked(options, checkpoint);
  const std::unique_ptr<Target> target = compile_model(model);
  detail::CheckpointFile journal(*target, options, checkpoint);
  const mcmc::Starts starts = mcmc::find_starts(model, *target, options);
  return detail::unless_unsaved(mcmc::run_nuts(*target, options, starts, &journal), journal);
}

}  // namespace tracery
