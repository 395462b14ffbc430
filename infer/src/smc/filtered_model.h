// A model, staged once for one particle, and cut at the scan that has its observations.
#pragma once

#include <tracery/infer/smc.h>

#include "core/control.h"

namespace tracery::detail::inline infer {

// A score is the log density of an observed site. All arrays here have a leading axis of particles.
class FilteredModel {
 public:
  FilteredModel(const std::function<void()>& model, const ParticleFilterOptions& options);

  const std::vector<Variable>& variables() const { return variables_; }
  const LoopLayout& layout() const { return *layout_; }
  // The scan's stacked results that `finish` needs.
  const std::vector<std::size_t>& stored() const { return stored_; }
  // The variables that are among those: their places in `variables()` and in `stored()`.
  const std::vector<std::pair<std::size_t, std::size_t>>& filtered() const { return filtered_; }

  // Runs what comes before the scan, for each particle.
  struct Start {
    std::vector<Batched> operands;
    Array score;
  };
  Start start() const;

  // One step, of particles that descend from those `founders` of the start.
  struct Step {
    Leaves carries;
    Leaves stored;
    Array score;
  };
  Step step(const Start& start, const Array& position, const Array& founders, Arrays carries) const;

  // Runs what comes after the scan, on whole paths. Gives the variables, and then the score.
  Leaves finish(const Array& founders, Arrays carries, Arrays stored) const;

 private:
  void stage(const std::function<void()>& model, const ParticleFilterOptions& options);
  void find_scan();
  bool is_particle_number(ValueId id) const;
  // The targets for each row of `numbers` and `results`, which stand in for the program's values.
  std::vector<Batched> compute(const std::vector<ValueId>& targets,
                               const std::vector<ValueId>& given, Arrays rows) const;

  std::int64_t particles_;
  std::vector<Variable> variables_;
  Closure closure_;  // from each site's particle number to the variables, and then the scores
  const Equation* scan_ = nullptr;
  std::optional<LoopLayout> layout_;
  std::vector<ValueId> numbers_;
  std::vector<ValueId> scores_before_, scores_after_;
  std::vector<std::size_t> scores_within_;  // among the scan's results
  std::vector<std::size_t> stored_;
  std::vector<std::pair<std::size_t, std::size_t>> filtered_;
};

}  // namespace tracery::detail::inline infer
