// Listings and histograms. This file has no debug information, so lines are those of the ops.
#include <gmock/gmock.h>
#include <tracery/compiler/jit.h>
#include <tracery/core/control_flow.h>
#include <tracery/core/odeint.h>
#include <tracery/core/ops.h>

#include <regex>

#include "core/interpreter.h"
#include "helpers/inspections.h"

namespace tracery::inspect_test {
namespace {

using testing::Counts;
using testing::counts_of;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr int base = __LINE__;
Array nested(const Array& x, const Array& rate) {
  const auto step = [&](const Array& total, const Array& row) {
    const auto grow = jit([](const Array& y) { return exp(y); });
    const auto scale = [&](const Array& y) { return y * rate + 1; };
    return std::pair{total + cond(row < total, grow, scale, row), total};
  };
  return scan(step, 0.0, sin(x) + x).second;
}

std::string at(int line) { return "inspect_test.cc:" + std::to_string(base + line); }

std::string code_of(const Inspection& inspection) {
  return std::regex_replace(inspection.program(), std::regex(" *#.*"), "");
}

TEST(Inspect, PrintsNestedPrograms) {
  const Inspection inspection = inspect(nested, zeros({8}), 0.5);
  EXPECT_EQ(code_of(inspection), R"(argument v0: f64[8] = arguments[0]
argument v1: f64[] = arguments[1]
v2: f64[8] = sin v0
v3: f64[8] = add v2 v0
v4: f64[], v5: f64[8] = scan 0.0 v3 v1 carries=1 series=1 length=8 reverse=0
  position v6: i64[]
  carry v7: f64[] = 0.0
  row v8: f64[] = v3
  v9: bool[] = less v8 v7
  v10: f64[] = cond v9 v8 v8 v1 true_inputs=1
    if v9
      v11: f64[] = exp v8
      return v11
    if not v9
      v12: f64[] = multiply v8 v1
      v13: f64[] = add v12 1.0
      return v13
  v14: f64[] = add v7 v10
  return v14 v7
return v5
)");
  EXPECT_THAT(inspection.program(), HasSubstr("sin v0" + std::string(29, ' ') + "# " + at(7)));
  const auto& lines = detail::listing_of(inspection).lines;
  EXPECT_THAT(lines[7].inputs, ElementsAre(3));
  EXPECT_THAT(lines[14].inputs, ElementsAre(7, 1));
  EXPECT_THAT(lines[15].inputs, ElementsAre(14));
}

TEST(Inspect, CountsNestedPrograms) {
  const Inspection inspection = inspect(nested, zeros({8}), 0.5);
  EXPECT_EQ(inspection.num_equations(), 9);
  EXPECT_EQ(inspection.histogram(GroupBy::primitive)[0].label, "add");
  EXPECT_EQ(counts_of(inspection, GroupBy::primitive), (Counts{{"add", 3},
                                                               {"cond", 1},
                                                               {"exp", 1},
                                                               {"less", 1},
                                                               {"multiply", 1},
                                                               {"scan", 1},
                                                               {"sin", 1}}));
  EXPECT_EQ(counts_of(inspection, GroupBy::primitive_and_type),
            (Counts{{"add :: f64[8]", 1},
                    {"add :: f64[]", 2},
                    {"cond :: f64[]", 1},
                    {"exp :: f64[]", 1},
                    {"less :: bool[]", 1},
                    {"multiply :: f64[]", 1},
                    {"scan :: (f64[], f64[8])", 1},
                    {"sin :: f64[8]", 1}}));
  EXPECT_EQ(counts_of(inspection, GroupBy::primitive_and_line), (Counts{{"add @ " + at(4), 1},
                                                                        {"add @ " + at(5), 1},
                                                                        {"add @ " + at(7), 1},
                                                                        {"cond @ " + at(5), 1},
                                                                        {"exp @ " + at(3), 1},
                                                                        {"less @ " + at(5), 1},
                                                                        {"multiply @ " + at(4), 1},
                                                                        {"scan @ " + at(7), 1},
                                                                        {"sin @ " + at(7), 1}}));
  EXPECT_EQ(counts_of(inspection, GroupBy::line),
            (Counts{{at(3), 1}, {at(4), 2}, {at(5), 3}, {at(7), 3}}));
  EXPECT_EQ(counts_of(inspection, GroupBy::site), (Counts{{"", 9}}));
}

TEST(Inspect, EstimatesFlops) {
  EXPECT_EQ(inspect(nested, zeros({8}), 0.5).flops(), 8 * (16 + 1) + 8 * (1 + 16 + 2 + 1));
  const auto product = [](const Array& a, const Array& b) { return matmul(a, b); };
  EXPECT_EQ(inspect(product, zeros({30, 40}), zeros({40, 50})).flops(), 2 * 30 * 40 * 50);
  EXPECT_EQ(inspect([](const Array& x) { return sum(x); }, zeros({100})).flops(), 100);
  EXPECT_EQ(inspect([](const Array& x) { return x * x + x; }, arange(100)).flops(), 0);
}

TEST(Inspect, StatisticsSumUpWhatTheyLeaveOut) {
  const std::string statistics = inspect(nested, zeros({8}), 0.5).statistics(2);
  EXPECT_THAT(statistics, ::testing::StartsWith(R"(9 equations, about 296 flops

equations      flops  primitive
        3         24  add
        1          0  cond
        5        272  ... 5 more
)"));
  EXPECT_THAT(statistics, ::testing::Not(HasSubstr("site")));
  EXPECT_EQ(inspect([] {}).statistics(), "0 equations, about 0 flops\n");
}

TEST(Inspect, NamesTheLeavesOfPytreesAndShowsData) {
  const Array weights = array({1.0, 2.0, 3.0}) + arange(3);
  const auto f = [&](const Values& given) { return sum(given["w"].slice(1, 4) * weights); };
  EXPECT_EQ(code_of(inspect(f, Values{{"w", zeros({4})}})),
            R"(argument v0: f64[4] = arguments[0]['w']
constant v1: f64[3]
v2: f64[3] = slice v0 axis=0 start=1 step=1 count=3
v3: f64[3] = multiply v2 v1
v4: f64[1] = reduce_sum v3 axes=[0]
v5: f64[] = reshape v4
return v5
)");
}

TEST(Inspect, EntersLoopsOfUnknownLength) {
  const auto halve = [](const Array& x) {
    return while_loop([](const Array& y) { return y > 1; }, [](const Array& y) { return y / 3; },
                      x);
  };
  EXPECT_THAT(code_of(inspect(halve, 9.0)),
              HasSubstr("\n  carry v6: f64[] = v0\n  v7: f64[] = divide v6 3.0\n"));
  const auto decay = [](const Array& start) {
    return odeint([](const Array& y, const Array&) { return tanh(y); }, start,
                  array({0.0, 1.0, 2.0}), {.rtol = 0.25});
  };
  const Inspection solver = inspect(decay, ones({2}));
  EXPECT_THAT(solver.program(), ::testing::AllOf(HasSubstr("rtol=0.25"), HasSubstr("    state ")));
  EXPECT_EQ(counts_of(solver, GroupBy::primitive)["tanh"], 1);
}

TEST(Inspect, OtherStagingRecordsNoStacks) {
  EXPECT_THROW(inspect([](const Array& x) { return x + zeros({3}); }, zeros({2})), Error);
  const detail::Closure staged = detail::stage_function(
      std::vector{detail::Type{}}, [](detail::Arrays x) { return detail::Leaves{exp(x[0])}; });
  EXPECT_EQ(staged.program->equations.at(0).origin.stack, nullptr);
}

}  // namespace
}  // namespace tracery::inspect_test
