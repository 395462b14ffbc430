#include "io/src/checkpoint/checkpoint.h"

#include <tracery/infer/compile_model.h>

#include <utility>

#include "core/src/origin.h"
#include "infer/src/model/initial_values.h"
#include "io/src/checkpoint/format.h"
#include "io/src/files.h"

namespace tracery {
namespace detail {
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

}  // namespace

Checkpoint::Checkpoint(const Target& target, const NutsOptions& options,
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

Checkpoint::~Checkpoint() {
  if (is_new() && !has_saved_) file_.discard();
}

std::vector<mcmc::ChainLog> Checkpoint::open(const mcmc::Point& start) {
  file_.continue_after(records_);
  if (records_.length == 0) file_.append(run_record(target_, options_, start));
  return std::move(saved_);
}

void Checkpoint::save(int chain, const mcmc::ChainLog& news) {
  const std::scoped_lock lock(mutex_);
  if (!failure_.empty()) return;  // a log with a gap would be of no use
  try {
    file_.append(save_record(chain, news));
    has_saved_ = true;
  } catch (const Error& error) {
    failure_ = error.what();
  }
}

void Checkpoint::throw_failure() const {
  if (!failure_.empty()) throw Error(failure_ + "; the run went on without saving to it");
}

namespace {

Fit unless_unsaved(Fit fit, const Checkpoint& journal) {
  try {
    journal.throw_failure();
  } catch (const Error& error) {
    throw OutputError(error.what(), fit);
  }
  return fit;
}

}  // namespace
}  // namespace detail

Fit nuts(const Target& target, const NutsOptions& options, const CheckpointOptions& checkpoint) {
  detail::Checkpoint journal(target, options, checkpoint);
  return detail::unless_unsaved(mcmc::run_nuts(target, options, {}, &journal), journal);
}

Fit nuts(const std::function<void()>& model, const NutsOptions& options,
         const CheckpointOptions& checkpoint) {
  detail::checked(options, checkpoint);
  const std::unique_ptr<Target> target = compile_model(model);
  detail::Checkpoint journal(*target, options, checkpoint);
  const mcmc::Starts starts = detail::find_starts(model, *target, options);
  return detail::unless_unsaved(mcmc::run_nuts(*target, options, starts, &journal), journal);
}

}  // namespace tracery
