// What a saved program can do beside sampling.
#include <gmock/gmock.h>
#include <tracery/core/ops.h>
#include <tracery/distributions/distributions.h>
#include <tracery/exchange/program.h>
#include <tracery/handlers/handlers.h>

#include <cmath>

#include "exchange/model_source.h"
#include "helpers/arrays.h"
#include "helpers/errors.h"
#include "helpers/scratch_folder.h"

namespace tracery::saved_parts_test {
namespace {

using detail::ModelSource;
using detail::Optimiser;
using testing::close;
using testing::fails_with;

const std::string golden = TRACERY_TESTS_DIR "/exchange/golden/";
const Data no_data;

// Holds a support that depends on a latent, a mask, a count, an event, and a draw that feeds
// another.
void survey_with(const Array& x) {
  const Array top = sample("top", Gamma(4, 2));
  const Array share = sample("share", Uniform(0, top));
  const Array centred = x - remembered("centre", mean(x));
  sample("pair", MultivariateNormal(stack({top, share}), eye(2)), {.obs = array({2.0, 0.5})});
  factor("tilt", -share);
  const Plate rows("row", 3);
  const Array count = sample("count", Poisson(top), {.obs = array({1, 4, 2})});
  deterministic("doubled", 2 * count);
  const Mask present(array({true, false, true}));
  sample("y", Normal(share * centred + count, 0.1), {.obs = array({1.0, -99.0, 2.5})});
}

void survey() { survey_with(array({0.0, 1.0, 2.0})); }

ModelSource saved(const std::function<void()>& model) {
  const testing::ScratchFolder folder;
  save_program(folder / "saved", model);
  return detail::load_model_file(folder / "saved");
}

const Fit& fit() {
  static const Fit draws = nuts(survey, {.chains = 1, .warmup = 200, .draws = 2000});
  return draws;
}

void expect_parts_of_survey(const ModelSource& source) {
  const Values found = log_likelihood(source.on(no_data), fit());
  const Values expected = log_likelihood(survey, fit());
  ASSERT_EQ(found.size(), expected.size());
  for (const auto& [name, values] : expected) EXPECT_TRUE(close(found[name], values)) << name;

  const Fit drawn = predict_from(source, no_data, {.fit = &fit()});
  EXPECT_EQ(drawn["count"].dtype(), DType::i64);
  EXPECT_NEAR(mean(drawn["count"]).item(), mean(fit()["top"]).item(), 0.1);
  EXPECT_TRUE(close(drawn["doubled"], 2 * drawn["count"]));
  const Array noise =
      drawn["y"] - drawn["count"] - expand_dims(fit()["share"], -1) * array({-1, 0, 1});
  EXPECT_NEAR(stddev(noise).item(), 0.1, 0.01);
  EXPECT_EQ(std::ranges::find(drawn.variables(), "y", &Variable::name)->dims,
            std::vector<Dim>{{"row"}});
}

TEST(SavedParts, ScoreAndPredictAsTheModelDoes) { expect_parts_of_survey(saved(survey)); }

TEST(SavedParts, OfVersion2StillLoad) {
  expect_parts_of_survey(detail::load_model_file(golden + "program_2.bin"));
}

TEST(SavedParts, AreSaidToBeMissingFromVersion1) {
  const ModelSource old = detail::load_model_file(golden + "program_1.bin");
  const Fit draws = nuts(*compile_from(old, no_data), {.chains = 1, .warmup = 10, .draws = 5});
  EXPECT_THAT([&] { log_likelihood(old.on(no_data), draws); },
              fails_with("save or import the model again"));
  EXPECT_THAT([&] { predict_from(old, no_data, {.fit = &draws}); }, fails_with("predictive"));
}

TEST(SavedParts, GiveTheModelsModesAndApproximations) {
  const ModelSource source = saved(survey);
  for (const bool jacobian : {false, true}) {
    const Fit found = optimize_from(source, no_data, Optimiser::map, {.jacobian = jacobian});
    const Fit expected = optimize(survey, {.jacobian = jacobian});
    EXPECT_EQ(found.variables(), expected.variables());
    for (const char* site : {"top", "share"})
      EXPECT_TRUE(close(found[site], expected[site], 1e-5, 1e-5));
  }
  const Fit guided = svi_from(source, no_data, {.sites = {"top"}});
  EXPECT_FALSE(guided.contains("share"));
  EXPECT_NEAR(mean(guided["top"]).item(), mean(fit()["top"]).item(), 0.1);
}

TEST(SavedParts, StartAtInitialValuesWhoseSupportsDependOnEachOther) {
  const ModelSource source = saved(survey);
  const auto target = compile_from(source, no_data);
  const auto start = [&](const Values& given) {
    return starts_from(source, no_data, *target, {.chains = 1, .init_values = given})[0];
  };
  EXPECT_TRUE(close(array(start({{"share", 3.0}, {"top", 6.0}})), array({std::log(6.0), 0.0})));
  EXPECT_THAT([&] { start({{"top", -1.0}}); }, fails_with("'top'", "support"));
  EXPECT_THAT([&] { start({{"tpo", 1.0}}); }, fails_with("'tpo'"));
}

TEST(SavedParts, RefuseAFitOfDataThatWereCodedOtherwise) {
  const ModelSource shifted = saved([] { survey_with(array({5.0, 6.0, 7.0})); });
  EXPECT_THAT([&] { predict_from(shifted, no_data, {.fit = &fit()}); },
              fails_with("'centre'", "other data"));
  EXPECT_THAT([&] { predict_from(shifted, no_data, {}); }, fails_with("prior"));
}

TEST(SavedParts, ThatAModelLacksCostItNoOther) {
  const auto mixture = [] {
    const Array centre = sample("centre", Normal());
    const Array side = sample("side", Bernoulli(0.5), {.enumerate = true});
    sample("y", Normal(centre + 10 * side, 0.1), {.obs = 0.0});
  };
  const ModelSource source = saved(mixture);
  const Fit draws = nuts(*compile_from(source, no_data), {.chains = 1});
  EXPECT_THAT([&] { log_likelihood(source.on(no_data), draws); }, fails_with("'side'"));
  EXPECT_NEAR(mean(predict_from(source, no_data, {.fit = &draws})["y"] > 5).item(), 0.5, 0.06);
}

}  // namespace
}  // namespace tracery::saved_parts_test
