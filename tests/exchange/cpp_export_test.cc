// The C interface of an exported model.
#include <gmock/gmock.h>
#include <tracery/core/control_flow.h>
#include <tracery/distributions/distributions.h>
#include <tracery/exchange/cpp_export.h>
#include <tracery/handlers/handlers.h>

#include <thread>

#include "helpers/errors.h"
#include "helpers/exported_model.h"

namespace tracery::testing::cpp_export_test {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::IsNan;

void groups(const Data& data) {
  Array scale = sample("scale", HalfNormal(1));
  Array effect = sample("effect", Normal(0, scale).expand({data.integer("J")}));
  Array mean = deterministic("mean", effect[data["group"]] * log(data["x"]));
  sample("y", Normal(mean, 1), {.obs = data["y"]});
}

Data rows(int seed) {
  return {{"J", 3},
          {"group", rng::randint(rng::key(seed), {40}, 0, 3)},
          {"x", seeded(seed, {40}, 1, 2)},
          {"y", seeded(seed + 1, {40})}};
}

TEST(CppExport, TakesNewDataOfTheSameShapesAndRefusesBadIndices) {
  const CppLibrary library(export_cpp(groups, rows(1), {.pass_data = {"y", "group", "x"}}));
  const Data other = rows(5);
  const std::vector<double> x = other["x"].to_vector();
  const std::vector<double> y = other["y"].to_vector();
  const Array codes = other["group"];
  std::vector<std::int64_t> group(codes.integers().begin(), codes.integers().end());
  const std::array<const void*, 3> data{y.data(), group.data(), x.data()};
  expect_same_model(library, "tracery", *compile_model([&] { groups(other); }), data.data());

  const std::vector<double> position(4);
  for (const std::int64_t bad : {std::int64_t{3}, INT64_MIN}) {
    group[39] = bad;
    std::vector<double> gradient(4);
    std::vector<double> values(44);
    EXPECT_THAT(library.call<double>("tracery_log_density_given", data.data(), position.data(),
                                     gradient.data()),
                IsNan());
    EXPECT_EQ(
        library.call<int>("tracery_constrain_given", data.data(), position.data(), values.data()),
        1);
    EXPECT_THAT(gradient, Each(IsNan()));
    EXPECT_THAT(values, Each(IsNan()));
  }
}

TEST(CppExport, AnySiteNameIsSafe) {
  const std::vector<std::string> names{"a\"b",  "ends\\",   "two\nlines\r",
                                       "*/ /*", "what?\?/", "\377\3761",
                                       "σ",     "$prefix",  std::string(59, 'x') + "\\\\"};
  const auto model = [&] {
    for (const std::string& name : names) sample(name, Gamma(2, 1));
    sample("m", Normal(0, 1).expand({2, 2}));
  };
  const auto nothing = [] { sample("empty", Normal(0, 1).expand({0})); };
  const CppLibrary library(export_cpp(model, {.prefix = "my_"}) + export_cpp(nothing));
  expect_same_model(library, "my", *compile_model(model));
  const auto name_at = [&](int index) {
    return library.call<const char*>("my_parameter_name", index);
  };
  for (int i = 0; i < std::ssize(names); ++i) EXPECT_EQ(name_at(i), names[i]);
  EXPECT_STREQ(library.call<const char*>("my_coordinate_name", 11), "m[1,0]");
  EXPECT_EQ(name_at(-1), nullptr);
  EXPECT_EQ(name_at(13), nullptr);
  EXPECT_EQ(library.call<int>("tracery_dimension"), 0);
}

TEST(CppExport, ThreadsDoNotShareMemory) {
  const std::string source = export_cpp([] {
    sample("y", Normal(cumsum(sample("steps", Normal(0, 1).expand({500}))), 1),
           {.obs = ones({500})});
  });
  EXPECT_THAT(source, HasSubstr("// \"y\"\n"));
  const CppLibrary library(source);
  const auto gradient_at = [&](double value) {
    const std::vector<double> position(500, value);
    std::vector<double> gradient(500);
    library.call<double>("tracery_log_density", position.data(), gradient.data());
    return gradient;
  };
  const auto repeat = [&](double value) {
    const std::vector<double> first = gradient_at(value);
    for (int i = 0; i < 500; ++i) ASSERT_EQ(gradient_at(value), first);
  };
  const std::jthread one(repeat, 0.1);
  const std::jthread two(repeat, 0.2);
}

TEST(CppExport, NamesWhatIsWrongWithItsOptions) {
  const ScratchFolder folder;
  const auto write = [&](const CppOptions& options) {
    write_cpp(folder / "m.cc", groups, rows(1), options);
  };
  for (const char* prefix : {"", "1a", "_a", "a-b", "a__b", "é"}) {
    EXPECT_THAT([&] { write({.prefix = prefix}); }, fails_with("the prefix must be"));
  }
  EXPECT_THAT([&] { write({.pass_data = {"J"}}); }, fails_with("not sizes"));
  EXPECT_THAT([&] { write({.pass_data = {"zeta"}}); }, fails_with("zeta"));
  EXPECT_THAT([&] { write({.pass_data = {"x", "x"}}); }, fails_with("'x' is named twice"));
  EXPECT_THAT([&] { export_cpp([] {}, {.pass_data = {"x"}}); }, fails_with("takes a Data"));
  EXPECT_TRUE(folder.names().empty());
  write({});
  EXPECT_EQ(contents_of(folder / "m.cc"), export_cpp(groups, rows(1)));
}

}  // namespace
}  // namespace tracery::testing::cpp_export_test
