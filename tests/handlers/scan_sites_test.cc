// Sites inside scan, and traces as pytrees.
#include <tracery/core/control_flow.h>
#include <tracery/core/transforms.h>
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>

#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::scan_sites_test {
namespace {

Array drifting(const Array& a, bool reverse) {
  const auto step = [&](Array last, Array drift) {
    return std::pair{sample("x", Normal(a * last + drift, 1)), none};
  };
  return scan(step, 0.0, array({1, 2, 3}), {.reverse = reverse}).first;
}

Array walk(const Array& start, int steps) {
  const auto step = [](Array last, None) { return std::pair{sample("x", Normal(last, 1)), none}; };
  return scan(step, start, none, {.length = steps}).first;
}

Trace given(const Values& values, const std::function<void()>& model) {
  return trace([&] {
    const Substitute known(values);
    model();
  });
}

TEST(ScanSites, ValuesGoByPositionAlsoInReverse) {
  const Values x{{"x", array({1.0, 2.0, 4.0})}};
  const auto backwards = [&](Array a) { return given(x, [&] { drifting(a, true); }); };
  EXPECT_TRUE(same(backwards(0.5)["x"].value, x["x"]));
  const auto [density, slope] =
      value_and_grad([&](Array a) { return backwards(a).log_prob(); })(0.5);
  EXPECT_TRUE(close(density, -5.75681559961));
  EXPECT_TRUE(close(slope, -10.0));
}

TEST(ScanSites, PlatesAndScansNestEitherWay) {
  const Values walks{{"x", array({{1.0, -1.0}, {2.0, 0.0}, {2.0, 3.0}})}};
  const auto plate_outside = [] { plate("walker", 2, [] { return walk(zeros({2}), 3); }); };
  const auto plate_inside = [] {
    const auto step = [](Array last, None) {
      const Plate walkers("walker", 2);
      return std::pair{sample("x", Normal(last, 1)), none};
    };
    scan(step, zeros({2}), none, {.length = 3});
  };
  EXPECT_TRUE(close(given(walks, plate_outside).log_prob(), -12.0136311992));
  EXPECT_TRUE(close(given(walks, plate_inside).log_prob(), -12.0136311992));

  const auto nested = [] {
    scan([](Array last, None) { return std::pair{walk(last, 2), none}; }, 0.0, none, {.length = 3});
  };
  EXPECT_TRUE(close(given({{"x", reshape(array({1, -1, 2, 0, 2, 3}), {3, 2})}}, nested).log_prob(),
                    -17.0136311992));

  const auto uniforms = [] {
    const auto step = [](None, None) {
      return std::pair{none, plate("pair", 2, [] { return sample("u", Uniform(0, 2)); })};
    };
    scan(step, none, none, {.length = 3});
  };
  EXPECT_TRUE(close(given({{"u", ones({3, 2})}}, uniforms).log_prob(), -4.15888308336));
}

TEST(ScanSites, PastAShortSeriesTheSiteIsDrawn) {
  const auto step = [](Array last, None) {
    const Array x = sample("x", Normal(last / 2 + 1, 1));
    return std::pair{x, x};
  };
  const auto forecast = [&](Array key) {
    const Seed seed(key);
    const Substitute fitted({{"x", array({1.0, 2.0, 4.0})}});
    return scan(step, 0.0, none, {.length = 5}).second;
  };
  const Array paths = vmap(forecast)(rng::split(rng::key(0), 20000));
  const Array centre = mean(paths, 0);
  EXPECT_TRUE(close(centre, array({1.0, 2.0, 4.0, 3.0, 2.5}), 0, 0.03));
  EXPECT_TRUE(close(mean(square(paths - centre), 0), array({0.0, 0.0, 0.0, 1.0, 1.25}), 0.04));
  EXPECT_THAT([] { given({{"x", zeros({2})}}, [] { walk(0.0, 3); }); },
              fails_with("'x'", "end before"));
  EXPECT_THAT([] { given({{"x", zeros({4})}}, [] { walk(0.0, 3); }); },
              fails_with("'x'", "length 3", "[4]"));
}

TEST(ScanSites, DiscreteValuesGivenAsRealsCanIndex) {
  const auto step = [](Array last, None) {
    return std::pair{sample("x", Bernoulli(array({0.9, 0.2})[last])), none};
  };
  const Trace sites =
      given({{"x", array({1.0, 0.0})}}, [&] { scan(step, 0, none, {.length = 2}); });
  EXPECT_TRUE(close(sites.log_prob(), std::log(0.9 * 0.8)));
}

TEST(ScanSites, ChecksNameTheStep) {
  const auto observe = [](Array scale, Array y) {
    sample("y", Normal(0, scale), {.obs = y});
    return std::pair{scale - 1, none};
  };
  EXPECT_THAT([&] { trace([&] { scan(observe, 2.0, zeros({3})); }); },
              fails_with("'y'", "scale[2] is 0"));
  EXPECT_THAT([&] { trace([&] { scan(observe, 9.0, array({0.0, NAN})); }); },
              fails_with("'y'", "observation[1] is nan", "scan_sites_test.cc"));
}

TEST(ScanSites, AScalarParameterIsNotMisreadAgainstAPlateOfTheSameLength) {
  const Array scales = array({1.0, 2.0, 3.0});
  const Array y = seeded(1, {3, 3});
  const auto step = [](None, std::pair<Array, Array> row) {
    const Plate columns("column", 3);
    sample("y", Normal(0, row.first), {.obs = row.second});
    return std::pair{none, none};
  };
  EXPECT_TRUE(close(trace([&] { scan(step, none, std::pair{scales, y}); })["y"].log_prob(),
                    Normal(0, expand_dims(scales, 1)).log_prob(y)));
}

TEST(TraceAdapter, RebuildsATraceAndIgnoresHowValuesArose) {
  const auto model = [] {
    walk(sample("start", Normal(param("p", 1, constraints::greater_than(0)), 1)), 3);
  };
  const Seed seed(0);
  const Trace drawn = trace(model);
  const auto [leaves, def] = tree::flatten(drawn);
  EXPECT_EQ(def, tree::flatten(given({{"start", 1}, {"x", array({1, 2})}}, model)).def);

  const auto rebuilt = tree::unflatten<Trace>(def, leaves);
  EXPECT_EQ(rebuilt.begin()->name, "p");
  EXPECT_TRUE(same(rebuilt.log_prob(), drawn.log_prob()));
  std::string paths;
  for (const tree::KeyPath& path : def.paths()) paths += to_string(path) + " ";
  EXPECT_THAT(paths,
              ::testing::HasSubstr("['x'].value ['x'].distribution.loc ['x'].distribution.scale"));
}

}  // namespace
}  // namespace tracery::testing::scan_sites_test
