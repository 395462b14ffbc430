// A whole Metropolis sampler as one scan, whose carry is the model's trace.
#pragma once

#include <tracery/tracery.h>

// Moves every latent by a normal step, runs the model there, and accepts or rejects the new trace.
inline tracery::Trace metropolis_step(const std::function<void()>& model,
                                      const tracery::Trace& current, double step_size) {
  using namespace tracery;
  const Values moved =
      tree::map([&](const Array& x) { return x + step_size * rng::normal(prng_key(), x.shape()); },
                current.latents());
  const Trace proposed = trace([&] {
    Substitute at(moved);
    model();
  });
  const Array accept = log(rng::uniform(prng_key())) < proposed.log_prob() - current.log_prob();
  return tree::map([&](const Array& a, const Array& b) { return where(accept, a, b); }, proposed,
                   current);
}

// A compiled function from a key to the chain's last trace and the latents that it visited.
inline auto metropolis(const std::function<void()>& model, std::int64_t steps, double step_size) {
  using namespace tracery;
  return jit([=](const Array& key) {
    Seed seed(key);
    Block private_sites;
    const auto step = [&](const Trace& current, None) {
      const Trace next = metropolis_step(model, current, step_size);
      return std::pair{next, next.latents()};
    };
    return scan(step, trace(model), none, {.length = steps});
  });
}
