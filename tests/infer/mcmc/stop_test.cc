// Runs that end before they have made all of their draws, or keep only some of them.
#include <gmock/gmock.h>
#include <tracery/fit/warnings.h>
#include <tracery/infer/nuts.h>

#include <chrono>
#include <latch>
#include <thread>

#include "fit/draws.h"
#include "helpers/errors.h"
#include "infer/mcmc/targets.h"
#include "infer/run.h"
#include "mcmc/random_stream.h"

namespace tracery::stop_test {
namespace {

using testing::AnalyticTarget;
using ::testing::Each;
using ::testing::ElementsAre;
using testing::fails_with;
using ::testing::HasSubstr;
using testing::standard_normal;

// Acts on each draw, counting from 1, and notes how the chains and the run end.
struct CountingSink : Sink {
  explicit CountingSink(std::function<void(int chain, int count)> action = [](int, int) {})
      : on_draw(std::move(action)) {}

  void begin_run(const std::vector<Variable>&, const NutsOptions& options) override {
    counts.assign(options.chains, 0);
    chain_ends.assign(options.chains, 0);
  }
  void draw(int chain, const DrawStats&, std::span<const double>) override {
    on_draw(chain, ++counts[chain]);
  }
  void end_chain(int chain, const ChainRecord&) override { ++chain_ends[chain]; }
  void end_run() override { ++run_ends; }

  std::function<void(int chain, int count)> on_draw;
  std::vector<int> counts;
  std::vector<int> chain_ends;
  int run_ends = 0;
};

std::vector<double> draws_of(const Fit& fit, int chain, std::int64_t begin, std::int64_t end) {
  return fit["x"][chain].slice(begin, end).to_vector();
}

TEST(NutsStop, UnequalChainsAreCutAndNothingIsLost) {
  const AnalyticTarget target(2, standard_normal);
  NutsOptions options{.chains = 3, .warmup = 50, .draws = 200, .thin = 3, .threads = 3};
  const Fit whole = nuts(target, options);
  EXPECT_EQ(whole.stop_reason(), StopReason::completed);

  const std::array lengths{40, 9, 30};
  std::stop_source stop;
  std::latch arrived(3);
  CountingSink sink([&](int chain, int count) {
    if (count < lengths.at(chain)) return;
    arrived.arrive_and_wait();
    stop.request_stop();
  });
  options.sinks = {&sink};
  options.stop_token = stop.get_token();
  const Fit fit = nuts(target, options);

  EXPECT_EQ(fit.stop_reason(), StopReason::interrupted);
  ASSERT_EQ(fit["x"].shape(), (Shape{2, 30, 2}));
  EXPECT_EQ(fit.chains()[1].id, 2);
  EXPECT_EQ(draws_of(fit, 0, 0, 30), draws_of(whole, 0, 0, 30));
  EXPECT_EQ(draws_of(fit, 1, 0, 30), draws_of(whole, 2, 0, 30));
  ASSERT_EQ(fit.surplus().size(), 2);
  EXPECT_EQ(fit.surplus()[0]["x"].to_vector(), draws_of(whole, 0, 30, 40));
  EXPECT_EQ(fit.surplus()[0].chains()[0].stats[0], whole.chains()[0].stats[30]);
  EXPECT_EQ(fit.surplus()[1]["x"].to_vector(), draws_of(whole, 1, 0, 9));
  EXPECT_EQ(fit.surplus()[1].chains()[0].id, 1);
  EXPECT_THAT(sink.chain_ends, Each(1));
  EXPECT_EQ(sink.run_ends, 1);
  EXPECT_THAT(warnings(fit, summarize(fit)), ::testing::Contains(HasSubstr("1 of 3 chains")));
}

TEST(NutsThinning, LeavesTheEnergyDiagnosticAsItIs) {
  const AnalyticTarget target(20, standard_normal);
  const Fit whole = nuts(target, {.chains = 1, .warmup = 100, .draws = 300});
  const Fit thinned = nuts(target, {.chains = 1, .warmup = 100, .draws = 300, .thin = 20});
  EXPECT_NEAR(bfmi(thinned).item(), bfmi(whole).item(), 1e-12);
  EXPECT_EQ(thinned.settings().thin, 20);
}

// The last element of "far" has another mean in each chain, and "slow" hardly moves.
std::vector<std::string> warnings_of_left_out(int width, int expected, int draws) {
  const std::vector<Variable> all{{"far", {2}}, {"fine", {width}}, {"kept"}, {"slow"}};
  detail::LeftOutDraws left_out(all, {all[2]}, 2, expected);
  mcmc::RandomStream random(1, 0);
  std::vector<double> values(width + 4);
  for (int chain = 0; chain < 2; ++chain) {
    for (int draw = 0; draw < draws; ++draw) {
      for (int i = 0; i < 4; ++i) values[i] = random.uniform();
      values[1] += chain;
      values[width + 2] = chain;
      values.back() = std::sin(draw * 50.0 / draws);
      left_out.put(chain, values);
    }
  }
  return std::move(left_out).warnings(std::vector{0, 1}, draws);
}

TEST(LeftOutDraws, AreCheckedAlsoAsBatchMeans) {
  for (const int width : {2, 70'000}) {
    EXPECT_THAT(warnings_of_left_out(width, 100, 1200),
                ElementsAre(HasSubstr("R-hat is above 1.01 for far, which is not kept"),
                            HasSubstr("ESS is below 200 for far, slow, which are not kept")));
  }
}

TEST(LeftOutDraws, WarnInTheRunAndAfterSelecting) {
  struct TwoSites final : Target {
    AnalyticTarget inner{2, standard_normal};
    std::vector<Variable> sites{{"a"}, {"b"}};
    std::size_t dimension() const override { return 2; }
    const std::vector<Variable>& variables() const override { return sites; }
    std::unique_ptr<Evaluator> evaluator() const override { return inner.evaluator(); }
  };
  const Fit kept = nuts(TwoSites(), {.warmup = 50, .draws = 20, .sites = {"a"}});
  EXPECT_THAT(warnings(kept, summarize(kept)),
              ::testing::Contains(HasSubstr("ESS is below 400 for b, which is not kept")));
  EXPECT_EQ(nuts(TwoSites(), {.warmup = 50, .draws = 20}).select({"a"}).findings(),
            kept.findings());
}

TEST(NutsStop, InWarmupGivesNoDraws) {
  std::stop_source stop;
  CountingSink sink;
  const Fit fit = nuts(AnalyticTarget(2, standard_normal),
                       {.threads = 1,
                        .sinks = {&sink},
                        .progress = [&](const Progress&) { stop.request_stop(); },
                        .stop_token = stop.get_token()});
  EXPECT_EQ(fit.stop_reason(), StopReason::interrupted);
  EXPECT_EQ(fit["x"].shape(), (Shape{4, 0, 2}));
  EXPECT_TRUE(fit.surplus().empty());
  EXPECT_THAT(sink.chain_ends, Each(0));
}

TEST(NutsStop, ChainsTakeTurnsOnOneThread) {
  std::stop_source stop;
  CountingSink sink([&](int chain, int) {
    if (chain == 2) stop.request_stop();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  });
  const Fit fit = nuts(
      AnalyticTarget(1, standard_normal),
      {.chains = 3, .warmup = 0, .threads = 1, .sinks = {&sink}, .stop_token = stop.get_token()});
  const auto under_way = ::testing::AllOf(::testing::Gt(0), ::testing::Lt(1000));
  EXPECT_THAT(sink.counts, ElementsAre(under_way, under_way, 1));
  std::int64_t kept = fit["x"].size();
  for (const Fit& rest : fit.surplus()) kept += rest["x"].size();
  EXPECT_EQ(kept, sink.counts[0] + sink.counts[1] + 1);
}

TEST(NutsStop, ADeadlineEndsARunThatCouldNeverBeStored) {
  const AnalyticTarget target(100, standard_normal);
  const Fit fit = nuts(target, {.warmup = 20, .draws = 2'000'000'000, .deadline_seconds = 0.05});
  EXPECT_EQ(fit.stop_reason(), StopReason::deadline);
  EXPECT_EQ(nuts(target, {.deadline_seconds = 0}).draws_per_chain(), 0);
}

TEST(NutsStop, AStopThatDoesNotComeChangesNothing) {
  const AnalyticTarget target(1, standard_normal);
  for (const auto& [chains, draws] : {std::pair{2, 2500}, {20, 10}}) {
    NutsOptions options{.chains = chains, .warmup = 50, .draws = draws, .threads = 2};
    const std::vector<double> plain = nuts(target, options)["x"].to_vector();
    options.deadline_seconds = HUGE_VAL;
    EXPECT_EQ(nuts(target, options)["x"].to_vector(), plain);
    options.target_ess = 1e9;
    const Fit fit = nuts(target, options);
    EXPECT_EQ(fit.stop_reason(), StopReason::completed);
    EXPECT_EQ(fit["x"].to_vector(), plain);
  }
}

TEST(NutsStop, ATargetEssGivesTheSameDrawsOnAnyThreads) {
  const AnalyticTarget target(3, standard_normal);
  CountingSink sink;
  NutsOptions options{
      .chains = 3, .warmup = 100, .draws = 1'000'000'000, .sinks = {&sink}, .target_ess = 1000};
  const Fit fit = nuts(target, options);
  EXPECT_EQ(fit.stop_reason(), StopReason::target_ess);
  EXPECT_THAT(mcmc::lowest_ess(summarize(fit)),
              ::testing::AllOf(::testing::Ge(1000), ::testing::Lt(2000)));
  EXPECT_TRUE(fit.surplus().empty());
  EXPECT_THAT(sink.counts, Each(fit.draws_per_chain()));
  EXPECT_THAT(sink.chain_ends, Each(1));
  for (const int threads : {1, 2, 3}) {
    options.threads = threads;
    EXPECT_EQ(nuts(target, options)["x"].to_vector(), fit["x"].to_vector());
  }
}

TEST(NutsStop, RefusesOptionsOutOfRange) {
  const auto run = [](const NutsOptions& options) {
    return [options] { nuts(AnalyticTarget(1, standard_normal), options); };
  };
  EXPECT_THAT(run({.target_ess = 0}), fails_with("target_ess", "above 0"));
  EXPECT_THAT(run({.deadline_seconds = -1}), fails_with("deadline_seconds", "-1"));
  EXPECT_THAT(run({.deadline_seconds = std::nan("")}), fails_with("deadline_seconds"));
  EXPECT_THAT(run({.init_strategy = InitStrategy::prior}), fails_with("need the model"));
}

}  // namespace
}  // namespace tracery::stop_test
