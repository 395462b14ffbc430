// Sharded plates in one process. tests/ranks/ starts real ranks.
#include <tracery/core/control_flow.h>
#include <tracery/distributions/distributions.h>
#include <tracery/exchange/program.h>
#include <tracery/handlers/handlers.h>
#include <tracery/io/ranks.h>

#include "helpers/errors.h"
#include "helpers/scratch_folder.h"
#include "helpers/targets.h"

namespace tracery::testing::shards_test {
namespace {

using Model = std::function<void(const Data&)>;

Data rows() {
  return {{"x", seeded(1, {6})}, {"y", seeded(2, {6})}, {"series", seeded(3, {6, 4})}};
}

void observe(const Data& data, const Array& mean) {
  const Plate plate("row", data["y"].size(), {.sharded = true});
  sample("y", Normal(mean, 1), {.obs = data["y"]});
}

TEST(Shards, AllowMixturesSeriesAndSharedStates) {
  const Model model = [](const Data& data) {
    const Array rate = sample("rate", Beta(2, 2));
    const Array sign = 2 * sample("up", Bernoulli(0.3), {.enumerate = true}) - 1;
    const Substitute fixed({{"shift", 0.5}});
    const Array shift = param("shift", 0.0);
    const Plate plate("row", data["y"].size(), {.sharded = true});
    const Array kind = sample("kind", Bernoulli(rate), {.enumerate = true});
    const auto step = [&](const Array& level, const Array& y) {
      sample("series", Normal(level + kind, 1), {.obs = y});
      return std::pair{rate * level + sign * y, none};
    };
    scan(step, deterministic("start", data["x"] + shift), transpose(data["series"]));
  };
  const auto [density, gradient] = density_and_gradient([&] { model(rows()); }, array({0.3}));
  int calls = 0;
  with_shards(model, {}, rows(), [&, &density = density, &gradient = gradient](const auto& joined) {
    const auto found = density_and_gradient(joined, array({0.3}));
    EXPECT_TRUE(close(found.first, density, 1e-12));
    EXPECT_TRUE(close(found.second, gradient, 1e-12));
    const ScratchFolder folder;
    EXPECT_THAT([&] { save_program(folder / "saved", joined); }, fails_with("other ranks"));
    ++calls;
  });
  EXPECT_EQ(calls, 1);
}

TEST(Shards, RowsThatAreNotIndependentAreRefusedWithTheirSite) {
  const auto sharding = [](const Model& model) {
    return [model] { with_shards(model, {}, rows(), [](const auto&) {}); };
  };
  const auto mixing = [&](Array (*mean_of)(const Array& x)) {
    return sharding(
        [mean_of](const Data& data) { observe(data, sample("b", Normal()) * mean_of(data["x"])); });
  };
  const auto not_independent = fails_with("site 'y'", "not independent", "shards_test.cc");
  EXPECT_THAT(mixing([](const Array& x) { return x - mean(x); }), not_independent);
  EXPECT_THAT(mixing([](const Array& x) { return cumsum(x); }), not_independent);
  EXPECT_THAT(mixing([](const Array& x) { return flip(x); }), not_independent);
  EXPECT_THAT(mixing([](const Array& x) { return x[0]; }), not_independent);
  EXPECT_THAT(mixing([](const Array& x) {
                return scan([](Array a, Array b) { return std::pair{b, a}; }, 0.0, x).second;
              }),
              not_independent);
  EXPECT_THAT(mixing([](const Array& x) { return x * arange(x.size()); }),
              fails_with("site 'y'", "positions"));
  EXPECT_THAT(mixing([](const Array& x) { return x / x.size(); }),
              fails_with("site 'y'", "number of rows"));
  EXPECT_THAT(
      sharding([](const Data& data) { observe(data, sample("b", Normal(sum(data["x"]), 1))); }),
      fails_with("site 'b'", "outside the sharded plate"));
  EXPECT_THAT(sharding([](const Data& data) {
                const Plate plate("row", data["y"].size(), {.sharded = true});
                sample("effect", Normal());
              }),
              fails_with("site 'effect'", "cannot hold a latent"));
  EXPECT_THAT(sharding([](const Data&) { const Plate plate("row", 6, {.sharded = true}); }),
              fails_with("site 'row'", "size"));
  EXPECT_THAT(sharding([](const Data&) { sample("b", Normal()); }),
              fails_with("{.sharded = true}"));
}

TEST(Shards, ThreadsWithinAChainLeaveItsDrawsAsTheyAre) {
  const Array x = seeded(1, {30'000, 4});
  const Array y = seeded(2, {30'000}) > 0;
  const auto model = [&] {
    sample("y", Bernoulli::logits(matmul(x, sample("b", Normal().expand({4})))), {.obs = y});
  };
  const auto draws = [&](int threads) {
    return nuts(
        model,
        {.chains = 2, .warmup = 15, .draws = 5, .threads = threads, .max_tree_depth = 3})["b"];
  };
  EXPECT_TRUE(same(draws(5), draws(1)));
}

}  // namespace
}  // namespace tracery::testing::shards_test
