// Sink: receives a run's draws as the chains make them.
#pragma once

#include <tracery/fit/fit.h>
#include <tracery/infer/target.h>

#include <span>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

struct NutsOptions;

// The first and the last call come from the thread that started the run. Those between may come
// from any thread: in order for one chain, but at the same time for different ones.
// Chains count from 0. An exception from a sink ends the run and reaches its caller.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual void begin_run(const std::vector<Variable>& /*variables*/,
                         const NutsOptions& /*options*/) {}

  // Comes before the chain's first draw, also when there is no warm-up.
  virtual void end_warmup(int /*chain*/, const Adaptation& /*adaptation*/) {}

  // A kept draw: the variables one after another, each in row-major order. The values are valid
  // during the call only.
  virtual void draw(int chain, const DrawStats& stats, std::span<const double> values) = 0;

  // Comes for each chain that ended its warm-up, also if the run is stopped.
  virtual void end_chain(int /*chain*/, const ChainRecord& /*record*/) {}

  // Comes just before either end, with all that the run knows of itself.
  virtual void note_fit(const Fit& /*fit*/) {}

  // Called only if every chain has ended well.
  virtual void end_run() {}

  // Takes the place of `end_run` if the run was stopped before it had made all of its draws. The
  // fit and its surplus hold the draws that the sink has received.
  virtual void end_run_early(const Fit& /*fit*/) { end_run(); }
};

}  // namespace tracery
#pragma GCC visibility pop
