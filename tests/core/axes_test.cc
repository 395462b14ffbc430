// Following the rows of a program through its ops.
#include "core/axes.h"

#include <algorithm>
#include <functional>

#include "core/interpreter.h"
#include "core/staging.h"
#include "helpers/arrays.h"

namespace tracery::testing::axes_test {
namespace {

using detail::Leaves;
using detail::Program;
using detail::RowAxes;
using detail::RowUse;

constexpr std::int64_t rows = 50;

Program staged(const std::vector<Shape>& shapes, const std::function<Leaves(detail::Arrays)>& f) {
  std::vector<detail::Type> types;
  types.reserve(shapes.size());
  for (const Shape& shape : shapes) types.push_back({DType::f64, shape});
  return *detail::stage_function(types, f).program;
}

TEST(RowAxes, AnotherAxisOfTheSameLengthIsNotTakenForTheRows) {
  const Program program = staged({{rows, rows}, {rows}, {rows}}, [](detail::Arrays in) {
    return Leaves{matmul(in[0], in[1]) - in[2]};
  });
  const std::vector<RowAxes> choices = RowAxes::choices(program, rows, rows + 1);
  ASSERT_EQ(choices.size(), 2);
  for (const RowAxes& choice : choices) {
    const bool is_of_columns = choice.has_rows(program.inputs[1]);
    EXPECT_EQ(choice.axis_of(program.inputs[0]), is_of_columns ? 1 : 0);
    EXPECT_NE(choice.has_rows(program.inputs[2]), is_of_columns);
    EXPECT_NE(choice.has_rows(program.outputs[0]), is_of_columns);
  }
}

TEST(RowAxes, AreFollowedThroughViewsAndCanBeResized) {
  const Program program = staged({{rows, 3}}, [](detail::Arrays in) {
    const Array turned = expand_dims(transpose(exp(in[0])), 0);
    return Leaves{turned, sum(turned, 2)};
  });
  const RowAxes axes = RowAxes::marked_by(program, rows);
  EXPECT_EQ(axes.axis_of(program.outputs[0]), 2);
  EXPECT_FALSE(axes.has_rows(program.outputs[1]));
  const Program shorter = axes.resized(7);
  verify(shorter);
  const Array x = seeded(1, {7, 3});
  EXPECT_TRUE(close(detail::run(shorter, Leaves{x})[1], expand_dims(sum(exp(x), 0), 0)));
}

TEST(RowAxes, SayHowEachOpUsesThem) {
  const auto use_of = [](detail::Op op, const std::function<Array(const Array&)>& f) {
    const Program program =
        staged({{rows, 3}}, [&](detail::Arrays in) { return Leaves{f(in[0])}; });
    const auto found = std::ranges::find(program.equations, op, &detail::Equation::op);
    return RowAxes::marked_by(program, rows).use(found - program.equations.begin());
  };
  using detail::Op;
  EXPECT_EQ(use_of(Op::reduce_sum, [](const Array& x) { return sum(x, 1); }), RowUse::row_wise);
  EXPECT_EQ(use_of(Op::reduce_sum, [](const Array& x) { return sum(x, 0); }), RowUse::total);
  EXPECT_EQ(use_of(Op::cumsum, [](const Array& x) { return cumsum(x, 1); }), RowUse::row_wise);
  EXPECT_EQ(use_of(Op::cumsum, [](const Array& x) { return cumsum(x, 0); }), RowUse::other);
  EXPECT_EQ(use_of(Op::slice, [](const Array& x) { return flip(x, 0); }), RowUse::other);
  EXPECT_EQ(use_of(Op::exp, [](const Array& x) { return exp(sum(x)); }), RowUse::none);
}

}  // namespace
}  // namespace tracery::testing::axes_test
