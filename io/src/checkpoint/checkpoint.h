// The journal of one run, in a file.
#pragma once

#include <tracery/io/checkpoint.h>

#include <mutex>

#include "infer/src/mcmc/run/journal.h"
#include "io/src/checkpoint/record_file.h"

namespace tracery::detail {

class Checkpoint final : public mcmc::Journal {
 public:
  // Takes the file and reads it, or throws. The target and the options must outlive it.
  Checkpoint(const Target& target, const NutsOptions& options, const CheckpointOptions& checkpoint);
  // Removes a new file to which no chain has saved, so that it is not in the way of the next try.
  ~Checkpoint() override;

  bool is_new() const { return file_.was_empty(); }
  // A save that fails ends the saving, but not the run. This throws its error, if there was one.
  void throw_failure() const;

  std::vector<mcmc::ChainLog> open(const mcmc::Point& start) override;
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

}  // namespace tracery::detail
