// The programs of programs/, against what CmdStan 2.39 gives for them.

#include <tracery/fit/variable.h>

#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "stan/stan_programs.h"

namespace tracery::testing {
namespace {

// Stan's name for each entry, in Stan's order, with the entry's place in row-major order.
std::vector<std::pair<std::string, std::int64_t>> columns_of(const Variable& variable) {
  const Array places = transpose(reshape(arange(variable.shape.elements()), variable.shape));
  std::vector<std::pair<std::string, std::int64_t>> columns;
  for (const std::int64_t place : places.integers()) {
    std::string indices;
    std::int64_t rest = place;
    for (int axis = variable.shape.rank() - 1; axis >= 0; rest /= variable.shape[axis--]) {
      indices.insert(0, "." + std::to_string(rest % variable.shape[axis] + 1));
    }
    columns.emplace_back(variable.name + indices, place);
  }
  return columns;
}

class StanReference : public ::testing::TestWithParam<std::pair<const char*, double>> {};

TEST_P(StanReference, ValuesDensityAndGradientAreCmdStans) {
  const auto [name, tolerance] = GetParam();
  const std::string folder = TRACERY_TESTS_DIR;
  const StanModel program = StanModel::read(folder + "/stan/programs/" + name + ".stan");
  const auto model = [&] { program({}); };
  const auto target = compile_model(model);
  const auto points =
      nlohmann::json::parse(std::ifstream(folder + "/reference/stan/" + name + ".json"));

  std::vector<std::string> names;
  std::vector<std::int64_t> places;
  for (const Variable& variable : target->variables()) {
    const auto first = std::ssize(places);
    for (const auto& [column, place] : columns_of(variable)) {
      names.push_back(column);
      places.push_back(first + place);
    }
  }
  std::istringstream header(points[0]["names"].get<std::string>());
  ASSERT_EQ(names, std::vector(std::istream_iterator<std::string>(header), {}));

  std::vector<double> offsets;
  for (const nlohmann::json& point : points) {
    const Array expected = array(point["values"].get<std::vector<double>>());
    const Array by_rows = expected[argsort(array(places))];
    Values latents;
    std::int64_t first = 0;
    for (const Variable& variable : target->variables()) {
      const Array value = by_rows.slice(first, first + variable.shape.elements());
      if (!variable.deterministic) latents.set(variable.name, reshape(value, variable.shape));
      first += value.size();
    }
    std::vector<Array> coordinates;
    for (const Site& site : sites_at(model, latents)) {
      if (!latents.contains(site.name)) continue;
      coordinates.push_back(reshape(site.distribution.bijection().inverse(site.value), {-1}));
    }
    const Array position = concatenate(coordinates);

    const Array found = values_at(*target, position)[array(places)];
    for (std::int64_t i = 0; i < found.size(); ++i) {
      EXPECT_TRUE(close(found[i], expected[i], tolerance, tolerance)) << names[i];
    }
    std::vector<double> gradient(position.size());
    offsets.push_back(target->evaluator()->log_density(position.reals(), gradient) -
                      point["log_density"].get<double>());
    EXPECT_TRUE(close(array(gradient), array(point["gradient"].get<std::vector<double>>()),
                      tolerance, tolerance));
  }
  EXPECT_NEAR(offsets[0], offsets[1], 10 * tolerance);
}

INSTANTIATE_TEST_SUITE_P(Programs, StanReference,
                         ::testing::Values(std::pair{"constraints", 1e-9},
                                           std::pair{"containers", 1e-9},
                                           std::pair{"densities", 1e-9}, std::pair{"scalars", 1e-9},
                                           std::pair{"solvers", 1e-7},
                                           std::pair{"statements", 1e-9}),
                         [](const auto& test) { return test.param.first; });

}  // namespace
}  // namespace tracery::testing
