// The journal of one run, in a file.
#pragma once

#include <tracery/io/checkpoint.h>

#include <memory>

#include "infer/journal.h"

namespace tracery::detail::inline io {

class Checkpoint : public mcmc::Journal {
 public:
  virtual bool is_new() const = 0;
  // A save that fails ends the saving, but not the run. This throws its error, if there was one.
  virtual void throw_failure() const = 0;
};

// Takes the file and reads it, or throws. The target and the options must outlive the result.
std::unique_ptr<Checkpoint> open_checkpoint(const Target& target, const NutsOptions& options,
                                            const CheckpointOptions& checkpoint);

}  // namespace tracery::detail::inline io
