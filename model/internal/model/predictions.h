// The functions of predictive.h in two steps, for a writer that compiles once and then takes the
// draws block by block. The fit that a step compiles for need have no draws.
#pragma once

#include <tracery/handlers/trace.h>
#include <tracery/model/predictive.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "compiler/executable.h"
#include "core/table_column.h"

namespace tracery::detail::inline model {

// The labels that a column had in the table that was fitted; none if they are not known.
using FittedLabels = std::function<Labels(const std::string& column)>;

// Consecutive draws of consecutive chains. Their random numbers depend on where they are in a run.
struct DrawBlock {
  DrawBlock(const Shape& layout) : layout(layout) {}
  DrawBlock(const Fit& fit, std::int64_t first_chain = 0, std::int64_t first_draw = 0)
      : layout{fit.chains().size(), fit.draws_per_chain()},
        fit(&fit),
        first_chain(first_chain),
        first_draw(first_draw) {}

  Shape layout;  // [chain, draw]
  const Fit* fit = nullptr;
  std::int64_t first_chain = 0;
  std::int64_t first_draw = 0;
};

// A result depends on a latent that the fit lacks.
class MissingLatent : public Error {
 public:
  using Error::Error;
};

class ForwardModel;

// Some arrays of a model's trace, as a program of one draw of a fit.
class Prediction {
 public:
  struct Result {
    Variable variable;  // takes its name from the key
    Array value;
  };
  using Results = FrozenDict<Result>;
  using Report = std::function<Results(const Trace&)>;

  Prediction(std::shared_ptr<const ForwardModel> model, const Report& report);

  const std::vector<Variable>& variables() const { return variables_; }
  // An array for each variable, from arrays that may be symbolic. Where a distribution's parameters
  // are not valid, the real ones are NaN.
  Leaves at(const Array& seed, const Values& draw) const;

 private:
  friend class Predictor;

  std::shared_ptr<const ForwardModel> model_;
  std::vector<Variable> variables_;
  Closure closure_;
};

// Its machine code, run for each draw of a block.
class Predictor {
 public:
  using Result = Prediction::Result;
  using Results = Prediction::Results;

  // `layout` is the [chain, draw] of all the draws to come, as far as is known.
  Predictor(const Prediction& prediction, const Shape& layout);

  const std::vector<Variable>& variables() const { return variables_; }
  // An array of shape [chain, draw, ...] for each variable. May run on several threads at once.
  Leaves operator()(const DrawBlock& block, int threads = 1) const;

 private:
  const Closure& within_limit(const Closure& closure, const Shape& layout) const;
  std::vector<NewArray> allocate(const Shape& layout) const;
  void run_rows(const DrawBlock& block, Arrays latents, const std::vector<NewArray>& results,
                std::int64_t begin, std::int64_t end) const;
  [[noreturn]] void fail_on_size(const Shape& layout, const std::string& why) const;

  std::shared_ptr<const ForwardModel> model_;
  std::vector<Variable> variables_;
  Executable executable_;
};

// What becomes of the deterministic sites that the fit has in the same shape, if none are named.
enum class StoredSites { computed, left_out };

Prediction stage_posterior_predictive(const std::function<void()>& model, const Fit& fit,
                                      const PosteriorPredictiveOptions& options, StoredSites stored,
                                      FittedLabels fitted_labels = {});
Predictor compile_posterior_predictive(const std::function<void()>& model, const Fit& fit,
                                       const PosteriorPredictiveOptions& options,
                                       StoredSites stored, FittedLabels fitted_labels = {});
Predictor compile_prior_predictive(const std::function<void()>& model,
                                   const PriorPredictiveOptions& options);

// The observed sites and factors, by the names that results have.
std::vector<std::pair<std::string, const Site*>> observations_in(const Trace& sites);
bool is_factor(const Site& site);
bool has_unequal_weights(const Site& site);

// An observed site's value, with NaN for what is masked or missing.
Array observed_value(const Array& value, const Array& mask);
Array mask_of_values(const Site& site);

// A model with its observations in place.
class ScoredModel {
 public:
  ScoredModel(const std::function<void()>& model, const Fit& fit,
              const LogLikelihoodOptions& options);

  // From the fit's latents to what `report` makes of the trace, as a program or as machine code.
  Closure stage(const std::function<Leaves(const Trace&)>& report) const;
  Prediction prediction(const Prediction::Report& report) const { return {forward_, report}; }
  Predictor compile(const Prediction::Report& report) const {
    return {prediction(report), layout_};
  }
  Predictor compile_log_likelihood() const;
  // The observed sites at the fit's first draw. What is masked or missing is NaN.
  std::pair<std::vector<Variable>, Leaves> observed_data(const Fit& fit) const;
  // Names the axes of the variables that have none, as those read from Stan CSV.
  std::vector<Variable> with_dims(std::vector<Variable> variables) const;

 private:
  std::shared_ptr<const ForwardModel> forward_;
  std::vector<std::string> wanted_;
  Shape layout_;
};

}  // namespace tracery::detail::inline model
