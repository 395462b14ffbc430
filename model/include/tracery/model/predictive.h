// Runs a model, compiled once, for many draws. The results are arrays of shape [chain, draw, ...]
// by site name. Outer handlers see none of the sites.
#pragma once

#include <tracery/core/trees.h>
#include <tracery/fit/fit.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

struct PriorPredictiveOptions {
  int chains = 1;
  int draws = 1000;  // in each chain
  std::uint64_t seed = 0;
  std::vector<std::string> sites{};  // by default all sample and deterministic sites
  int threads = 0;                   // 0 is all processors; the results do not depend on it
};

// Draws every latent and every observed site.
Values prior_predictive(const std::function<void()>& model,
                        const PriorPredictiveOptions& options = {});

struct PosteriorPredictiveOptions {
  std::uint64_t seed = 0;
  // By default all sample and deterministic sites, but for the latents that the fit gives whole.
  std::vector<std::string> sites{};
  // Latents to draw although the fit has them, such as the effects of new groups.
  std::vector<std::string> redraw{};
  // Observations keep their values, so that a forecast goes on from the real past.
  bool keep_observed = false;
  int threads = 0;  // 0 is all processors; the results do not depend on it
};

// Takes the latents from each draw of the fit, and draws the observed sites afresh. So it does the
// latents that the fit lacks, and the steps of a scan past the fitted ones. Deterministic sites are
// computed again.
Values posterior_predictive(const std::function<void()>& model, const Fit& fit,
                            const PosteriorPredictiveOptions& options = {});

struct LogLikelihoodOptions {
  std::uint64_t seed = 0;             // for the latents that are drawn
  std::vector<std::string> sites{};   // by default the observed sites; factors only if named
  std::vector<std::string> redraw{};  // as for posterior_predictive
  int threads = 0;                    // 0 is all processors; the results do not depend on it
};

// The log density of each observation under each draw of the fit, as `loo` and `waic` take it. It
// is exactly 0 for one that is masked or missing. A latent that it depends on must be in the fit or
// in `redraw`.
Values log_likelihood(const std::function<void()>& model, const Fit& fit,
                      const LogLikelihoodOptions& options = {});

}  // namespace tracery
#pragma GCC visibility pop
