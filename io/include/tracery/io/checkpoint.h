// NUTS that saves its chains as it goes, so that a run survives the end of its process.
#pragma once

#include <tracery/infer/nuts.h>
#include <tracery/infer/output_error.h>

#include <functional>
#include <string>

#pragma GCC visibility push(default)
namespace tracery {

struct CheckpointOptions {
  std::string file{};
  // Goes on from the file, if there is one. Otherwise a file that exists is an error.
  bool resume = false;
  double interval_seconds = 2;  // between the saves of a chain
};

// A resumed run gives the draws of an unbroken one, and its sinks receive them all. A checkpoint of
// another model, data or options, or a damaged one, is an error and is left as it is. A save
// that fails does not end the run, but becomes an OutputError at its end.
Fit nuts(const Target& target, const NutsOptions& options, const CheckpointOptions& checkpoint);
Fit nuts(const std::function<void()>& model, const NutsOptions& options,
         const CheckpointOptions& checkpoint);

}  // namespace tracery
#pragma GCC visibility pop
