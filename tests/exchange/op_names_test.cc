// Other names for ops: what the table's generator refuses, and what the normaliser makes of them.
#include <gmock/gmock.h>
#include <tracery/core/ops.h>

#include <cstdlib>

#include "core/interpreter.h"
#include "helpers/errors.h"
#include "helpers/scratch_folder.h"
#include "program/checked_ops.h"

namespace tracery::detail::op_names_test {
namespace {

using ::testing::ElementsAre;
using testing::fails_with;
using ::testing::HasSubstr;

std::string complaint_about(const std::string& table) {
  const testing::ScratchFolder folder;
  const std::string command =
      text("'", TRACERY_GENERATE_OPS, "' '", folder.write("ops.yaml", table), "' '", folder / "h",
           "' '", folder / "inc", "' 2>'", folder / "errors", "'");
  EXPECT_NE(std::system(command.c_str()), 0) << table;
  return testing::contents_of(folder / "errors");
}

TEST(OpTable, RefusesUnknownKeysAndRepeatedNames) {
  const std::string exp = "exp: {family: math, operands: [x]";
  EXPECT_THAT(complaint_about(exp + ", numpy: exp}"), HasSubstr("exp: the key numpy is unknown"));
  EXPECT_THAT(complaint_about(exp + ", jax: {nmae: e}}"), HasSubstr("the key nmae is unknown"));
  EXPECT_THAT(complaint_about(exp + "}\n" + exp + "}"),
              HasSubstr("exp (in tracery) is used twice"));
  EXPECT_THAT(complaint_about(exp + ", formerly: log}\nlog: {family: math, operands: [x]}"),
              HasSubstr("log (in tracery) is used twice"));
  EXPECT_THAT(complaint_about(exp + ", jax: [e, e]}"), HasSubstr("e (in jax) is used twice"));
  EXPECT_THAT(complaint_about(exp + ", attributes: {A: {x: axis}}}"), HasSubstr("x is used twice"));
  EXPECT_THAT(complaint_about(exp + ", attributes: {A: {k: int}}}"), HasSubstr("no type int"));
  EXPECT_THAT(complaint_about(exp + ", attributes: A}"), HasSubstr("no op above has the struct A"));
  EXPECT_THAT(complaint_about(exp + ", attributes: {A: {s: shape, k: axis}}}"),
              HasSubstr("s must come last"));
  EXPECT_THAT(complaint_about(exp + ", jax: {operands: [z]}}"), HasSubstr("z is no operand"));
  EXPECT_THAT(complaint_about(exp + ", runtime_attributes: [z]}"), HasSubstr("z is no attribute"));
  EXPECT_THAT(complaint_about(exp + ", derivative_of: log}"), HasSubstr("an op above it"));
}

const std::vector<Spelling> renamed{
#include "tests/renamed_ops.inc"
};

Array applied(const NamedCall& call, const Shape& result) {
  return apply_checked(normalise(call, "tracery", renamed), {DType::f64, result});
}

Attribute number(std::int64_t value) { return {.integers = {value}}; }

TEST(Normaliser, RenamesOpsOperandsAndAttributes) {
  EXPECT_EQ(applied({"take_from", {1.0, 5.0}}, {}).item(), 4);
  EXPECT_EQ(applied({"take_from", {5.0, 1.0}, {"whole", "part"}}, {}).item(), 4);
  EXPECT_EQ(applied({"subtract", {5.0, 1.0}, {"x", "y"}}, {}).item(), 4);
  EXPECT_EQ(applied({"power", {2.0}, {}, {{"exponent", number(3)}}}, {}).item(), 8);
}

TEST(Normaliser, GivesADerivativeOpTheNamesOfItsForwardOp) {
  const NamedCall call{"slice_grad",
                       {zeros({3}), array({7.0})},
                       {},
                       {{"dim", number(0)}, {"first", number(1)}, {"count", number(1)}}};
  EXPECT_THAT(applied(call, {3}).to_vector(), ElementsAre(0, 7, 0));
}

TEST(Normaliser, TakesAttributesFromOperands) {
  const Array x = array({1.0, 2.0, 3.0, 4.0});
  const Shape column{4, 1};
  EXPECT_EQ(applied({"view", {x, array({4, 1})}, {}, {{"layout", {.text = "C"}}}}, column).shape(),
            column);
  EXPECT_EQ(applied({"view", {x, 4, 1}}, column).shape(), column);

  const auto two_from = [&](Arrays start) {
    return Leaves{applied({"slice",
                           {x, start[0]},
                           {"x", "start"},
                           {{"axis", number(0)}, {"step", number(1)}, {"count", number(2)}}},
                          {2})};
  };
  EXPECT_THAT(two_from(Leaves{1})[0].to_vector(), ElementsAre(2, 3));
  const Closure staged = stage_function(std::vector{Type{DType::i64, {}}}, two_from);
  const auto run_at = [&](int start) {
    return run(*staged.program, joined(Leaves{start}, staged.captures))[0].to_vector();
  };
  EXPECT_THAT(run_at(2), ElementsAre(3, 4));
  EXPECT_THAT([&] { run_at(3); }, fails_with("index 4"));
}

TEST(Normaliser, RefusesWhatItDoesNotUnderstand) {
  const auto normalising = [](const NamedCall& call) {
    return [call] { normalise(call, "tracery", renamed); };
  };
  EXPECT_THAT(normalising({"fft", {1.0}}), fails_with("not supported"));
  EXPECT_THAT(normalising({"subtract", {1.0}}), fails_with("operand 'y', not 0"));
  EXPECT_THAT(normalising({"subtract", {1.0, 2.0, 3.0}}), fails_with("operand 'y', not 2"));
  EXPECT_THAT(normalising({"subtract", {1.0, 2.0}, {}, {{"mode", number(1)}}}),
              fails_with("'mode' is not supported"));
  EXPECT_THAT(normalising({"reshape", {1.0}}), fails_with("'shape' is missing"));
  EXPECT_THAT(normalising({"view", {1.0, 1.5}}), fails_with("cannot be an operand of type f64"));
}

}  // namespace
}  // namespace tracery::detail::op_names_test
