// Programs imported from JAX. tests/interop/numpyro_examples.py writes the golden files.
#include <gmock/gmock.h>
#include <tracery/exchange/program.h>

#include <cmath>
#include <fstream>
#include <numbers>

#include "core/interpreter.h"
#include "core/staging.h"
#include "exchange/model_source.h"
#include "helpers/arrays.h"
#include "helpers/errors.h"
#include "helpers/target_figures.h"
#include "jax/lowering.h"
#include "program/format.h"

namespace tracery::jax_test {
namespace {

using detail::Arrays;
using detail::Leaves;
using detail::NamedCall;
using nlohmann::json;
using testing::close;
using testing::fails_with;

std::string golden(const std::string& name) {
  return TRACERY_TESTS_DIR "/exchange/golden/jax_" + name;
}

Array numbers(const json& list) { return array(list.get<std::vector<double>>()); }

TEST(Jax, ImportedModelHasItsSitesAndPlates) {
  const std::vector<Dim> field{{"field"}};
  EXPECT_THAT(load_program(golden("harvest_1.bin"))->variables(),
              ::testing::ElementsAre(Variable{"slope"}, Variable{"noise"},
                                     Variable{"level", {3}, DType::f64, field},
                                     Variable{"wet", {3}, DType::f64, field, true}));
}

TEST(Jax, ImportedModelCompilesToJaxsValueAndGradient) {
  const auto target = load_program(golden("harvest_1.bin"));
  for (const json& expected : json::parse(std::ifstream(golden("harvest_1.json")))) {
    const json found = testing::figures_at(*target, expected["position"]);
    EXPECT_TRUE(close(found["log_density"].get<double>(), expected["log_density"].get<double>()));
    EXPECT_TRUE(close(numbers(found["gradient"]), numbers(expected["gradient"])));
    for (const auto& [name, values] : expected["values"].items()) {
      EXPECT_TRUE(close(numbers(found["values"][name]), numbers(values))) << name;
    }
  }
}

TEST(Jax, PrimitivesHaveJaxsValuesAndDerivatives) {
  const detail::ModelProgram program = detail::read_program_file(golden("primitives_1.bin"));
  const detail::Closure gradient = detail::gradient_program(program.density);
  for (const json& expected : json::parse(std::ifstream(golden("primitives_1.json")))) {
    const Array position = numbers(expected["position"]);
    const auto run = [&](const detail::Closure& closure) {
      const Leaves latents{position.slice(0, 4), reshape(position.slice(4, 16), {3, 4})};
      Leaves results = detail::run(*closure.program, detail::joined(latents, closure.captures));
      for (Array& result : results) result = reshape(result, {result.size()});
      return results;
    };
    const Leaves values = run(program.values);
    ASSERT_EQ(values.size(), expected["values"].size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::string& name = program.variables[i].name;
      EXPECT_TRUE(close(values[i], numbers(expected["values"][name]), 1e-9, 1e-9)) << name;
    }
    const Leaves slopes = run(gradient);
    EXPECT_TRUE(close(slopes[0][0], expected["log_density"].get<double>(), 1e-9, 1e-9));
    EXPECT_TRUE(
        close(concatenate({slopes[1], slopes[2]}), numbers(expected["gradient"]), 1e-9, 1e-9));
  }
}

TEST(Jax, Version2SumsOutStatesAndHasPullbacksAndDraws) {
  const detail::ModelSource source = detail::load_model_file(golden("coin_2.bin"));
  const Data none;
  double slope = 0;
  const double density =
      compile_from(source, none)->evaluator()->log_density(std::array{0.0}, {&slope, 1});
  const double tails = 0.75 * std::exp(-1);
  const double heads = 0.25 * std::exp(-2);
  EXPECT_TRUE(close(density, 2 * std::log(tails + heads) - 0.5 * std::log(2 * std::numbers::pi)));
  EXPECT_TRUE(close(slope, -3 * 2 * (tails + 2 * heads) / (tails + heads)));

  const Fit fit({{"shift"}}, {full({1, 4000}, std::log(20.0))}, std::vector<ChainRecord>(1));
  const Fit drawn = predict_from(source, none, {.fit = &fit});
  EXPECT_NEAR(mean(drawn["side"]).item(), 0.25, 0.02);
  EXPECT_NEAR(mean(drawn["count"] - 20 * drawn["side"]).item(), 20, 0.25);
}

TEST(Jax, ACastTo32BitsRoundsDataAndKeepsZero) {
  const NamedCall cast{"convert_element_type",
                       {array({0.0, 0.1})},
                       {},
                       {{"new_dtype", {.text = "float32"}}},
                       {{DType::f64, {2}}}};
  EXPECT_EQ(detail::lower_jax(cast, 1)->at(0).to_vector(), (std::vector<double>{0, 0.1F}));
}

// A primitive of one real result.
NamedCall call_of(const std::string& op, const Leaves& operands, const Shape& result,
                  const std::map<std::string, std::vector<std::int64_t>>& attributes) {
  NamedCall call{.op = op, .operands = operands, .result_types = {{DType::f64, result}}};
  for (const auto& [name, integers] : attributes) call.attributes[name] = {integers};
  return call;
}

auto lowering(const NamedCall& call) {
  return [call] { detail::lower_jax(call, /*longest_scan=*/1000); };
}

TEST(Jax, AttributesThatDoNotFitAreErrors) {
  const Array x = zeros({3});
  EXPECT_THAT(lowering(call_of("rev", {x}, {3}, {{"dimensions", {1}}})),
              fails_with("distinct axes below 1"));
  EXPECT_THAT(lowering(call_of("iota", {}, {3}, {{"dimension", {-1}}})), fails_with("from 0 to 0"));
  EXPECT_THAT(lowering(call_of("dynamic_slice", {x, 0}, {4}, {{"slice_sizes", {4}}})),
              fails_with("does not fit [3]"));
  EXPECT_THAT(lowering(call_of("pad", {x, 0.0}, {3}, {{"padding_config.0", {0, 0, INT64_MAX}}})),
              fails_with("cannot be padded"));
  EXPECT_THAT(lowering(call_of("pad", {x, 0.0}, {3}, {{"padding_config.0", {1LL << 39, 0, 0}}})),
              fails_with("the file says f64[3]"));
  EXPECT_THAT(lowering(call_of("scan", {x}, {3},
                               {{"num_consts", {0}}, {"num_carry", {1}}, {"length", {1001}}})),
              fails_with("from 0 to 1000"));
}

TEST(Jax, EndlessLoopOverDataIsAnError) {
  NamedCall loop = call_of("while", {0.0}, {}, {{"cond_nconsts", {0}}, {"body_nconsts", {0}}});
  loop.attributes["cond_jaxpr"].bodies = {{.run = [](Arrays) { return Leaves{true}; }}};
  loop.attributes["body_jaxpr"].bodies = {{.run = [](Arrays state) { return Leaves{state[0]}; }}};
  EXPECT_THAT(lowering(loop), fails_with("past the limit"));
}

TEST(Jax, SoftplusSpelledOutBecomesOurs) {
  detail::stage_function(std::vector<detail::Type>{{DType::f64, {3}}}, [](Arrays in) {
    const auto add = [](const Array& x, const Array& y) {
      return detail::lower_jax(call_of("add", {maximum(0.0, x), log1p(exp(-abs(y)))}, {3}, {}), 0);
    };
    EXPECT_TRUE(detail::identical(add(-in[0], -in[0]).value()[0], softplus(-in[0])));
    EXPECT_FALSE(add(2 * in[0], in[0]));
    return Leaves();
  });
}

}  // namespace
}  // namespace tracery::jax_test
