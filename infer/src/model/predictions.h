// The functions of predictive.h in two steps, for a writer that compiles once and then takes the
// draws block by block. The fit that a step compiles for need have no draws.
#pragma once

#include <tracery/infer/predictive.h>

#include "infer/src/model/predictor.h"

namespace tracery::detail {

// What becomes of the deterministic sites that the fit has in the same shape, if none are named.
enum class StoredSites { computed, left_out };

Predictor compile_posterior_predictive(const std::function<void()>& model, const Fit& fit,
                                       const PosteriorPredictiveOptions& options,
                                       StoredSites stored, FittedLabels fitted_labels = {});
Predictor compile_prior_predictive(const std::function<void()>& model,
                                   const PriorPredictiveOptions& options);

// The observed sites and factors, by the names that results have.
std::vector<std::pair<std::string, const Site*>> observations_in(const Trace& sites);
bool is_factor(const Site& site);

// A model with its observations in place.
class ScoredModel {
 public:
  ScoredModel(const std::function<void()>& model, const Fit& fit,
              const LogLikelihoodOptions& options);

  const ForwardModel& forward() const { return forward_; }
  Predictor compile_log_likelihood() const;
  // The observed sites at the fit's first draw. What is masked or missing is NaN.
  std::pair<std::vector<Variable>, Leaves> observed_data(const Fit& fit) const;
  // Names the axes of the variables that have none, as those read from Stan CSV.
  std::vector<Variable> with_dims(std::vector<Variable> variables) const;

 private:
  ForwardModel forward_;
  std::vector<std::string> wanted_;
  Shape layout_;
};

}  // namespace tracery::detail
