// The treedef of a Trace, saved and restored.
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>
#include <tracery/pytree/serialize.h>

#include <memory>
#include <string>
#include <vector>

#include "helpers/arrays.h"
#include "helpers/errors.h"
#include "helpers/scratch_folder.h"

namespace tracery::testing::saved_trace_test {
namespace {

void expect_restored(const Trace& made) {
  const auto [leaves, def] = tree::flatten<Array>(made);
  const tree::TreeDef restored = tree::deserialize<Trace>(tree::serialize(def));
  ASSERT_EQ(restored, def);
  const auto again = tree::unflatten<Trace>(restored, leaves);
  EXPECT_EQ(to_string(again), to_string(made));
  EXPECT_TRUE(same(again.log_prob(), made.log_prob()));
}

Trace seeded_trace(const std::function<void()>& model) {
  return trace([&] {
    const Seed seed(1);
    model();
  });
}

TEST(SavedTrace, HoldsMapsAndOrderedVectors) {
  expect_restored(seeded_trace([] {
    const Adjacency map(4, array({0, 1}), array({1, 3}));
    param("free", zeros({4}), ICAR(map).support());
    sample("intrinsic", ICAR::scaled(map, 2.0));
    sample("proper", CAR(0.0, 0.5, 2.0, map));
    sample("cuts", RestrictedDistribution(Normal(array({0.0, 1.0}), 1.0),
                                          constraints::positive_ordered_vector));
    sample("series", LinearGaussianStateSpace(components::level(1.0, 1.0), 3));
  }));
}

// With a family of every kind that has state.
void every_kind() {
  const Normal normal(0.5, 2.0);
  const Categorical choice(array({0.3, 0.7}));
  const Array mu = param("mu", 1.0, constraints::interval(0.0, 3.0));
  sample("gated", ZeroInflatedPoisson::logits(0.1, 2.0));
  sample("hurdle", HurdleDistribution(Gamma(2.0, 1.0), 0.2));
  sample("events", Normal(zeros({2, 3}), 1.0).to_event(1).mask(array({true, false})));
  sample("left", LeftCensoredDistribution(normal, true), {.obs = 0.3});
  sample("right", RightCensoredDistribution(Poisson(3.0), true), {.obs = 2});
  sample("between", IntervalCensoredDistribution(normal), {.obs = array({0.1, 0.9})});
  sample("same", MixtureSameFamily(choice, Normal(array({0.0, 3.0}), 1.0)));
  sample("general", MixtureGeneral(choice, {normal, TruncatedCauchy(0.0, 1.0, {.high = 2.0})}));
  sample("folded", FoldedDistribution(StudentT(3.0, mu, 1.0)));
  sample("mapped",
         TransformedDistribution(Normal(zeros({2}), 1.0),
                                 transforms::affine(1.0, 2.0).then(transforms::zero_sum())));
  sample("flat", Flat(constraints::greater_than(mu), {2}), {.obs = array({2.0, 3.0})});
  sample("lkj", LKJ(3));
  sample("factor", LKJCholesky(2, 2.0));
  sample("walk", GaussianRandomWalk(1.0, 4));
  sample("zero_sum", ZeroSumNormal(1.0, {2, 3}));
  sample("wishart", Wishart::rate(4.0, eye(2)));
  const Plate rows("rows", 3);
  deterministic("twice", 2 * sample("in a plate", normal));
}

TEST(SavedTrace, HasEveryKindOfFamily) { expect_restored(seeded_trace(every_kind)); }

TEST(SavedTrace, OpensTheGoldenFile) {
  const std::string golden = contents_of(TRACERY_TESTS_DIR "/handlers/golden/trace_def_v1.pb");
  const auto [leaves, def] = tree::flatten<Array>(seeded_trace(every_kind));
  EXPECT_EQ(tree::deserialize<Trace>(golden), def);
}

TEST(SavedTrace, HasTheSitesOfLoopsAndBranches) {
  expect_restored(seeded_trace([] {
    const auto step = [](const Array& level, const Array& y) {
      const Array next = sample("level", Normal(level, 1.0));
      sample("y", Poisson::log_rate(next), {.obs = y});
      return std::pair{next, next};
    };
    const Array last = scan(step, Array(0.0), array({1, 0, 4})).first;
    cond(
        last > 0, [] { return sample("z", Normal(0.0, 1.0)); },
        [] { return sample("z", Laplace(0.0, 1.0)); });
  }));
}

template <int Copy>
struct Own final : Family {
  Own() : Family("Own" + std::to_string(Copy), {{"peak", constraints::real}}) {}
  Constraint support(Parameters) const override { return constraints::real; }
  Array log_prob(Parameters p, const Array& x) const override { return -abs(x - p[0]); }
};

TEST(SavedTrace, HasAUsersFamilyIfThatIsShared) {
  expect_restored(trace(
      [] { sample("x", Distribution(family_of<Own<1>>(), {1.0}).mask(true), {.obs = 0.5}); }));
  const Trace made =
      trace([] { sample("x", Distribution(std::make_shared<Own<2>>(), {1.0}), {.obs = 0.5}); });
  EXPECT_THAT([&] { tree::serialize(tree::structure(made)); }, fails_with("'Own2'", "family_of"));
}

}  // namespace
}  // namespace tracery::testing::saved_trace_test
