// Fit: the draws of a run, and what the sampler recorded while making them.
#pragma once

#include <tracery/core/trees.h>
#include <tracery/fit/variable.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

// The transition that led to a draw.
struct DrawStats {
  double lp = 0;  // the unconstrained log density
  double accept_stat = 0;
  double step_size = 0;
  int tree_depth = 0;
  int leapfrog_steps = 0;
  bool divergent = false;
  double energy = 0;

  friend bool operator==(const DrawStats&, const DrawStats&) = default;
};

// A part of the inverse metric: weight * direction * direction^T.
struct MetricTerm {
  double weight = 0;
  std::vector<double> direction{};
};

// What warm-up settled on.
struct Adaptation {
  double step_size = 0;
  std::vector<double> inverse_metric{};  // the diagonal, by unconstrained coordinate
  // Their sum gives the elements off the diagonal. A diagonal metric has none.
  std::vector<MetricTerm> low_rank{};
  bool overshoots = false;  // a transition goes on after its first U-turn
};

struct ChainRecord {
  std::vector<DrawStats> stats{};  // one for each kept draw; none if the method has no such thing
  Adaptation adaptation{};
  double warmup_seconds = 0;    // with the search for a starting point
  double sampling_seconds = 0;  // with the work of the sinks

  // Counted over every transition after warm-up, whether kept, thinned away or in the surplus.
  std::int64_t transitions = 0;
  std::int64_t leapfrog_steps = 0;
  std::int64_t divergences = 0;
  std::int64_t depth_limited = 0;  // ended by the depth limit, not by a U-turn or a divergence

  int id = 0;  // the chain's number in its run, from 0; a stop may leave chains out of a fit

  // E-BFMI over every transition, where thinning leaves `stats` unable to show it.
  std::optional<double> bfmi{};
};

// Why a run ended.
enum class StopReason {
  completed,    // it made all of its draws
  target_ess,   // fewer were enough
  deadline,     // its time was up
  interrupted,  // by its stop token, or by Ctrl-C on the command line
};

// As the enumerator is spelled.
std::string_view name_of(StopReason reason);

// What a method other than MCMC knows beside its draws.
struct Approximation {
  std::string method{};
  std::vector<double> losses{};          // of each step: minus the ELBO, or minus the log density
  bool noisy_losses = false;             // each is an estimate
  std::optional<double> log_evidence{};  // an estimate of the log marginal likelihood
  std::optional<double> pareto_k{};      // of the draws' importance weights
  Values estimates{};                    // such as params; each method's page lists them
  std::vector<std::string> warnings{};   // as `warnings` gives them
};

// What a run was asked to do. A setting is empty if the method has none, or a file does not say.
struct RunSettings {
  std::optional<std::uint64_t> seed{};
  std::optional<int> warmup{};
  std::optional<int> draws{};  // before thinning, and before any stop
  std::optional<int> thin{};
  std::optional<double> target_accept{};
  std::optional<int> max_tree_depth{};
  std::string kernel{};  // "nuts", or the name of another
  std::string adapt{};   // as the command line spells it
  // Those that are particular to the method, as text: {"guide", "mean-field"}.
  std::map<std::string, std::string> options{};

  friend bool operator==(const RunSettings&, const RunSettings&) = default;
};

class Fit {
 public:
  // `draws` has an array of shape [chain, draw, ...shape] for each variable, in their order.
  Fit(std::vector<Variable> variables, std::vector<Array> draws, std::vector<ChainRecord> chains);
  Fit(std::vector<Variable> variables, std::vector<Array> draws, std::vector<ChainRecord> chains,
      StopReason stop_reason, std::vector<Fit> surplus)
      : Fit(std::move(variables), std::move(draws), std::move(chains)) {
    stop_reason_ = stop_reason;
    surplus_ = std::move(surplus);
  }

  // The draws of a variable, of shape [chain, draw, ...shape]. Shares the fit's storage.
  Array operator[](std::string_view name) const;
  bool contains(std::string_view name) const;
  // A fit of those variables alone, or of all if there are none. Shares this one's storage, and
  // still warns of the latents that it leaves out.
  Fit select(const std::vector<std::string>& sites) const;
  // The same draws, with labels for the plates that `coords` names.
  Fit with_coords(const Coords& coords) const;
  Fit with_approximation(Approximation approximation) const;
  Fit with_settings(RunSettings settings) const;
  // With these statistics after its own, as reals of shape [chain, draw]. A name is a letter, then
  // letters, digits and underscores, and is none that DrawStats has in a file.
  Fit with_statistics(const Values& statistics) const;
  // With these findings after its own.
  Fit with_findings(const std::vector<std::string>& findings) const;
  // The same run, with other draws or records of it.
  Fit with_draws(std::vector<Variable> variables, std::vector<Array> draws,
                 std::vector<ChainRecord> chains) const;
  Fit with_surplus(std::vector<Fit> surplus) const;
  Fit with_chains(std::vector<ChainRecord> chains) const {
    return with_draws(variables_, draws_, std::move(chains));
  }

  const std::vector<Variable>& variables() const { return variables_; }
  const std::vector<ChainRecord>& chains() const { return chains_; }
  std::int64_t draws_per_chain() const { return draws_per_chain_; }  // 0 after a stop in warm-up

  // What made the draws, such as "nuts" or "Pathfinder". Empty if a file does not say.
  const std::string& method() const {
    return approximation_ ? approximation_->method : settings_.kernel;
  }
  const RunSettings& settings() const { return settings_; }
  // What the method recorded with each draw, as arrays of shape [chain, draw]. The chains'
  // DrawStats come first, under ArviZ's names: lp, acceptance_rate, step_size, tree_depth, n_steps,
  // diverging and energy.
  Values statistics() const;
  // The warnings that its draws cannot show: of chains, or of latents, that it leaves out.
  // `warnings` includes them.
  std::vector<std::string> findings() const;

  // Nothing for a fit by MCMC. One from a file has no estimates.
  const std::optional<Approximation>& approximation() const { return approximation_; }

  StopReason stop_reason() const { return stop_reason_; }
  // The draws that a stop left over, since the chains of a fit are equally long: a fit of one chain
  // for each chain that has some.
  const std::vector<Fit>& surplus() const { return surplus_; }

 private:
  std::vector<Variable> variables_;
  std::vector<Array> draws_;
  FrozenDict<std::size_t> positions_;  // of the variables
  std::vector<ChainRecord> chains_;
  std::int64_t draws_per_chain_ = 0;
  StopReason stop_reason_ = StopReason::completed;
  std::vector<Fit> surplus_;
  std::optional<Approximation> approximation_;
  RunSettings settings_;
  Values statistics_;  // beside those of the chains
  std::vector<std::string> findings_;
  std::vector<std::pair<Variable, Array>> left_out_;  // by `select`; checked only when asked for
};

}  // namespace tracery
#pragma GCC visibility pop
