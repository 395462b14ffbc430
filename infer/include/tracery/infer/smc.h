// Sequential Monte Carlo. Both methods estimate the evidence: see Fit::approximation.
#pragma once

#include <tracery/fit/fit.h>
#include <tracery/infer/kernel.h>

#include <cstdint>
#include <functional>

#pragma GCC visibility push(default)
namespace tracery {

struct ParticleFilterOptions {
  int particles = 1000;
  Values given{};  // of latents, such as the model's parameters; each particle draws the others
  double resample_below = 0.5;  // the effective share of the particles

  int draws = 1000;  // whole paths, traced back from the last particles
  std::uint64_t seed = 0;
  std::vector<std::string> sites{};  // that are stored; by default all
  Coords coords{};

  // Throws an Error that names the first option out of its range.
  void validate() const;
};

// The bootstrap filter, along the model's scan that has observed sites.
Fit particle_filter(const std::function<void()>& model, const ParticleFilterOptions& options = {});

struct TemperedSmcOptions {
  int particles = 2000;     // which are the fit's draws
  double kept_share = 0.7;  // the effective share of them that each rise in temperature leaves
  int moves = 10;           // steps of the kernel at each temperature
  std::shared_ptr<const Kernel> kernel = hmc({.steps = 10});

  std::uint64_t seed = 0;
  int threads = 0;                   // 0 is as many as are useful; the draws do not depend on it
  std::vector<std::string> sites{};  // that the fit gets; by default all
  Coords coords{};

  void validate() const;
};

// Moves draws from the prior to the posterior, by raising the likelihood's power from 0 to 1.
Fit tempered_smc(const std::function<void()>& model, const TemperedSmcOptions& options = {});

}  // namespace tracery
#pragma GCC visibility pop
