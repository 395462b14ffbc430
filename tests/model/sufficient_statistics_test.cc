// Normal likelihoods, as sites spell them, compile to programs that do not grow with the data.
#include <tracery/core/control_flow.h>
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>

#include <algorithm>
#include <map>

#include "compiler/executable.h"
#include "core/interpreter.h"
#include "helpers/arrays.h"
#include "model/model_program.h"
#include "model/staged_model.h"

namespace tracery::testing::sufficient_statistics_test {
namespace {

struct Inputs {
  explicit Inputs(std::int64_t rows)
      : rows(rows),
        x(seeded(1, {rows})),
        y(seeded(2, {rows}, 1, 3)),
        group(rng::randint(rng::key(3), {rows}, 0, 5)),
        a(sample("a", Normal())),
        b(sample("b", Normal().expand({5}))),
        sigma(sample("sigma", HalfNormal(1))) {}

  std::int64_t rows;
  Array x, y, group, a, b, sigma;
};

const std::map<std::string, void (*)(const Inputs&)> likelihoods{
    {"matrix",
     [](const Inputs& in) {
       const Plate plate("row", in.rows);
       sample("y", Normal(in.a + matmul(seeded(4, {in.rows, 5}), in.b), in.sigma), {.obs = in.y});
     }},
    {"varying_slopes",
     [](const Inputs& in) {
       sample("y", Normal(in.b[in.group] + sin(in.b)[in.group] * in.x, in.sigma), {.obs = in.y});
     }},
    {"scale_by_group",
     [](const Inputs& in) {
       sample("y", Normal(in.a * in.x, exp(in.b)[in.group]), {.obs = in.y});
     }},
    {"known_scales", [](const Inputs& in) { sample("y", Normal(in.a, 2 + in.x), {.obs = in.y}); }},
    {"weighted",
     [](const Inputs& in) { sample("y", Normal(in.a, in.sigma / sqrt(2 + in.x)), {.obs = in.y}); }},
    {"log_normal",
     [](const Inputs& in) { sample("y", LogNormal(in.a * in.x, in.sigma), {.obs = in.y}); }},
    {"masked_and_scaled",
     [](const Inputs& in) {
       const Mask present(in.x > 0.0);
       const Scale weights(1 + square(in.x));
       sample("y", LogNormal(in.b[in.group], in.sigma), {.obs = where(in.x > 0.0, in.y, NAN)});
     }},
    {"masked_distribution",
     [](const Inputs& in) {
       sample("y", Normal(in.a * log(in.x), in.sigma).mask(in.x > 0.0), {.obs = in.y});
     }},
    {"events",
     [](const Inputs& in) {
       sample("y", Normal(in.b, in.sigma).to_event(1), {.obs = seeded(4, {in.rows, 5})});
     }},
    {"autoregression", [](const Inputs& in) {
       const auto step = [&](std::pair<Array, Array> last, Array observed) {
         const Array mean = in.a + in.b[0] * (last.first - in.a) + in.b[1] * last.second;
         const Array y = sample("y", Normal(mean, in.sigma), {.obs = observed});
         return std::pair{std::pair{y, last.first}, none};
       };
       scan(step, std::pair{in.a, in.a}, in.y);
     }}};

TEST(SufficientStatistics, ProgramsDoNotGrowWithTheRows) {
  for (const auto& entry : likelihoods) {
    const auto sizes = [&](std::int64_t rows) {
      const detail::StagedModel model([&] { entry.second(Inputs(rows)); });
      const detail::Closure program = gradient_program(program_of(model).density, {});
      std::int64_t captured = 0;
      for (const Array& capture : program.captures) captured += capture.size();
      return std::array{detail::widest_value(*program.program), captured,
                        static_cast<std::int64_t>(count_equations(*program.program))};
    };
    EXPECT_EQ(sizes(500), sizes(5000)) << entry.first;
  }
}

TEST(SufficientStatistics, CompiledGradientsAgreeWithThoseOverAllRows) {
  for (const auto& entry : likelihoods) {
    const detail::StagedModel model([&] { entry.second(Inputs(500)); });
    const detail::Leaves point{0.4, seeded(5, {5}), -0.3};
    const detail::Closure plain = gradient_program(
        program_of(model).density, detail::Switches().without(detail::Pass::compress_squares));
    const detail::Leaves expected = run(*plain.program, detail::joined(point, plain.captures));
    const detail::Leaves found =
        detail::Executable(gradient_program(program_of(model).density, {}))(point);
    for (std::size_t k = 0; k < expected.size(); ++k) {
      EXPECT_TRUE(close(found[k], expected[k])) << entry.first;
    }
  }
}

}  // namespace
}  // namespace tracery::testing::sufficient_statistics_test
