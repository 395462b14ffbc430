// What `nuts` does around the kernel: threads, thinning, sinks, progress and errors.
#include <gmock/gmock.h>
#include <tracery/infer/nuts.h>

#include <atomic>
#include <chrono>
#include <limits>
#include <thread>

#include "helpers/errors.h"
#include "infer/mcmc/targets.h"

namespace tracery::run_test {
namespace {

using testing::AnalyticTarget;
using testing::fails_with;
using testing::standard_normal;

constexpr double infinity = std::numeric_limits<double>::infinity();

double half_normal(std::span<const double> x, std::span<double> gradient) {
  return x[0] > 0 ? standard_normal(x, gradient) : -infinity;
}

// Writes one letter for each call.
struct RecordingSink : Sink {
  struct Chain {
    std::string calls;
    double step_size = 0;
    std::vector<DrawStats> stats;
    std::vector<double> values;
    double sampling_seconds = 0;
  };

  void begin_run(const std::vector<Variable>& variables, const NutsOptions& options) override {
    calls += "begin " + variables.at(0).name;
    chains.resize(options.chains);
  }
  void end_warmup(int chain, const Adaptation& adaptation) override {
    chains.at(chain).calls += 'w';
    chains.at(chain).step_size = adaptation.step_size;
  }
  void draw(int chain, const DrawStats& stats, std::span<const double> values) override {
    Chain& own = chains.at(chain);
    own.calls += 'd';
    own.stats.push_back(stats);
    own.values.insert(own.values.end(), values.begin(), values.end());
  }
  void end_chain(int chain, const ChainRecord& record) override {
    chains.at(chain).calls += 'e';
    chains.at(chain).sampling_seconds = record.sampling_seconds;
  }
  void end_run() override { calls += ", end"; }

  std::string calls;
  std::vector<Chain> chains;
};

struct ActingSink : Sink {
  explicit ActingSink(std::function<void(int chain)> action) : on_draw(std::move(action)) {}
  void draw(int chain, const DrawStats&, std::span<const double>) override { on_draw(chain); }
  std::function<void(int chain)> on_draw;
};

TEST(NutsRun, DrawsDependOnTheSeedAndChainButNotOnThreads) {
  const AnalyticTarget target(3, testing::spiked_normal(100));
  const auto draws = [&](int chains, int threads, std::uint64_t seed) {
    const NutsOptions options{
        .chains = chains, .warmup = 100, .draws = 20, .seed = seed, .threads = threads};
    return nuts(target, options)["x"].to_vector();
  };
  const std::vector<double> serial = draws(5, 1, 1);
  for (const int threads : {0, 2, 3, 64}) EXPECT_EQ(draws(5, threads, 1), serial);
  EXPECT_EQ(draws(1, 1, 1), std::vector(serial.begin(), serial.begin() + 60));
  EXPECT_NE(serial[0], serial[60]);
  EXPECT_NE(draws(5, 1, 2), serial);
}

TEST(NutsRun, OneThreadIsTheCallersOwn) {
  std::vector<std::thread::id> threads;
  ActingSink sink([&](int) { threads.push_back(std::this_thread::get_id()); });
  nuts(AnalyticTarget(1, standard_normal), {.draws = 1, .threads = 1, .sinks = {&sink}});
  EXPECT_EQ(threads, std::vector(4, std::this_thread::get_id()));
}

// Adds variables of other shapes and types.
struct DerivedTarget : AnalyticTarget {
  DerivedTarget() : AnalyticTarget(1, standard_normal) {
    variables_.push_back({"empty", {0, 3}});
    variables_.push_back({"positive", {}, DType::boolean});
    variables_.push_back({"counts", {2, 1}, DType::i64});
  }
  std::unique_ptr<Evaluator> evaluator() const override {
    return std::make_unique<DerivedTarget>();
  }
  void constrain(std::span<const double> x, std::span<double> values) override {
    std::ranges::copy(std::vector{x[0], x[0] > 0 ? 1.0 : 0.0, 7.0, -8.0}, values.begin());
  }
};

TEST(NutsRun, VariablesKeepTheirShapesAndTypes) {
  const Fit fit = nuts(DerivedTarget(), {.chains = 2, .warmup = 50, .draws = 10});
  EXPECT_EQ(fit["empty"].shape(), (Shape{2, 10, 0, 3}));
  EXPECT_EQ(fit["positive"].dtype(), DType::boolean);
  EXPECT_EQ(fit["counts"].shape(), (Shape{2, 10, 2, 1}));
  for (std::size_t i = 0; i < 20; ++i) {
    EXPECT_EQ(fit["positive"].integers()[i] == 1, fit["x"].reals()[i] > 0);
    EXPECT_EQ(fit["counts"].integers()[2 * i + 1], -8);
  }
}

TEST(NutsRun, ThinningHidesNoDivergenceOrDeepTree) {
  // Without warm-up, which may shorten the steps until none reaches the wall.
  const AnalyticTarget target(10, half_normal);
  NutsOptions options{.chains = 1, .warmup = 0, .draws = 402, .max_tree_depth = 1};
  const ChainRecord all = nuts(target, options).chains()[0];
  options.thin = 4;
  const ChainRecord thinned = nuts(target, options).chains()[0];

  ASSERT_EQ(thinned.stats.size(), 101);
  for (std::size_t i = 0; i < 101; ++i) EXPECT_EQ(thinned.stats[i], all.stats[4 * i + 1]);
  EXPECT_EQ(thinned.transitions, 402);
  EXPECT_EQ(thinned.divergences, std::ranges::count(all.stats, true, &DrawStats::divergent));
  EXPECT_GT(thinned.divergences, std::ranges::count(thinned.stats, true, &DrawStats::divergent));
  EXPECT_EQ(thinned.depth_limited, all.depth_limited);
  EXPECT_GT(thinned.depth_limited, 0);
}

TEST(NutsRun, SinksSeeInOrderWhatTheFitHolds) {
  RecordingSink sink;
  const Fit fit = nuts(AnalyticTarget(2, standard_normal),
                       {.chains = 3, .warmup = 0, .draws = 6, .thin = 2, .sinks = {&sink}});
  EXPECT_EQ(sink.calls, "begin x, end");
  std::vector<double> values;
  for (int i = 0; i < 3; ++i) {
    const RecordingSink::Chain& seen = sink.chains[i];
    EXPECT_EQ(seen.calls, "wddde");
    EXPECT_EQ(seen.stats, fit.chains()[i].stats);
    EXPECT_EQ(seen.step_size, seen.stats[0].step_size);
    EXPECT_EQ(seen.sampling_seconds, fit.chains()[i].sampling_seconds);
    values.insert(values.end(), seen.values.begin(), seen.values.end());
  }
  EXPECT_EQ(values, fit["x"].to_vector());
}

TEST(NutsRun, SamplingTimeIncludesTheSinks) {
  ActingSink sink([](int) { std::this_thread::sleep_for(std::chrono::milliseconds(2)); });
  const Fit fit =
      nuts(AnalyticTarget(1, standard_normal), {.chains = 1, .draws = 3, .sinks = {&sink}});
  EXPECT_GE(fit.chains()[0].sampling_seconds, 0.006);
  EXPECT_GT(fit.chains()[0].warmup_seconds, 0);
}

TEST(NutsRun, ProgressRunsFromStartToEnd) {
  std::vector<std::vector<Progress>> reports(2);
  const auto note = [&](const Progress& progress) {
    reports.at(progress.chain).push_back(progress);
  };
  const Fit fit = nuts(AnalyticTarget(1, half_normal),
                       {.chains = 2, .warmup = 60, .draws = 40, .progress = note});
  for (int chain = 0; chain < 2; ++chain) {
    const std::vector<Progress>& own = reports[chain];
    ASSERT_EQ(std::ranges::count(own, 60, &Progress::done), 1);
    EXPECT_EQ(own.front().done, 0);
    EXPECT_EQ(own.back().done, 100);
    EXPECT_EQ(own.back().total, 100);
    EXPECT_EQ(own.back().divergences, fit.chains()[chain].divergences);
    for (const Progress& progress : own) EXPECT_EQ(progress.warming_up, progress.done < 60);
  }
}

TEST(NutsRun, AnErrorInOneChainStopsTheOthers) {
  // Left alone, each chain would make a billion transitions.
  const AnalyticTarget target(1, standard_normal);
  RecordingSink recording;
  ActingSink failing([](int chain) {
    if (chain == 1) throw Error("the disk is full");
  });
  const NutsOptions options{
      .draws = 1'000'000'001, .thin = 10'000, .threads = 2, .sinks = {&recording, &failing}};
  EXPECT_THAT([&] { nuts(target, options); }, fails_with("the disk is full"));
  EXPECT_EQ(recording.calls, "begin x");
  EXPECT_THAT(recording.chains[0].calls, ::testing::Not(::testing::HasSubstr("e")));
  EXPECT_EQ(recording.chains[3].calls, "");
}

TEST(NutsRun, AFaultInTheModelReachesTheCaller) {
  std::atomic<int> calls = 0;
  const AnalyticTarget target(1, [&](std::span<const double> x, std::span<double> gradient) {
    if (++calls > 500) throw Error("index 3 is out of range");
    return standard_normal(x, gradient);
  });
  EXPECT_THAT([&] { nuts(target, {.threads = 4}); }, fails_with("index 3 is out of range"));
}

struct ExplainedTarget : AnalyticTarget {
  using AnalyticTarget::AnalyticTarget;
  std::string explain(std::span<const double>) const override { return "site 'y' is impossible"; }
};

TEST(NutsRun, GivesUpAfterStartsNearAndFarAndSaysWhy) {
  for (const bool gradient_is_bad : {false, true}) {
    std::vector<double> tried;
    const ExplainedTarget target(1, [&](std::span<const double> x, std::span<double> gradient) {
      tried.push_back(x[0]);
      gradient[0] = gradient_is_bad ? infinity : 0;
      return gradient_is_bad ? 0 : -infinity;
    });
    EXPECT_THAT([&] { nuts(target, {.threads = 1}); },
                fails_with("no finite starting point", "site 'y' is impossible"));
    ASSERT_GT(tried.size(), 100);
    EXPECT_LT(tried.size(), 1000);
    EXPECT_GT(std::ranges::max(tried), 1e9);
    tried.resize(100);
    EXPECT_NEAR(std::ranges::min(tried), -1.8, 0.2);
    EXPECT_NEAR(std::ranges::max(tried), 1.8, 0.2);
  }
}

TEST(NutsRun, RefusesTargetsThatCannotBeSampled) {
  const AnalyticTarget flat(2, [](std::span<const double>, std::span<double> gradient) {
    std::ranges::fill(gradient, 0);
    return 0.0;
  });
  for (const Adapt adapt : testing::adapt_modes) {
    EXPECT_THAT([&] { nuts(flat, {.adapt = adapt}); }, fails_with("improper"));
  }
  EXPECT_THAT([] { nuts(AnalyticTarget(0, standard_normal)); }, fails_with("nothing to sample"));
  EXPECT_THAT([] { nuts(AnalyticTarget(1'000'000, standard_normal), {.draws = 2'000'000'000}); },
              fails_with("do not fit in memory"));
}

TEST(NutsRun, RefusesOptionsOutOfRange) {
  const auto run = [](const NutsOptions& options) {
    return [options] { nuts(AnalyticTarget(1, standard_normal), options); };
  };
  EXPECT_THAT(run({.chains = 0}), fails_with("chains", "at least 1", "is 0"));
  EXPECT_THAT(run({.warmup = -1}), fails_with("warmup", "-1"));
  EXPECT_THAT(run({.draws = 0}), fails_with("draws"));
  EXPECT_THAT(run({.thin = 0}), fails_with("thin"));
  EXPECT_THAT(run({.threads = -1}), fails_with("threads"));
  EXPECT_THAT(run({.target_accept = 1}), fails_with("target_accept"));
  EXPECT_THAT(run({.target_accept = std::nan("")}), fails_with("target_accept"));
  EXPECT_THAT(run({.max_tree_depth = 31}), fails_with("max_tree_depth", "1 to 30"));
  EXPECT_THAT(run({.sinks = {nullptr}}), fails_with("null"));
}

}  // namespace
}  // namespace tracery::run_test
