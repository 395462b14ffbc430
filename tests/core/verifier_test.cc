// The verifier, on sound programs that have been damaged in one way each.
#include <tracery/core/control_flow.h>

#include <algorithm>
#include <functional>
#include <memory>

#include "core/interpreter.h"
#include "core/program.h"
#include "core/staging.h"
#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::verifier_test {
namespace {

using detail::Equation;
using detail::Op;
using detail::Program;
namespace attr = detail::attr;

Program sound() {
  const auto f = [](detail::Arrays in) {
    const auto step = [](const Array& h, const Array& x) { return std::pair{sin(h) + x, h}; };
    const Array column = sum(in[0], 1);
    return detail::Leaves{scan(step, column[0], exp(column).slice(1, 4)).second};
  };
  return *detail::stage_function(std::vector{detail::Type{DType::f64, {5, 3}}}, f).program;
}

Equation& first(Program& program, Op op) {
  return *std::ranges::find(program.equations, op, &Equation::op);
}

auto after(const std::function<void(Program&)>& damage) {
  return [damage] {
    Program program = sound();
    damage(program);
    verify(program);
  };
}

TEST(Verifier, AcceptsWhatStagingMakes) { EXPECT_NO_THROW(verify(sound())); }

TEST(Verifier, FindsValuesOutOfOrder) {
  EXPECT_THAT(after([](Program& p) { std::ranges::reverse(p.equations); }),
              fails_with("before it is defined"));
  EXPECT_THAT(after([](Program& p) { p.equations.push_back(p.equations[0]); }),
              fails_with("cannot be defined"));
  EXPECT_THAT(after([](Program& p) { p.outputs = {1000}; }), fails_with("1000"));
}

TEST(Verifier, FindsWrongTypesAndOperands) {
  EXPECT_THAT(after([](Program& p) { p.types[first(p, Op::exp).results[0]].shape = {6}; }),
              fails_with("'exp'", "f64[6]"));
  EXPECT_THAT(after([](Program& p) { first(p, Op::exp).operands.push_back(p.inputs[0]); }),
              fails_with("'exp'", "2 operands"));
}

TEST(Verifier, FindsWrongAttributes) {
  EXPECT_THAT(after([](Program& p) { first(p, Op::reduce_sum).attributes = attr::Reduction{{2}}; }),
              fails_with("no axis 2"));
  EXPECT_THAT(after([](Program& p) { first(p, Op::exp).attributes = attr::Reduction{{0}}; }),
              fails_with("'exp'", "other attributes"));
  EXPECT_THAT(after([](Program& p) {
                first(p, Op::slice).attributes =
                    attr::Window{.axis = 0, .start = 5, .step = 1, .count = 1};
              }),
              fails_with("a window that fits"));
}

TEST(Verifier, LooksInsideLoops) {
  const auto damage = [](Program& p) {
    detail::Attributes& attributes = first(p, Op::scan).attributes;
    Program body = *attributes.programs()[0];
    first(body, Op::sin).operands.clear();
    attributes.set_programs({std::make_shared<Program>(body)});
  };
  EXPECT_THAT(after(damage), fails_with("'sin'", "0 operands"));
}

}  // namespace
}  // namespace tracery::testing::verifier_test
