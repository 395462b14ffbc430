#include "trace_metropolis.h"

#include "helpers/allocations.h"
#include "helpers/arrays.h"

namespace tracery::testing::trace_metropolis_test {
namespace {

// Its proposals leave the support, which must reject them.
void coin() {
  const Array bias = sample("bias", Beta(2, 2));
  sample("flips", Bernoulli(bias), {.obs = array({1, 1, 0, 1, 1, 1})});
}

TEST(TraceMetropolis, RecoversAConjugatePosterior) {
  const auto [last, visited] = metropolis(coin, 200000, 0.3)(rng::key(0));
  const Beta posterior(7, 3);
  EXPECT_TRUE(close(mean(visited["bias"]), posterior.mean(), 0, 0.003));
  EXPECT_TRUE(close(mean(square(visited["bias"] - posterior.mean())), posterior.variance(), 0.03));
  EXPECT_TRUE(close(last.log_prob(), log_density(coin, {{"bias", visited["bias"][-1]}})));
}

TEST(TraceMetropolis, AllocatesNothingPerStep) {
  const auto allocations_in = [](std::int64_t steps) {
    const auto chain = metropolis(coin, steps, 0.3);
    const Array key = rng::key(0);
    chain(key);
    return allocations_of([&] { chain(key); });
  };
  EXPECT_EQ(allocations_in(100), allocations_in(8000));
  // Long chains draw their random numbers in blocks, which takes a few allocations to set up.
  EXPECT_EQ(allocations_in(100'000), allocations_in(1'000'000));
}

}  // namespace
}  // namespace tracery::testing::trace_metropolis_test
