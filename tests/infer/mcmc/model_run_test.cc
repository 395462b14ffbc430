// Fits of models: where they start, and how they behave inside a larger program.
#include <gmock/gmock.h>
#include <malloc.h>
#include <tracery/core/control_flow.h>
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>
#include <tracery/model/compile_model.h>

#include <future>

#include "helpers/arrays.h"
#include "helpers/errors.h"
#include "infer/run.h"
#include "model/initial_values.h"

namespace tracery::testing::model_run_test {
namespace {

// The variables at each chain's start.
std::vector<Values> starts_of(const std::function<void()>& model, const NutsOptions& options) {
  const std::unique_ptr<Target> target = compile_model(model);
  std::vector<Values> starts;
  for (const std::vector<double>& position : mcmc::find_starts(model, *target, options)) {
    std::vector<double> numbers(100);
    target->evaluator()->constrain(position, numbers);
    Values& values = starts.emplace_back();
    auto next = numbers.begin();
    for (const Variable& variable : target->variables()) {
      const auto end = next + variable.shape.elements();
      values.set(variable.name, Array(std::vector(std::exchange(next, end), end), variable.shape));
    }
  }
  return starts;
}

void bounded() {
  const Array top = sample("top", HalfNormal(5));
  sample("below", Uniform(0, top));
  deterministic("twice", 2 * sample("shares", Dirichlet(ones({3}))));
  sample("y", Normal(top, 1), {.obs = 1.0});
}

TEST(InitialValues, AreOnTheConstrainedScale) {
  const Values given{{"shares", array({0.2, 0.3, 0.5})}, {"top", 9}, {"below", 8.5}};
  const std::vector<Values> starts = starts_of(bounded, {.chains = 2, .init_values = given});
  ASSERT_EQ(starts.size(), 2);
  for (const auto& [name, value] : given) EXPECT_TRUE(close(starts[1][name], value)) << name;
}

TEST(InitialValues, LeaveTheOtherLatentsRandom) {
  const std::vector<Values> starts = starts_of(bounded, {.init_values = {{"below", 2.0}}});
  for (const Values& start : starts) EXPECT_TRUE(close(start["below"], 2.0));
  EXPECT_NE(starts[0]["top"].item(), starts[1]["top"].item());
}

TEST(InitialValues, ReachIntoLoopsBranchesAndMissingData) {
  const auto model = [] {
    scan([](Array previous,
            None) { return std::pair{sample("walk", Uniform(previous, previous + 1)), none}; },
         Array(0.0), none, {.length = 3});
    cond(
        sample("side", Normal(0, 1)) > 0, [] { return sample("either", Normal(0, 1)); },
        [] { return sample("either", Exponential(1)); });
    sample("y", Exponential(ones({3})),
           {.obs = array({1.0, 1.0, 2.0}), .obs_mask = array({true, false, true})});
  };
  Values given{{"walk", array({0.5, 1.25, 2.0})},
               {"side", -1},
               {"either", 3},
               {"y_unobserved", array({-1.0, 7.0, -1.0})}};
  const Values start = starts_of(model, {.chains = 1, .init_values = given})[0];
  EXPECT_TRUE(close(start["walk"], given["walk"]));
  EXPECT_TRUE(close(start["either"], 3.0));
  EXPECT_TRUE(close(start["y"], array({1.0, 7.0, 2.0})));

  const Array drawn = starts_of(model, {.init_strategy = InitStrategy::prior})[3]["walk"];
  EXPECT_GT(std::abs((drawn[1] - 2 * drawn[0]).item()), 1e-6);  // each step has its own key

  given.set("walk", array({0.5, 1.75, 2.0}));
  EXPECT_THAT([&] { nuts(model, {.init_values = given}); },
              fails_with("site 'walk'", "initial value[1] is 1.75"));
}

TEST(InitialValues, ComeFromThePriorWhereThereIsOne) {
  const auto model = [] {
    const Array far = sample("far", Normal(1000, 1));
    sample("near", Normal(far + sample("given", Normal(0, 1)), 1));
    sample("y", Normal(sample("flat", Flat()), 1), {.obs = 0.0});
  };
  const std::vector<Values> starts =
      starts_of(model, {.init_values = {{"given", 500}}, .init_strategy = InitStrategy::prior});
  for (const Values& start : starts) {
    EXPECT_NEAR(start["near"].item(), 1500, 10);
    EXPECT_NEAR(start["flat"].item(), 0, 2);
  }
  EXPECT_NE(starts[0]["far"].item(), starts[1]["far"].item());
}

TEST(InitialValues, DecideTheModeThatAChainStaysIn) {
  const auto model = [] {
    const Array x = sample("x", Flat());
    factor("modes", logaddexp(-square(x), -100 - square(x - 100)));
  };
  const Fit fit = nuts(model, {.warmup = 400, .draws = 10, .init_values = {{"x", 100.5}}});
  EXPECT_GT(min(fit["x"]).item(), 90);
}

TEST(InitialValues, AtFaultAreNamed) {
  const auto from = [](const Values& given) {
    return [given] { nuts(bounded, {.init_values = given}); };
  };
  EXPECT_THAT(from({{"tpo", 1}}), fails_with("'tpo'", "not a latent", "'top', 'below'"));
  EXPECT_THAT(from({{"twice", ones({3})}}), fails_with("'twice'", "not a latent"));
  EXPECT_THAT(from({{"y", 1}}), fails_with("'y'", "not a latent"));
  EXPECT_THAT(from({{"shares", ones({2})}}), fails_with("'shares'", "shape [2]", "shape [3]"));
  EXPECT_THAT(from({{"shares", ones({3})}}), fails_with("site 'shares'", "initial value"));
  EXPECT_THAT(from({{"top", -1}}), fails_with("site 'top'", "initial value is -1"));
  EXPECT_THAT(from({{"top", 1}, {"below", 1}}), fails_with("site 'below'", "edge"));
  EXPECT_THAT(from({{"top", 1e200}}), fails_with("initial values", "site 'top'", "not finite"));
}

std::vector<double> draws_for_seed(int seed, int threads) {
  const Array y = seeded(seed, {5});
  const auto model = [&] { sample("y", Normal(sample("mu", Normal(0, 1)), 1), {.obs = y}); };
  return nuts(model, {.chains = 2,
                      .warmup = 30,
                      .draws = 20,
                      .seed = static_cast<std::uint64_t>(seed),
                      .threads = threads})["mu"]
      .to_vector();
}

TEST(Embedding, FitsAtOnceGiveTheDrawsThatTheyGiveAlone) {
  std::array<std::future<std::vector<double>>, 4> fits;
  for (int seed = 0; seed < 4; ++seed)
    fits[seed] = std::async(std::launch::async, draws_for_seed, seed, 2);
  for (const auto& fit : fits) fit.wait();
  for (int seed = 0; seed < 4; ++seed) EXPECT_EQ(fits[seed].get(), draws_for_seed(seed, 1));
}

TEST(Embedding, NothingIsPrinted) {
  ::testing::internal::CaptureStdout();
  ::testing::internal::CaptureStderr();
  nuts(bounded, {.warmup = 0, .draws = 20, .init_strategy = InitStrategy::prior});
  nuts(bounded, {.deadline_seconds = 0});
  EXPECT_THROW(nuts([] { sample("x", Flat()); }), Error);
  const std::string errors = ::testing::internal::GetCapturedStderr();
  EXPECT_EQ(::testing::internal::GetCapturedStdout() + errors, "");
}

TEST(Embedding, FitsInARowDoNotGrowMemory) {
  constexpr int fits = 100;
  const auto live_bytes_after_fits = [] {
    for (int seed = 0; seed < fits; ++seed) draws_for_seed(seed, 1);
    const auto heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
  };
  const std::size_t settled = live_bytes_after_fits();  // caches fill, the allocator's too
  constexpr std::size_t smallest_block = 32;
  EXPECT_LT(live_bytes_after_fits(), settled + fits * smallest_block);
}

}  // namespace
}  // namespace tracery::testing::model_run_test
