// Runs that are stopped or killed, and then resumed.
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <tracery/core/ops.h>
#include <tracery/distributions/continuous.h>
#include <tracery/handlers/primitives.h>
#include <tracery/io/checkpoint.h>
#include <tracery/io/stan_csv.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>

#include "checkpoint/format.h"
#include "checkpoint/record_file.h"
#include "helpers/errors.h"
#include "helpers/hierarchies.h"
#include "helpers/scratch_folder.h"
#include "infer/mcmc/targets.h"

namespace tracery::checkpoint_test {
namespace {

using testing::AnalyticTarget;
using testing::contents_of;
using testing::fails_with;
using testing::ScratchFolder;

const testing::Density spiked = testing::spiked_normal(100);

// Calls `act` with the number of each gradient of a chain.
AnalyticTarget watched(const std::function<void(int gradient)>& act,
                       const testing::Density& density = spiked) {
  return {5, [=, calls = 0](std::span<const double> x, std::span<double> slopes) mutable {
            act(++calls);
            return density(x, slopes);
          }};
}

struct ActingSink : Sink {
  explicit ActingSink(std::function<void()> action) : act(std::move(action)) {}
  void draw(int, const DrawStats&, std::span<const double>) override { act(); }
  std::function<void()> act;
};

void expect_same(const Fit& found, const Fit& expected) {
  ASSERT_EQ(found["x"].shape(), expected["x"].shape());
  EXPECT_TRUE(found["x"].to_vector() == expected["x"].to_vector());
  EXPECT_EQ(found.stop_reason(), expected.stop_reason());
  for (std::size_t i = 0; i < found.chains().size(); ++i) {
    const ChainRecord& a = found.chains()[i];
    const ChainRecord& b = expected.chains()[i];
    EXPECT_TRUE(a.stats == b.stats);
    EXPECT_EQ(a.adaptation.inverse_metric, b.adaptation.inverse_metric);
    EXPECT_EQ(std::tie(a.transitions, a.leapfrog_steps, a.divergences, a.depth_limited),
              std::tie(b.transitions, b.leapfrog_steps, b.divergences, b.depth_limited));
  }
}

std::string without_times(const std::string& path) {
  std::string text = contents_of(path);
  const std::size_t begin = text.find("Elapsed Time");
  return text.erase(begin, text.find("(Total)") - begin);
}

// A compiled model with its effects, which asks for a stop at that gradient.
class Stopping final : public Target, public detail::HasEffects {
 public:
  Stopping(const Target& model, int last) : model_(model), last_(last) {}

  std::size_t dimension() const override { return model_.dimension(); }
  const std::vector<Variable>& variables() const override { return model_.variables(); }
  double gradient_cost() const override { return model_.gradient_cost(); }
  std::unique_ptr<Evaluator> evaluator() const override { return std::make_unique<Calls>(*this); }
  const detail::Effects* effects() const override {
    return hides_effects ? nullptr : dynamic_cast<const HasEffects&>(model_).effects();
  }

  std::stop_source stop;
  bool hides_effects = false;

 private:
  struct Calls final : Evaluator {
    explicit Calls(const Stopping& target)
        : own(target.model_.evaluator()), stop(target.stop), left(target.last_) {}
    double log_density(std::span<const double> x, std::span<double> gradient) override {
      if (--left == 0) stop.request_stop();
      return own->log_density(x, gradient);
    }
    void constrain(std::span<const double> x, std::span<double> values) override {
      own->constrain(x, values);
    }

    std::unique_ptr<Evaluator> own;
    std::stop_source stop;
    int left;
  };

  const Target& model_;
  int last_;
};

class Checkpoints : public ::testing::Test {
 protected:
  // Resumes, and stops at that gradient of a chain.
  Fit run_until(int last, NutsOptions options, const testing::Density& density = spiked) const {
    std::stop_source stop;
    options.stop_token = stop.get_token();
    const auto act = [&](int gradient) {
      if (gradient == last) stop.request_stop();
    };
    return nuts(watched(act, density), options, resume);
  }

  StopReason run_until(const Target& model, int last, NutsOptions options) const {
    const Stopping stopping(model, last);
    options.stop_token = stopping.stop.get_token();
    return nuts(stopping, options, resume).stop_reason();
  }

  const AnalyticTarget target{5, spiked};
  ScratchFolder folder;
  const std::string file = folder / "run";
  const CheckpointOptions resume{.file = file, .resume = true};
};

TEST_F(Checkpoints, GiveTheDrawsOfAnUnbrokenRunAfterManyStops) {
  for (const Adapt adapt : testing::adapt_modes) {
    SCOPED_TRACE(name_of(adapt));
    const NutsOptions options{
        .chains = 1, .warmup = 450, .draws = 500, .thin = 3, .threads = 1, .adapt = adapt};
    std::filesystem::remove(file);
    int stops = 0;
    // Each run may take more gradients, since replaying its warm-up takes some.
    while (run_until(40 << stops, options).stop_reason() != StopReason::completed) ++stops;
    EXPECT_GE(stops, 5);
    expect_same(nuts(target, options, resume), nuts(target, options));
  }
}

TEST_F(Checkpoints, ResumeExactlyInTheCoordinatesThatWarmupChose) {
  const std::vector<std::function<void()>> models{[] { testing::few_crossed_groups(false); },
                                                  [] { testing::local_level(true); },
                                                  testing::stiff_chain};
  for (const std::function<void()>& model : models) {
    const std::unique_ptr<Target> compiled = compile_model(model);
    const NutsOptions options{.chains = 1, .warmup = 400, .draws = 60, .threads = 1};
    const Fit unbroken = nuts(*compiled, options);
    ASSERT_TRUE(unbroken.settings().options.contains("geometry"));
    std::filesystem::remove(file);
    int stops = 0;
    for (int last = 150; run_until(*compiled, last, options) != StopReason::completed; last += 250)
      ++stops;
    EXPECT_GE(stops, 2);
    const Fit resumed = nuts(*compiled, options, resume);
    expect_same(resumed, unbroken);
    EXPECT_EQ(resumed.settings(), unbroken.settings());
  }
}

TEST_F(Checkpoints, ResumeWithoutWarmupAndTowardsATargetEss) {
  const NutsOptions options{.chains = 2, .warmup = 0, .draws = 100'000, .target_ess = 150};
  EXPECT_EQ(run_until(2500, options).stop_reason(), StopReason::interrupted);
  const Fit unbroken = nuts(target, options);
  EXPECT_EQ(unbroken.stop_reason(), StopReason::target_ess);
  expect_same(nuts(target, options, resume), unbroken);
  expect_same(nuts(target, options, resume), unbroken);
}

TEST_F(Checkpoints, ResumeWhereTheDensityRoundsDifferently) {
  const auto rounded = [](std::span<const double> x, std::span<double> slopes) {
    const double density = spiked(x, slopes);
    for (double& slope : slopes) slope *= 1 + 1e-15;
    return density * (1 + 1e-14);
  };
  const NutsOptions options{.chains = 1, .warmup = 200, .draws = 2000};
  for (const int gradient : {300, 3000}) {
    std::filesystem::remove(file);
    const Fit before = run_until(gradient, options);
    EXPECT_EQ(before.stop_reason(), StopReason::interrupted);
    EXPECT_EQ(before.draws_per_chain() == 0, gradient == 300);
    const Fit after = nuts(AnalyticTarget(5, rounded), options, resume);
    EXPECT_EQ(after.draws_per_chain(), 2000);
    EXPECT_EQ(after["x"][0].slice(0, before.draws_per_chain()).to_vector(),
              before["x"].to_vector());
  }
}

TEST_F(Checkpoints, SurviveAKilledProcess) {
  const ScratchFolder unbroken;
  StanCsvSink reference(unbroken.path());
  NutsOptions options{
      .chains = 2, .warmup = 400, .draws = 400, .threads = 2, .sinks = {&reference}};
  const Fit expected = nuts(target, options);

  for (const bool in_warmup : {true, false}) {
    std::filesystem::remove(file);
    StanCsvSink csv(folder / "out");
    options.sinks = {&csv};
    std::array<int, 2> ready{};
    ASSERT_EQ(pipe(ready.data()), 0);
    const pid_t child = fork();
    ASSERT_GE(child, 0);
    if (child == 0) {
      const auto wait_for_the_kill = [&] {
        if (write(ready[1], "!", 1) == 1) pause();
      };
      std::atomic<int> draws = 0;
      ActingSink sink([&] {
        if (!in_warmup && ++draws == 500) wait_for_the_kill();
      });
      options.sinks.push_back(&sink);
      const auto act = [&](int gradient) {
        if (gradient % 200 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(3));
        if (in_warmup && gradient == 1000) wait_for_the_kill();
      };
      [&]() noexcept { nuts(watched(act), options, {.file = file, .interval_seconds = 0.003}); }();
      _exit(0);
    }
    close(ready[1]);
    char mark = 0;
    EXPECT_EQ(read(ready[0], &mark, 1), 1);
    close(ready[0]);
    kill(child, SIGKILL);
    int status = 0;
    waitpid(child, &status, 0);
    ASSERT_TRUE(WIFSIGNALED(status));

    std::array<std::int64_t, 2> resumed_at{-1, -1};
    NutsOptions again = options;
    again.threads = 1;
    again.progress = [&](const Progress& progress) {
      if (resumed_at.at(progress.chain) < 0) resumed_at.at(progress.chain) = progress.done;
    };
    expect_same(nuts(target, again, resume), expected);
    EXPECT_GT(std::ranges::max(resumed_at), in_warmup ? 0 : 400);
    EXPECT_LE(std::ranges::max(resumed_at), in_warmup ? 399 : 800);
    for (const std::string name : {"chain-1.csv", "chain-2.csv"}) {
      EXPECT_TRUE(without_times(folder / ("out/" + name)) == without_times(unbroken / name));
    }
  }
}

TEST_F(Checkpoints, OnlyGrowAndIgnoreAHalfWrittenSave) {
  const NutsOptions options{.chains = 1, .warmup = 0, .draws = 300};
  run_until(500, options);
  const std::string earlier = contents_of(file);
  folder.write("run", earlier + std::string(100'000, '\xff'));
  expect_same(nuts(target, options, resume), nuts(target, options));
  const std::string later = contents_of(file);
  constexpr std::size_t head = 35;
  EXPECT_TRUE(later.substr(head).starts_with(earlier.substr(head)));
  EXPECT_LT(later.size(), 300 * 100);
}

// Another gradient stands in for a release whose warm-up chooses otherwise.
TEST_F(Checkpoints, OutliveAChangeOfTheAdaptation) {
  const testing::Density other = [](std::span<const double> x, std::span<double> slopes) {
    const double density = spiked(x, slopes);
    for (double& slope : slopes) slope *= -1000;
    return density;
  };
  const NutsOptions options{.chains = 1, .warmup = 300, .draws = 10, .max_tree_depth = 3};
  EXPECT_EQ(run_until(300, options, other).draws_per_chain(), 0);
  EXPECT_EQ(run_until(300, options).draws_per_chain(), 0);
  expect_same(nuts(target, options, resume), nuts(target, options));
}

TEST_F(Checkpoints, OfAnotherRunAreRefusedAndKept) {
  const auto model = [](const std::string& name, double y, double twice = 2) {
    return [=] {
      const Array x = sample(name, Normal(0, 1));
      deterministic("twice", twice * x);
      sample("y", Normal(x, 1), {.obs = y});
    };
  };
  const NutsOptions options{.chains = 1, .warmup = 20, .draws = 5, .init_values = {{"x", 1}}};
  const Fit fit = nuts(model("x", 1), options, {.file = file});
  const std::string saved = contents_of(file);
  const auto with = [&](const auto& change) {
    NutsOptions changed = options;
    change(changed);
    return [&, changed] { nuts(model("x", 1), changed, resume); };
  };
  EXPECT_THAT(with([](auto& o) { o.seed = 2; }), fails_with(file, "seed was 0, not 2"));
  EXPECT_THAT(with([](auto& o) { o.chains = 2; }), fails_with("chains was 1, not 2"));
  EXPECT_THAT(with([](auto& o) { o.adapt = Adapt::stan; }), fails_with("adapt was auto, not stan"));
  EXPECT_THAT(with([](auto& o) { o.target_ess = 9; }), fails_with("target_ess was none, not 9"));
  EXPECT_THAT(with([](auto& o) { o.init_values.set("x", 2); }), fails_with("initial value of x"));
  EXPECT_THAT([&] { nuts(model("z", 1), options, resume); }, fails_with("'x' in the place of 'z'"));
  EXPECT_THAT([&] { nuts(model("x", 1.001), options, resume); }, fails_with("other data"));
  EXPECT_THAT([&] { nuts(model("x", 1, 3), options, resume); }, fails_with("values of the sites"));
  EXPECT_THAT([&] { nuts(target, options, resume); }, fails_with("shape [5]"));
  EXPECT_THAT([&] { nuts(model("x", 1), options, {.file = file}); }, fails_with(file, "exists"));
  EXPECT_TRUE(contents_of(file) == saved);
  expect_same(nuts(model("x", 1), options, resume), fit);
}

TEST_F(Checkpoints, DamageIsRefused) {
  const NutsOptions options{.chains = 1, .warmup = 20, .draws = 3};
  nuts(target, options, resume);
  const std::string saved = contents_of(file);
  for (std::size_t i = 0; i < saved.size(); ++i) {
    std::string flipped = saved;
    flipped[i] ^= 4;
    EXPECT_THROW(detail::split_records(flipped), Error) << i;
    EXPECT_THROW(detail::split_records(saved.substr(0, std::max<std::size_t>(i, 1))), Error) << i;
  }
  const auto from = [&](const std::string& bytes) {
    folder.write("run", bytes);
    return [&] { nuts(target, options, resume); };
  };
  EXPECT_THAT(from(saved.substr(0, saved.size() - 1)), fails_with(file, "end is missing"));
  EXPECT_THAT(from(std::string(saved).replace(99, 3, "???")), fails_with("checksum"));
  EXPECT_THAT(from(std::string(saved).replace(19, 1, "\3")), fails_with("version 3"));
  EXPECT_THAT(from("y,x\n1,2\n"), fails_with("not a checkpoint"));
  EXPECT_EQ(contents_of(file), "y,x\n1,2\n");
}

// As if the checksum were right.
TEST_F(Checkpoints, EverySizeIsChecked) {
  const NutsOptions options{.chains = 1, .warmup = 20, .draws = 3};
  nuts(target, options, resume);
  const std::string bytes = contents_of(file);
  const std::vector<std::string_view> records = detail::split_records(bytes).items;
  const mcmc::ChainLog sound = detail::read_records(records, target, options)[0];
  const auto with = [&](const auto& change, int chain = 0) {
    mcmc::ChainLog log = sound;
    change(log);
    return [&, save = detail::save_record(chain, log)] {
      detail::read_records(std::vector<std::string_view>{records[0], save}, target, options);
    };
  };
  EXPECT_NO_THROW(with([](auto&) {})());
  EXPECT_THAT(with([](auto&) {}, 1), fails_with("number of a chain"));
  EXPECT_THAT(with([](auto& log) { log.position.pop_back(); }), fails_with("a position"));
  EXPECT_THAT(with([](auto& log) { log.draw_positions.pop_back(); }), fails_with("positions"));
  EXPECT_THAT(with([](auto& log) { log.tuning->variances.pop_back(); }), fails_with("metric"));
  EXPECT_THAT(with([](auto& log) { log.tuning->axes.emplace_back(); }), fails_with("metric"));
  EXPECT_THAT(with([](auto& log) { log.tuning.reset(); }), fails_with("warm-up"));
  EXPECT_THAT(with([](auto& log) { log.totals = {}; }), fails_with("number of draws"));
  EXPECT_THAT(with([](auto& log) { log.totals.transitions = 4; }), fails_with("count"));
  EXPECT_THAT(with([](auto& log) { log.draws[0].tree_depth = 99; }), fails_with("transition"));
}

TEST_F(Checkpoints, AnUnusablePathIsFoundBeforeSampling) {
  int gradients = 0;
  const AnalyticTarget counting = watched([&](int) { ++gradients; });
  const auto into = [&](const std::string& path) {
    return [&, path] { nuts(counting, {.threads = 1}, {.file = path}); };
  };
  EXPECT_THAT(into(folder.path()), fails_with(folder.path(), "Is a directory"));
  EXPECT_THAT(into(folder.write("plain", "") + "/below"), fails_with("Not a directory"));
  EXPECT_THAT(into(""), fails_with("name of a file"));
  const detail::RecordFile taken(file);
  EXPECT_THAT(into(file), fails_with("another run"));
  EXPECT_EQ(gradients, 0);
}

TEST_F(Checkpoints, ARunThatCannotStartLeavesNoFile) {
  StanCsvSink csv(folder.write("plain", ""));
  EXPECT_THROW(nuts(target, {.sinks = {&csv}}, {.file = file}), Error);
  EXPECT_THAT(folder.names(), ::testing::ElementsAre("plain"));
}

// The chain saved once in warm-up, and once after its fifth draw.
TEST_F(Checkpoints, TheGoldenFileResumes) {
  const std::string golden = contents_of(TRACERY_TESTS_DIR "/io/golden/checkpoint_1.bin");
  folder.write("run", golden);
  NutsOptions options{
      .chains = 1, .warmup = 200, .draws = 20, .thin = 2, .seed = 7, .adapt = Adapt::low_rank};
  const std::vector<std::string_view> records = detail::split_records(golden).items;
  ASSERT_EQ(records.size(), 3);
  const mcmc::ChainLog warming =
      detail::read_records(std::span(records).first(2), target, options)[0];
  ASSERT_FALSE(warming.warmup.empty());
  EXPECT_GT(warming.warmup.back().random_words, warming.warmup.front().random_words);

  options.deadline_seconds = 0;
  const Fit saved = nuts(target, options, resume);
  ASSERT_EQ(saved.draws_per_chain(), 5);
  const ChainRecord& chain = saved.chains()[0];
  EXPECT_EQ(chain.transitions, 10);
  EXPECT_FALSE(chain.adaptation.low_rank.empty());
  std::vector<double> slopes(5);
  for (int i = 0; i < 5; ++i) {
    EXPECT_EQ(chain.stats[i].lp, spiked(saved["x"][0][i].to_vector(), slopes));
  }

  options.deadline_seconds.reset();
  const Fit fit = nuts(target, options, resume);
  EXPECT_EQ(fit["x"][0].slice(0, 5).to_vector(), saved["x"].to_vector());
  EXPECT_EQ(fit.chains()[0].stats.at(9).step_size, chain.stats[0].step_size);
}

void compass() {
  const Array spread = sample("spread", Gamma(9, 1));
  const Array heading = sample("heading", VonMises(0, 0.5).expand({2}));
  sample("y", VonMises(heading, spread), {.obs = array({{3.0, 0.4}, {2.7, 0.9}})});
}

// Each was stopped at its fifth draw. In version 1, an angle had other coordinates.
TEST_F(Checkpoints, TheRecentredGoldenFileResumesEvenIfItsEffectsAreNotFound) {
  const std::unique_ptr<Target> model = compile_model([] { testing::few_crossed_groups(false); });
  for (const bool hides_effects : {false, true}) {
    folder.write("run", contents_of(TRACERY_TESTS_DIR "/io/golden/checkpoint_2_recentred.bin"));
    Stopping seen(*model, 0);
    seen.hides_effects = hides_effects;
    const Fit fit = nuts(seen, {.chains = 1, .warmup = 200, .draws = 400}, resume);
    EXPECT_EQ(fit.draws_per_chain(), 400);
    EXPECT_NEAR(fit["mu"][0][9].item(), 1.08912055168564, 1e-12);
    EXPECT_EQ(fit.settings().options.contains("geometry"), !hides_effects);
    EXPECT_EQ(fit.chains()[0].divergences, 0);
  }
}

TEST_F(Checkpoints, GoldenFilesWithAnglesResume) {
  const NutsOptions options{.chains = 1, .warmup = 100, .draws = 1000};
  for (const auto& [name, fifth] : {std::pair{"checkpoint_1_angles.bin", 2.409906149154224},
                                    {"checkpoint_2.bin", 2.5153257931402955}}) {
    folder.write("run", contents_of(std::string(TRACERY_TESTS_DIR "/io/golden/") + name));
    const Fit fit = nuts(compass, options, resume);
    EXPECT_NEAR(fit["heading"][0][4][0].item(), fifth, 1e-14) << name;
    EXPECT_GT(mean(fit["heading"][0] < 0, 0)[0].item(), 0.02) << name;
    EXPECT_EQ(nuts(compass, options, resume)["heading"].to_vector(), fit["heading"].to_vector());
  }
}

}  // namespace
}  // namespace tracery::checkpoint_test
