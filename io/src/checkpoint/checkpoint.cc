#include "io/src/checkpoint/checkpoint.h"

#include <tracery/infer/compile_model.h>

#include <cstdio>
#include <utility>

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
    throw Error("checkpoint: interval_seconds must be at least 0, but is " +
                std::to_string(checkpoint.interval_seconds));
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
  if (is_new() && !has_saved_) std::remove(file_.path().c_str());
}

std::vector<mcmc::ChainLog> Checkpoint::open(const mcmc::Point& start) {
  file_.continue_after(records_);
  if (records_.length == 0) file_.append(run_record(target_, options_, start));
  return std::move(saved_);
}

void Checkpoint::save(int chain, const mcmc::ChainLog& news) {
  const std::string record = save_record(chain, news);
  const std::scoped_lock lock(mutex_);
  file_.append(record);
  has_saved_ = true;
}

}  // namespace detail

Fit nuts(const Target& target, const NutsOptions& options, const CheckpointOptions& checkpoint) {
  detail::Checkpoint journal(target, options, checkpoint);
  return mcmc::run_nuts(target, options, {}, &journal);
}

Fit nuts(const std::function<void()>& model, const NutsOptions& options,
         const CheckpointOptions& checkpoint) {
  detail::checked(options, checkpoint);
  const std::unique_ptr<Target> target = compile_model(model);
  detail::Checkpoint journal(*target, options, checkpoint);
  return mcmc::run_nuts(*target, options, detail::find_starts(model, *target, options), &journal);
}

}  // namespace tracery
