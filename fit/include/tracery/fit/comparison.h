// How well models would predict new data, estimated from their pointwise log likelihoods (Vehtari,
// Gelman and Gabry 2017).
#pragma once

#include <tracery/core/trees.h>

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

// The expected log pointwise predictive density. Higher is better.
struct Elpd {
  enum class Kind : std::uint8_t { loo, waic, kfold };

  Kind kind = Kind::loo;
  double elpd = 0;
  double se = 0;    // NaN for a single observation
  double p = 0;     // the effective number of parameters, lppd - elpd
  double lppd = 0;  // the log predictive density of the data that were fitted
  std::int64_t observations = 0;

  // By site, one for each observation.
  Values elpd_i{};
  Values pareto_k{};  // from `loo` only, as in Psis
  double good_k = 0;  // likewise

  std::vector<std::string> warnings{};  // each says what is wrong and what to try
};

struct LooOptions {
  // The draws' effective sample size, over their number. By default that of each likelihood.
  std::optional<double> r_eff{};
  int threads = 0;  // 0 is all processors; the results do not depend on it
};

// Both take an array of shape [chain, draw, ...] for each site, as `log_likelihood` gives them. An
// entry that is 0 in every draw is masked or missing, and does not count as an observation.

// Leave-one-out cross-validation, by Pareto-smoothed importance sampling.
Elpd loo(const Values& log_likelihood, const LooOptions& options = {});
Elpd waic(const Values& log_likelihood);

struct ComparedModel {
  std::string name{};
  Elpd estimate{};
  double elpd_diff = 0;  // its elpd less that of the best model
  double dse = 0;        // the standard error of that difference
  double weight = 0;     // in the mixture of the models that predicts best (stacking)
};

struct Comparison {
  std::vector<ComparedModel> models{};  // the best first

  const ComparedModel& operator[](std::string_view name) const;
};

// The models must have been fitted to the same observations.
//
//   std::cout << compare({{"linear", loo(first)}, {"quadratic", loo(second)}});
Comparison compare(const FrozenDict<Elpd>& models);

// These print the warnings too.
std::ostream& operator<<(std::ostream& out, const Elpd& estimate);
std::ostream& operator<<(std::ostream& out, const Comparison& comparison);

}  // namespace tracery
#pragma GCC visibility pop
