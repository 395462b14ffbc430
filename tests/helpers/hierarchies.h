// Hierarchical models that can be written centred or non-centred.
#pragma once

#include <tracery/tracery.h>

#include <functional>
#include <string>

namespace tracery::testing {

using Hierarchy = std::function<void(bool centred)>;

// Its value is recorded under `name` in both forms.
inline Array effect(bool centred, const std::string& name, const Array& loc, const Array& scale) {
  if (centred) return sample(name, Normal(loc, scale));
  return deterministic(name, loc + scale * sample(name + "_z", Normal(0, 1)));
}

inline Array noise_of(int seed, std::int64_t count) { return rng::normal(rng::key(seed), {count}); }

inline void funnel(bool centred) {
  const Array s = sample("s", Normal(0, 3));
  const Plate members("member", 9);
  effect(centred, "x", 0, exp(s / 2));
}

// Rubin's (1981).
inline void schools(bool centred) {
  const Array mu = sample("mu", Normal(0, 5));
  const Array s = sample("s", HalfCauchy(5));
  const Plate members("school", 8);
  sample("y", Normal(effect(centred, "x", mu, s), array({15, 10, 16, 11, 9, 11, 10, 18})),
         {.obs = array({28, 8, -3, 7, -1, 1, 18, 12})});
}

// Some groups are measured far better than the rest.
inline void uneven_groups(bool centred) {
  const Array error = where(arange(40) % 5 == 0, 0.02, 3.0);
  const Array mu = sample("mu", Normal(0, 2));
  const Array s = sample("s", HalfNormal(1));
  const Plate members("group", 40);
  sample("y", Normal(effect(centred, "x", mu, s), error),
         {.obs = 0.6 * noise_of(1, 40) + error * noise_of(2, 40)});
}

// The data tell only the sums of the intercept and two sets of effects.
inline void few_crossed_groups(bool centred) {
  const Array first = arange(600) % 4;
  const Array second = arange(600) % 5;
  const Array mu = sample("mu", Normal(0, 5));
  const Array s = sample("s", HalfNormal(1));
  const Array t = sample("t", HalfNormal(1));
  const Array x = plate("first", 4, [&] { return effect(centred, "x", 0, s); });
  const Array w = plate("second", 5, [&] { return effect(centred, "w", 0, t); });
  const Plate rows("row", 600);
  sample("y", Normal(mu + x[first] + w[second], 0.5),
         {.obs = 1 + noise_of(3, 4)[first] + noise_of(4, 5)[second] + 0.5 * noise_of(5, 600)});
}

// Schools within districts that hardly differ.
inline void nested_sum(bool centred) {
  const Array school = arange(2000) % 80;
  const Array mu = sample("mu", Normal(0, 5));
  const Array s = sample("s", HalfNormal(1));
  const Array t = sample("t", HalfNormal(1));
  const Array x = plate("district", 20, [&] { return effect(centred, "x", 0, s); });
  const Array w = plate("school", 80, [&] { return effect(centred, "w", 0, t); });
  const Plate rows("row", 2000);
  sample("y", Normal(mu + x[school % 20] + w[school], 0.5),
         {.obs = 1 + 0.7 * noise_of(12, 80)[school] + 0.5 * noise_of(13, 2000)});
}

inline void local_level(bool centred) {
  const Array s = sample("s", HalfNormal(0.5));
  const auto step = [&](const Array& before, const Array& seen) {
    const Array level = effect(centred, "x", before, s);
    sample("y", Normal(level, 0.5), {.obs = seen});
    return std::pair{level, none};
  };
  scan(step, Array(0.0), cumsum(0.1 * noise_of(6, 150)) + 0.5 * noise_of(7, 150));
}

inline void correlated_slopes(bool centred) {
  const Array group = arange(900) % 12;
  const Array beta = sample("beta", Normal(0, 5).expand({2}));
  const Array s = sample("s", HalfNormal(1).expand({2}));
  const Array lower = expand_dims(s, 1) * sample("correlation", LKJCholesky(2, 2.0));
  const Array x =
      centred ? sample("x", MultivariateNormal::scale_tril(zeros({2}), lower).expand({12}))
              : deterministic(
                    "x", transpose(matmul(lower, sample("x_z", Normal(0, 1).expand({2, 12})))));
  const Array predictor = noise_of(8, 900);
  const Array own = transpose(beta + x[group]);
  const Plate rows("row", 900);
  sample("y", Normal(own[0] + own[1] * predictor, 1),
         {.obs = noise_of(9, 12)[group] + 0.4 * noise_of(10, 12)[group] * predictor +
                 noise_of(11, 900)});
}

// A chain of strongly coupled neighbours, in a form that has no effects.
inline void stiff_chain() {
  const Array x = sample("x", Normal(0, 1).expand({300}));
  factor("pairs", -200 * sum(square(diff(x))));
}

}  // namespace tracery::testing
