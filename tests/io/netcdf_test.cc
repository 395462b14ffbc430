#include <fcntl.h>
#include <sys/resource.h>
#include <tracery/core/control_flow.h>
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>
#include <tracery/infer/nuts.h>
#include <tracery/io/netcdf.h>
#include <tracery/model/predictive.h>

#include <csignal>
#include <random>
#include <thread>

#include "helpers/arrays.h"
#include "helpers/errors.h"
#include "helpers/file_size_limit.h"
#include "helpers/scratch_folder.h"
#include "netcdf/contents.h"
#include "netcdf/reader.h"

namespace tracery::netcdf_test {
namespace {

using detail::parse_netcdf;
using detail::read_netcdf;
using detail::netcdf::Field;
using detail::netcdf::Group;
using detail::netcdf::Groups;
using ::testing::AllOf;
using testing::contents_of;
using ::testing::ElementsAre;
using testing::fails_with;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::same;

const std::string golden = TRACERY_TESTS_DIR "/io/golden/netcdf_1.nc";

class Netcdf : public ::testing::Test {
 protected:
  Groups stored() const {
    return detail::netcdf::decode(detail::Descriptor(path, O_RDONLY, path), {"*"}, path);
  }

  Field field(const std::string& group, const std::string& name) const {
    for (const Group& found : stored()) {
      for (const Field& candidate : found.fields) {
        if (found.name == group && candidate.name == name) return candidate;
      }
    }
    throw Error("the file has no " + group + "/" + name);
  }

  // As another program would.
  void store(const Groups& groups) const {
    detail::netcdf::encode(groups, detail::Descriptor(folder.write("fit.nc", ""), O_RDWR, path),
                           path);
  }

  testing::ScratchFolder folder;
  std::string path = folder / "fit.nc";
};

template <class Named>
std::vector<std::string> names_of(const std::vector<Named>& all) {
  std::vector<std::string> names(all.size());
  std::ranges::transform(all, names.begin(), &Named::name);
  return names;
}

void expect_same(const ChainRecord& a, const ChainRecord& b) {
  const auto summary = [](const ChainRecord& chain) {
    std::vector<std::pair<double, std::vector<double>>> terms;
    terms.reserve(chain.adaptation.low_rank.size());
    for (const auto& [weight, direction] : chain.adaptation.low_rank) {
      terms.emplace_back(weight, direction);
    }
    return std::tuple(chain.id, chain.warmup_seconds, chain.sampling_seconds, chain.transitions,
                      chain.leapfrog_steps, chain.divergences, chain.depth_limited,
                      chain.adaptation.step_size, chain.adaptation.inverse_metric,
                      chain.adaptation.overshoots, terms);
  };
  EXPECT_EQ(a.stats, b.stats);
  EXPECT_EQ(summary(a), summary(b));
}

void expect_same(const Fit& a, const Fit& b) {
  ASSERT_EQ(a.variables(), b.variables());
  ASSERT_EQ(a.chains().size(), b.chains().size());
  ASSERT_EQ(a.surplus().size(), b.surplus().size());
  EXPECT_EQ(a.stop_reason(), b.stop_reason());
  for (const Variable& variable : a.variables()) {
    const Array found = a[variable.name];
    ASSERT_TRUE(same(found, b[variable.name])) << variable.name;
    EXPECT_TRUE(all(found == b[variable.name]).item<bool>());  // also past 2^53
  }
  for (std::size_t i = 0; i < a.chains().size(); ++i) expect_same(a.chains()[i], b.chains()[i]);
  for (std::size_t i = 0; i < a.surplus().size(); ++i) expect_same(a.surplus()[i], b.surplus()[i]);
}

std::vector<Array> counting_draws(const std::vector<Variable>& variables, const Shape& layout) {
  std::vector<Array> draws;
  for (const Variable& variable : variables) {
    const Shape shape = layout + variable.shape;
    const Array counts = reshape(arange(shape.elements()), shape);
    draws.push_back(variable.dtype == DType::i64 ? counts + ((std::int64_t{1} << 60) + 1)
                                                 : astype(counts, variable.dtype));
  }
  return draws;
}

Fit counting_fit(const std::vector<Variable>& variables, const Shape& layout = {2, 3}) {
  return {variables, counting_draws(variables, layout), std::vector<ChainRecord>(layout[0])};
}

// Has one of everything that the format holds.
Fit golden_fit() {
  const std::vector<Variable> variables{
      {"mu"},
      {"north/theta", {2}, DType::f64, {{"school", {"Aitkin", "Köln"}}}, true},
      {"count", {1, 2}, DType::i64},
      {"flag", {}, DType::boolean}};
  const DrawStats calm{-1.5, 0.75, 0.25, 2, 3, false, 2.5};
  const DrawStats wild{-9.5, 0.125, 0.25, 1, 1, true, 12.5};
  const ChainRecord first{
      {calm, wild}, {0.25, {1, 2}, {{3, {0.6, 0.8}}}, true}, 1.5, 2.5, 6, 14, 3, 1};
  const ChainRecord third{{wild, calm}, {0.5, {3, 4}}, 0.5, 0.75, 4, 8, 2, 0, 2};
  const Fit rest(variables, counting_draws(variables, {1, 1}), {{.stats = {calm}, .id = 1}},
                 StopReason::deadline, {});
  return {
      variables, counting_draws(variables, {2, 2}), {first, third}, StopReason::deadline, {rest}};
}

void schools() {
  const Array mu = sample("mu", Normal(0, 5));
  const Plate plate("school", 3);
  const Array theta = deterministic("theta", mu + sample("z", Normal(0, 1)));
  sample("y", Normal(theta, 1), {.obs = array({1.0, 2.0, 4.0})});
}

void just_mu() { sample("mu", Normal(0, 1)); }

TEST_F(Netcdf, RoundTripsAFit) {
  write_netcdf(path, golden_fit());
  expect_same(read_netcdf(path), golden_fit());
  EXPECT_THAT(folder.names(), ElementsAre("fit.nc"));
  EXPECT_EQ(write_netcdf(path, golden_fit()).written_to, folder / "fit.stopped-1.nc");
}

TEST_F(Netcdf, ReadsTheFirstVersionOfTheFormat) { expect_same(read_netcdf(golden), golden_fit()); }

TEST_F(Netcdf, RoundTripsFitsWithoutStatisticsDrawsOrVariables) {
  for (const Fit& fit :
       {counting_fit({{"x", {2}}}), counting_fit({{"x"}}, {2, 0}), counting_fit({}, {1, 0})}) {
    write_netcdf(path, fit);
    expect_same(read_netcdf(path), fit);
    EXPECT_THAT(names_of(stored()), ElementsAre("", "posterior", "sampler"));
  }
}

TEST_F(Netcdf, KeepsNamesAndLabelsAsText) {
  const Dim pair{"row", {"", "a \"b\", c\n"}};
  std::vector<Variable> variables{{"row", {2}, DType::f64, {pair}},
                                  {"square", {2, 2}, DType::f64, {pair, pair}},
                                  {"longer", {3}, DType::f64, {{"row"}}},
                                  {"odd", {1, 2, 1}, DType::f64, {{"draw"}, {}, {"a/b ", {"007"}}}},
                                  {"empty", {0, 2, 0}, DType::f64, {{"none"}, pair, {}}},
                                  {"x", {1}, DType::f64, {{"x_dim_0"}}}};
  for (const char* name : {"a/b", "a.b", " b ", "\"q\"", "chain", "draw", "θ", "\u00e9", "e\u0301",
                           "tab\t", "\xff", "-", "_Netcdf4Dimid", "."}) {
    variables.push_back({name, {1}});
  }
  variables.push_back({std::string(300, 'x')});
  variables.push_back({std::string(301, 'x')});
  const Fit fit = counting_fit(variables);
  write_netcdf(path, fit);
  expect_same(read_netcdf(path), fit);
  EXPECT_THAT(field("posterior", "square").dims, ElementsAre("chain", "draw", "row_2", "row_3"));
}

TEST_F(Netcdf, StreamsWhatTheFunctionsInMemoryGive) {
  NetcdfSink sink(path, {.model = schools, .seed = 3, .coords = {{"soil", {"clay", "sand"}}}});
  const Fit fit = nuts(schools, {.chains = 2,
                                 .warmup = 50,
                                 .draws = 4200,  // more than a block
                                 .sinks = {&sink},
                                 .coords = {{"school", {"a", "b", "c"}}}});
  const auto expect_file = [&] {
    expect_same(read_netcdf(path), fit);
    EXPECT_THAT(names_of(stored()),
                ElementsAre("", "posterior", "sample_stats", "sampler", "observed_data",
                            "log_likelihood", "posterior_predictive"));
    EXPECT_TRUE(same(field("observed_data", "y").values, array({1.0, 2.0, 4.0})));
    EXPECT_TRUE(same(field("log_likelihood", "y").values, log_likelihood(schools, fit)["y"]));
    EXPECT_TRUE(same(field("posterior_predictive", "y").values,
                     posterior_predictive(schools, fit, {.seed = 3})["y"]));
    EXPECT_THAT(field("log_likelihood", "y").dims, ElementsAre("chain", "draw", "school"));
    EXPECT_THAT(*field("observed_data", "school").texts, ElementsAre("a", "b", "c"));
    EXPECT_THAT(contents_of(path), ::testing::Not(HasSubstr("clay")));
    EXPECT_THAT(names_of(stored()[6].fields), ElementsAre("y", "chain", "draw", "school"));
  };
  EXPECT_EQ(sink.written_to(), path);
  EXPECT_THAT(sink.absent_groups(), IsEmpty());
  expect_file();
  write_netcdf(path, fit,
               {.model = schools,
                .seed = 3,
                .coords = {{"soil", {"clay", "sand"}}, {"school", {"a", "b", "c"}}}});
  expect_file();
}

TEST_F(Netcdf, HoldsNothingOfObservationsThatItDoesNotKeep) {
  const Fit fit = counting_fit({{"mu"}, {"z", {3}}});
  EXPECT_THAT(write_netcdf(path, fit, {.model = schools, .sites = {"z"}}).absent_groups, IsEmpty());
  EXPECT_THAT(read_netcdf(path).variables(),
              ElementsAre(Variable{"z", {3}, DType::f64, {{"school"}}}));
  EXPECT_THAT(names_of(stored()), ElementsAre("", "posterior", "sampler"));
  write_netcdf(path, fit, {.model = schools, .sites = {"z", "y"}});
  EXPECT_TRUE(same(field("log_likelihood", "y").values, log_likelihood(schools, fit)["y"]));
  EXPECT_THAT([&] { write_netcdf(path, fit, {.sites = {"zz"}}); }, fails_with("'zz'"));
}

TEST_F(Netcdf, HoldsOnlyTheRowsThatAreObserved) {
  const auto model = [] {
    const Array y = array({1, -1, 3});
    const Array mu = sample("mu", Normal(0, 1));
    sample("n", Poisson(exp(mu)), {.obs = y, .obs_mask = y >= 0});
    sample("k", Bernoulli::logits(mu), {.obs = array({1, 0})});
    const Condition past({{"x", array({4.0})}});
    const auto step = [&](None, None) {
      sample("x", Normal(mu, 1));
      return std::pair{none, none};
    };
    scan(step, none, none, {.length = 2});
  };
  EXPECT_THAT(write_netcdf(path, counting_fit({{"mu"}}), {.model = model}).absent_groups,
              IsEmpty());
  EXPECT_TRUE(same(field("observed_data", "n").values, array({1.0, 3.0})));
  EXPECT_EQ(field("log_likelihood", "n").shape.back(), 2);
  EXPECT_EQ(field("predictions", "n").shape.back(), 1);
  EXPECT_TRUE(same(field("observed_data", "k").values, array({1, 0})));
  EXPECT_TRUE(same(field("observed_data", "x").values, array({4.0})));
}

TEST_F(Netcdf, SaysWhyAGroupIsAbsent) {
  const Fit fit = counting_fit({{"mu"}});
  EXPECT_THAT(write_netcdf(path, fit, {.model = just_mu}).absent_groups,
              ElementsAre(HasSubstr("observed_data: the model observes nothing"),
                          HasSubstr("observes nothing"), HasSubstr("nothing to predict")));
  expect_same(read_netcdf(path), fit);

  EXPECT_THAT(write_netcdf(path, fit, {.model = schools}).absent_groups,
              ElementsAre(AllOf(HasSubstr("no group log_likelihood"), HasSubstr("'z'")),
                          AllOf(HasSubstr("no group posterior_predictive"), HasSubstr("'z'"))));

  const auto improper = [] { sample("y", Flat(), {.obs = sample("mu", Normal(0, 1))}); };
  EXPECT_THAT(write_netcdf(path, fit, {.model = improper}).absent_groups,
              ElementsAre(HasSubstr("0 throughout"), HasSubstr("improper")));

  const auto fails_late = [] { sample("y", Poisson(4.5 - sample("mu", Flat())), {.obs = 1}); };
  EXPECT_THAT(write_netcdf(path, fit, {.model = fails_late}).absent_groups,
              ElementsAre(HasSubstr("chain 1, draw 2"), HasSubstr("chain 1, draw 2")));
  EXPECT_THAT(stored()[0].attributes["why_no_log_likelihood"], HasSubstr("rate"));
  expect_same(read_netcdf(path), fit);
}

// Stops a run at a draw of its last chain.
class Stopper final : public Sink {
 public:
  explicit Stopper(int draws) : left_(draws) {}
  void draw(int chain, const DrawStats&, std::span<const double>) override {
    if (chain == 1 && --left_ == 0) source.request_stop();
  }
  std::stop_source source;

 private:
  int left_;
};

TEST_F(Netcdf, NeverReplacesAResultWithAStoppedRun) {
  NetcdfSink sink(path);
  for (const char* name : {"fit.nc", "fit.stopped-1.nc", "fit.stopped-2.nc"}) {
    Stopper stopper(static_cast<int>(10 + 40 * folder.names().size()));
    const Fit fit = nuts(just_mu, {.chains = 2,
                                   .warmup = 20,
                                   .draws = 100,
                                   .threads = 1,
                                   .sinks = {&sink, &stopper},
                                   .stop_token = stopper.source.get_token()});
    ASSERT_EQ(fit.stop_reason(), StopReason::interrupted);
    EXPECT_EQ(sink.written_to(), folder / name);
    expect_same(read_netcdf(sink.written_to()), fit);
  }
  const Fit enough =
      nuts(just_mu, {.warmup = 50, .draws = 1 << 30, .sinks = {&sink}, .target_ess = 20});
  expect_same(read_netcdf(path), enough);

  std::stop_source at_once;
  at_once.request_stop();
  nuts(just_mu, {.sinks = {&sink}, .stop_token = at_once.get_token()});
  EXPECT_EQ(sink.written_to(), "");
  EXPECT_EQ(folder.names().size(), 3U);
}

TEST_F(Netcdf, FindsAnUnwritablePathBeforeTheRun) {
  NetcdfSink sink(folder.write("file", "") + "/fit.nc");
  EXPECT_THAT([&] { sink.begin_run({{"x"}}, {}); }, fails_with("cannot write", "file/fit.nc"));
}

TEST_F(Netcdf, ReportsAFullDiskAndKeepsTheOldFile) {
  const Fit fit = counting_fit({{"x", {100}}}, {2, 20});
  write_netcdf(path, fit);
  const std::string before = contents_of(path);
  // The first stops the draws on their way to the disk, and the others the library.
  for (const std::size_t room : {std::size_t{100}, std::size_t{32001}, before.size() - 1}) {
    const auto write = [&] {
      const testing::FileSizeLimit limit(room);
      write_netcdf(path, fit);
    };
    EXPECT_THAT(write, fails_with("cannot write '" + path, "File too large"));
  }
  EXPECT_EQ(contents_of(path), before);
  EXPECT_THAT(folder.names(), ElementsAre("fit.nc"));
}

TEST_F(Netcdf, TakesEveryPathForALocalFile) {
  const std::string odd = folder / "file://a\\b.nc#mode=nczarr,file";
  write_netcdf(odd, golden_fit());
  expect_same(read_netcdf(odd), golden_fit());
}

TEST_F(Netcdf, WritesAndReadsOnSeveralThreads) {
  const Fit fit = golden_fit();
  std::vector<std::jthread> threads(4);
  int count = 0;
  for (std::jthread& thread : threads) {
    thread = std::jthread([&, own = folder / std::to_string(++count)] {
      write_netcdf(own, fit);
      expect_same(read_netcdf(own), fit);
    });
  }
}

Field numbers(const std::string& name, std::vector<std::string> dims, const Array& values) {
  return {name, std::move(dims), values.shape(), values.dtype(), {}, values};
}

TEST_F(Netcdf, ReadsTheDimensionsOfOthersInAnyOrder) {
  const Array x = reshape(arange(12) / 2, {2, 3, 2});
  const Array diverging = array({{true, false}, {true, true}, {false, false}});
  store(
      {{},
       {"posterior",
        {},
        {numbers("x", {"year", "draw", "chain"}, x), numbers("year", {"year"}, array({1999, 2004})),
         numbers("note", {"year"}, array({1, 2}))}},
       {"sample_stats", {}, {numbers("diverging", {"draw", "chain"}, diverging)}}});
  const Fit fit = read_netcdf(path);
  EXPECT_THAT(fit.variables(),
              ElementsAre(Variable{"x", {2}, DType::f64, {{"year", {"1999", "2004"}}}}));
  EXPECT_TRUE(same(fit["x"], transpose(x)));
  EXPECT_EQ(fit.chains()[0].divergences, 2);
  EXPECT_EQ(fit.chains()[1].divergences, 1);
}

TEST_F(Netcdf, RefusesWhatIsNoFit) {
  const auto read = [&] { read_netcdf(path); };
  EXPECT_THAT(read, fails_with("fit.nc", "No such file"));
  folder.write("fit.nc", "lp__,mu\n");
  EXPECT_THAT(read, fails_with("fit.nc", "not a netCDF-4 file"));
  store({{}, {"prior"}});
  EXPECT_THAT(read, fails_with("fit.nc", "no group named posterior"));
  store({{}, {"posterior", {}, {numbers("x", {"sample"}, zeros({2}))}}});
  EXPECT_THAT(read, fails_with("chain and draw"));
  store({{.attributes = {{"tracery_format_version", "2"}}}});
  EXPECT_THAT(read, fails_with("format version 2"));
  store({{},
         {"posterior", {}, {numbers("x", {"chain", "draw"}, zeros({1, 2}))}},
         {"sample_stats", {}, {numbers("diverging", {"chain", "draw"}, zeros({1, 3}))}}});
  EXPECT_THAT(read, fails_with("'diverging'", "[1, 3]"));
  store({{}, {"posterior", {}, {{"x", {"chain", "draw"}, {1 << 16, 1 << 16}}}}});
  EXPECT_THAT(read, fails_with("past the limit of 2147483648 values"));
  store({{}, {"posterior", {}, {{"x", {"chain", "draw"}, {4, 1 << 28}}}}});
  EXPECT_THAT(read, fails_with("more values than a file of its size"));
}

TEST_F(Netcdf, SurvivesDamagedFiles) {
  const std::string whole = contents_of(golden);
  EXPECT_THAT([&] { parse_netcdf(whole.substr(0, whole.size() / 2), "half"); },
              fails_with("'half'", "damaged"));
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 20; ++trial) {
    std::string bytes = whole;
    for (int i = 0; i < 4; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
    try {
      parse_netcdf(bytes, "damaged");
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace tracery::netcdf_test
