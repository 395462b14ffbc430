// Tests of call stacks, for a file to include after it has defined CALL_STACK_SUITE. They run under
// each set of compiler flags that tests/CMakeLists.txt gives to such a file.
#pragma once

#include <gmock/gmock.h>
#include <tracery/compiler/jit.h>
#include <tracery/core/control_flow.h>
#include <tracery/core/ops.h>
#include <tracery/core/transforms.h>

#include <numeric>

#include "core/interpreter.h"
#include "helpers/inspections.h"

namespace tracery {
namespace {

using testing::Stacks;

constexpr int base = __LINE__;
[[gnu::always_inline]] inline Array inner(const Array& x) { return exp(x) - x; }
Array outer(const Array& x) {
  const Array first = inner(x);
  return first * inner(first);
}
Array nested(const Array& x) {
  const auto step = [](const Array& total, const Array& row) {
    const auto grow = jit([](const Array& y) { return tanh(y); });
    const auto fold = [](const Array& y) { return sin(inner(y)); };
    return std::pair{total + cond(row < total, grow, fold, row), total};
  };
  return scan(step, 0.0, x).first;
}
Array slope(const Array& x) { return -grad(nested)(x); }
Array through_the_standard_library(const std::vector<Array>& terms) {
  return sin(std::accumulate(terms.begin() + 1, terms.end(), terms[0]));
}
Array halved(const Array& x) {
  const auto is_large = [](const Array& y) { return y > 1; };
  return -while_loop(is_large, [](const Array& y) { return y / 3; }, x);
}

Stacks stacks(const Inspection& inspection, const std::string& op = "") {
  const detail::Listing& listing = detail::listing_of(inspection);
  Stacks found;
  for (const detail::ListingLine& line : listing.lines) {
    if (!line.is_equation || (!op.empty() && line.op != op)) continue;
    found.insert(testing::lines_of(listing, line, "call_stack_cases.h", base));
  }
  return found;
}

TEST(CALL_STACK_SUITE, HaveEveryCallerAndItsName) {
  const Inspection inspection = inspect(outer, zeros({8}));
  EXPECT_EQ(stacks(inspection, "subtract"), (Stacks{{1, 3}, {1, 4}}));
  EXPECT_EQ(stacks(inspection, "multiply"), (Stacks{{4}}));
  const auto at = [](int line) { return "call_stack_cases.h:" + std::to_string(base + line); };
  EXPECT_EQ(testing::counts_of(inspection, GroupBy::line),
            (testing::Counts{{at(1), 4}, {at(4), 1}}));
  EXPECT_THAT(inspection.program(), ::testing::HasSubstr("# " + at(1) + " < " + at(3) + "\n"));
  const auto& frames = detail::listing_of(inspection).frames;
  EXPECT_THAT(frames.at(0).function, ::testing::EndsWith("inner"));
  EXPECT_THAT(frames.at(1).function, ::testing::EndsWith("outer"));
}

TEST(CALL_STACK_SUITE, ReachOutOfNestedPrograms) {
  const Inspection inspection = inspect(nested, zeros({8}));
  EXPECT_EQ(stacks(inspection, "scan"), (Stacks{{12}}));
  EXPECT_EQ(stacks(inspection, "cond"), (Stacks{{10, 12}}));
  EXPECT_EQ(stacks(inspection, "tanh"), (Stacks{{8, 10, 12}}));
  EXPECT_EQ(stacks(inspection, "exp"), (Stacks{{1, 9, 10, 12}}));
  EXPECT_EQ(stacks(inspect(halved, 9.0), "less"), (Stacks{{19, 20}}));
}

TEST(CALL_STACK_SUITE, PassToDerivedEquations) {
  const Inspection inspection = inspect(slope, zeros({8}));
  EXPECT_EQ(stacks(inspection, "cos"), (Stacks{{9, 10, 12, 14}}));
  EXPECT_THAT(stacks(inspection), ::testing::Each(::testing::Contains(14).Times(1)));
}

TEST(CALL_STACK_SUITE, LeaveOutTheStandardLibrary) {
  const std::vector<Array> terms{1.0, 2.0, 3.0};
  EXPECT_EQ(stacks(inspect(through_the_standard_library, terms)), (Stacks{{16}}));
}

TEST(CALL_STACK_SUITE, JoinAProgramThatWasStagedBeforeToItsCaller) {
  const int here = __LINE__ - base;
  const auto body = [](detail::Arrays x) { return detail::Leaves{sin(x[0])}; };
  const detail::Closure staged = detail::stage_function(std::vector{detail::Type{}}, body);
  const auto inlined = [&](const Array& x) { return run(*staged.program, {&x, 1})[0]; };
  EXPECT_EQ(stacks(inspect(inlined, 1.0)), (Stacks{{here + 1, here + 3}}));
}

}  // namespace
}  // namespace tracery
