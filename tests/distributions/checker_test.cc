// The checker passes sound families and names the fault of each unsound one.
#include <tracery/core/ops.h>
#include <tracery/distributions/distributions.h>

#include <numbers>
#include <sstream>

#include "distributions/fit.h"
#include "helpers/errors.h"

namespace tracery::testing::checker_test {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

// A family as a user writes it.
struct Rayleigh : Family {
  Rayleigh() : Family("Rayleigh", {{"scale", constraints::positive}}) {}
  Constraint support(Parameters) const override { return constraints::positive; }
  Array log_prob(Parameters p, const Array& x) const override {
    return log(x / square(p[0])) - 0.5 * square(x / p[0]);
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return p[0] * sqrt(-2 * log(rng::uniform(key, shape)));
  }
  Array mean(Parameters p) const override { return p[0] * std::sqrt(std::numbers::pi / 2); }
};

// A standard normal whose values below a limit are recorded as the limit.
struct Floored : Family {
  Floored() : Family("Floored", {{"limit", constraints::real}}) {}
  Constraint support(Parameters p) const override { return constraints::greater_than(p[0]); }
  Array log_prob(Parameters p, const Array& x) const override {
    return where(x == p[0], log_ndtr(p[0]), Normal().log_prob(x));
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return maximum(rng::normal(key, shape), p[0]);
  }
};

// Standard normals around -distance and distance.
struct TwoModes : Family {
  TwoModes() : Family("TwoModes", {{"distance", constraints::positive}}) {}
  Constraint support(Parameters) const override { return constraints::real; }
  Array log_prob(Parameters p, const Array& x) const override {
    return logaddexp(Normal(-p[0]).log_prob(x), Normal(p[0]).log_prob(x)) - std::numbers::ln2;
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    const Array both = rng::normal(key, Shape{2} + shape);
    return both[0] + sign(both[1]) * p[0];
  }
};

// A sound family with one of its results altered.
class Spoilt : public Family {
 public:
  using Change = std::function<Array(const Array&)>;
  Spoilt(const Distribution& sound, std::string part, Change change)
      : Family("Spoilt", sound.family()->parameters()),
        sound_(sound.family()),
        part_(std::move(part)),
        change_(std::move(change)) {}

  Shape event_shape(Parameters p) const override { return sound_->event_shape(p); }
  Constraint support(Parameters p) const override { return sound_->support(p); }
  Array log_prob(Parameters p, const Array& x) const override {
    return alter("log_prob", sound_->log_prob(p, x));
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return alter("sample", sound_->sample(p, key, shape));
  }
  Array mean(Parameters p) const override { return alter("mean", sound_->mean(p)); }
  Array variance(Parameters p) const override { return alter("variance", sound_->variance(p)); }
  Array log_cdf(Parameters p, const Array& x) const override {
    return sound_->log_cdf(p, alter("log_cdf", x));
  }
  Array log_sf(Parameters p, const Array& x) const override {
    return sound_->log_sf(p, alter("log_sf", x));
  }
  Array icdf(Parameters p, const Array& q) const override {
    return alter("icdf", sound_->icdf(p, q));
  }

 private:
  Array alter(const char* part, const Array& x) const { return part == part_ ? change_(x) : x; }

  std::shared_ptr<const Family> sound_;
  std::string part_;
  Change change_;
};

std::vector<std::string> faults(const Distribution& sound, const char* part,
                                const Spoilt::Change& change, const CheckOptions& options = {}) {
  return check_distribution({std::make_shared<Spoilt>(sound, part, change), sound.parameters()},
                            options)
      .failures;
}

Spoilt::Change plus(double shift) {
  return [shift](const Array& x) { return x + shift; };
}
Spoilt::Change times(double factor) {
  return [factor](const Array& x) { return x * factor; };
}
auto on(const std::string& topic, const std::string& words = "") {
  return AllOf(StartsWith(topic + ": "), HasSubstr(words));
}

Distribution normals() { return Normal(array({0.0, 1.0, 2.0}), 2).to_event(); }

TEST(Checker, PassesAUsersFamilyAndSaysWhatItSkipped) {
  const CheckReport report = check_distribution({family_of<Rayleigh>(), {array({0.5, 3.0})}});
  EXPECT_TRUE(report.passed()) << report;
  EXPECT_THAT(report.skipped, ElementsAre(on("variance", "Rayleigh has no variance"),
                                          on("cdf", "no cdf"), on("icdf", "no icdf")));
  std::ostringstream printed;
  printed << report;
  EXPECT_THAT(printed.str(), StartsWith("passed\nskipped variance: "));
}

TEST(Checker, PassesEachKindOfSupport) {
  expect_sound(Normal(array({{-1e3}, {2.0}}), array({1e-3, 50.0})));
  expect_sound(Poisson(array({0.01, 40.0})));
  expect_sound(Bernoulli::logits(array({0.0, -1.0})).to_event());
  expect_sound(Dirichlet(array({0.7, 2.0, 3.0})));
  expect_sound(normals());
}

TEST(Checker, WeighsPointMassesAmongDensities) {
  const Distribution floored(family_of<Floored>(), {array({-3.0, 0.0, 2.0})});
  expect_sound(floored);
  const auto inflates_a_mass = [](const Array& x) { return where(x == log_ndtr(-3), x + 1, x); };
  EXPECT_THAT(faults(floored, "log_prob", inflates_a_mass), Contains(on("fit", "integrates")));
}

TEST(Checker, FindsTheMassOfModesFarApart) {
  expect_sound({family_of<TwoModes>(), {array({2.0, 1e4})}});
}

TEST(Checker, SaysWhenDrawsAreTooCloseToAnEndToTest) {
  const CheckReport report = check_distribution(Beta(0.02, 0.02));
  EXPECT_TRUE(report.passed()) << report;
  EXPECT_THAT(report.skipped, Contains(on("fit", "round to an end")));
}

TEST(Checker, DoesNotJudgeAVarianceThatDrawsCannotEstimate) {
  const CheckReport report = check_distribution(StudentT(2.2));
  EXPECT_TRUE(report.passed()) << report;
  EXPECT_THAT(report.skipped, Contains(on("variance", "too heavy")));
}

TEST(Checker, SkipsWhatNeedsDrawsWhenThereIsNoSampler) {
  const CheckReport report = check_distribution(Flat(constraints::positive, {2}));
  EXPECT_TRUE(report.passed()) << report;
  EXPECT_THAT(report.skipped, Contains(on("fit", "no draws")));
}

TEST(Checker, CatchesWrongSamplers) {
  // Enough draws to show each of these small faults under nearly any seed.
  const auto found = [](const Distribution& sound, const Spoilt::Change& change) {
    return faults(sound, "sample", change, {.draws = 24'000});
  };
  EXPECT_THAT(found(Cauchy(), times(1.2)), Contains(on("fit", "chi-square")));
  EXPECT_THAT(found(Normal(0, ones({2})), [](const Array& x) { return x + array({0.0, 0.2}); }),
              Contains(on("fit", "at [1]")));
  EXPECT_THAT(found(Poisson(30), plus(1)), Contains(on("fit")));
  EXPECT_THAT(found(normals(), times(1.1)), Contains(on("fit", "slope")));
  EXPECT_THAT(found(HalfNormal(), plus(-0.1)), ElementsAre(on("draws", "must be")));
}

TEST(Checker, CatchesDependenceThatLeavesTheMarginsRight) {
  const auto mix = [](const Array& x) { return 0.96 * x + 0.28 * flip(x, -1); };
  EXPECT_THAT(faults(Normal(zeros({2}), 1).to_event(), "sample", mix),
              ElementsAre(on("fit", "slope 0 times coordinate 1")));
}

TEST(Checker, CatchesWrongConstants) {
  for (const double sign : {-1.0, 1.0}) {
    EXPECT_THAT(faults(Cauchy(), "log_prob", plus(0.002 * sign)),
                Contains(on("fit", "integrates")));
    EXPECT_THAT(faults(Poisson(3), "log_prob", plus(0.02 * sign)), Contains(on("fit", "total")));
    EXPECT_THAT(faults(normals(), "log_prob", plus(0.1 * sign)),
                ElementsAre(on("fit", "integrates")));
  }
}

TEST(Checker, CatchesWrongMomentsTailsAndQuantiles) {
  EXPECT_THAT(faults(Normal(), "mean", plus(0.1)), ElementsAre(on("mean", "it is 0.1")));
  EXPECT_THAT(faults(normals(), "variance", times(1.15)), ElementsAre(on("variance", "4.6")));
  EXPECT_THAT(faults(Normal(), "log_cdf", plus(0.2)), Contains(on("cdf", "share of draws")));
  EXPECT_THAT(faults(Normal(), "log_sf", plus(1e-6)), ElementsAre(on("cdf", "add up")));
  EXPECT_THAT(faults(Normal(), "icdf", plus(1e-5)), ElementsAre(on("icdf", "least value")));
}

TEST(Checker, CatchesWrongGradientsAndCodeThatCannotBeStaged) {
  const auto half_hidden = [](const Array& x) { return 0.5 * (x + stop_gradient(x)); };
  EXPECT_THAT(faults(Normal(), "log_prob", half_hidden), ElementsAre(on("gradient", "the value")));
  const auto peeks = [](const Array& x) { return Array(x.to_vector(), x.shape()); };
  EXPECT_THAT(faults(Normal(), "sample", peeks), ElementsAre(on("pytree")));
}

TEST(Checker, NamesBadArguments) {
  EXPECT_THAT(check_distribution(Normal(0, -1)).failures, ElementsAre(on("parameters", "scale")));
  EXPECT_THAT([] { return check_distribution(Normal(), {.draws = 10}); }, fails_with("1000"));
  EXPECT_THAT([] { return check_distribution(Normal(), {.significance = 0}); },
              fails_with("significance"));
  EXPECT_THAT([] { return check_distribution(Normal(zeros({0}))); }, fails_with("empty"));
}

}  // namespace
}  // namespace tracery::testing::checker_test
