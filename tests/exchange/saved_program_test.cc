// Programs that are saved and loaded: whole, of an earlier release, and damaged.
#include <gmock/gmock.h>
#include <proto/program.pb.h>
#include <tracery/distributions/distributions.h>
#include <tracery/exchange/program.h>
#include <tracery/handlers/handlers.h>
#include <tracery/infer/nuts.h>

#include "core/interpreter.h"
#include "exchange/resealed_program.h"
#include "helpers/errors.h"
#include "helpers/op_cases.h"
#include "helpers/scratch_folder.h"
#include "helpers/targets.h"
#include "program/format.h"

namespace tracery::detail::saved_program_test {
namespace {

using testing::close;
using testing::contents_of;
using testing::fails_with;
using testing::ScratchFolder;

// Holds a loop, a branch, an index that is known only when it runs, and a factorisation.
void golden_model() {
  const Array scale = sample("scale", HalfNormal(1));
  const Array effect = plate("group", 2, [&] { return sample("effect", Normal(0, scale)); });
  deterministic("positive", effect > 0);
  const auto step = [&](Array level, Array group) {
    const Array next =
        cond(level > 0, [&] { return level / 2; }, [&] { return level + effect[group]; });
    sample("y", Normal(next, 1), {.obs = 0.25});
    return std::pair{next, none};
  };
  scan(step, -1.0, array({0, 1, 1, 0}));
  sample("pair", MultivariateNormal(effect, scale * eye(2)), {.obs = array({0.5, -0.5})});
}

const std::string golden = TRACERY_TESTS_DIR "/exchange/golden/program_1.bin";

TEST(SavedProgram, KeepsEveryOp) {
  for (const testing::OpCase& op : testing::op_cases()) {
    const auto [x, y] = op.point(1);
    const Array expected = op({x, y});
    ModelProgram program{{{"x", x.shape()}, {"y", y.shape()}}, {{"result", expected.shape()}}};
    const std::vector types{type_of(x), type_of(y)};
    program.density = stage_function(types, [](Arrays in) { return Leaves{sum(in[0])}; });
    program.values = stage_function(types, [&](Arrays in) { return Leaves{op({in[0], in[1]})}; });
    const Closure loaded = read_program(write_program({program})).values;
    EXPECT_TRUE(
        testing::same(run(*loaded.program, joined(Leaves{x, y}, loaded.captures))[0], expected))
        << op.name;
  }
}

TEST(SavedProgram, LoadsAtAnyDepthAtWhichItSaves) {
  const std::function<Array(Array, int)> nested = [&](const Array& x, int depth) {
    if (depth == 0) return x;
    return cond(x > depth, [&] { return nested(x, depth - 1); }, [&] { return -x; });
  };
  const ScratchFolder folder;
  const auto save = [&](int depth) {
    save_program(folder / "saved",
                 [&] { deterministic("d", nested(sample("x", Normal()), depth)); });
  };
  save(60);
  EXPECT_THAT([&] { save(max_program_nesting + 1); }, fails_with("500 deep"));
  EXPECT_NO_THROW(read_program(contents_of(folder / "saved")));
}

TEST(SavedProgram, GivesTheModelsOwnDraws) {
  const ScratchFolder folder;
  const Coords coords{{"group", {"a", "b"}}};
  save_program(folder / "saved", golden_model, {.model_name = "golden", .coords = coords});
  const NutsOptions options{.chains = 1, .warmup = 100, .draws = 50};
  const Fit found = nuts(*load_program(folder / "saved"), options);
  const Fit expected = nuts(golden_model, options).with_coords(coords);
  EXPECT_EQ(found.variables(), expected.variables());
  EXPECT_EQ(found["effect"].to_vector(), expected["effect"].to_vector());
}

TEST(SavedProgram, OfVersion1StillLoads) {
  const auto target = load_program(golden);
  EXPECT_EQ(target->variables()[1], (Variable{"effect", {2}, DType::f64, {{"group", {"a", "b"}}}}));
  EXPECT_EQ(target->variables()[2].dtype, DType::boolean);
  const Array position = array({0.3, 0.9, 1.4});
  std::vector<double> gradient(3);
  const double density = target->evaluator()->log_density(position.reals(), gradient);
  const auto [expected, slopes] = testing::density_and_gradient(golden_model, position);
  EXPECT_TRUE(close(density, expected));
  EXPECT_TRUE(close(Array(gradient, {3}), slopes));
}

TEST(SavedProgram, NamesTheSiteThatIsNotFinite) {
  const ScratchFolder folder;
  save_program(folder / "saved", [] { factor("wall", log(-square(sample("x", Normal())) - 1)); });
  EXPECT_THAT([&] { nuts(*load_program(folder / "saved"), {.chains = 1}); },
              fails_with("site 'wall'", "saved_program_test.cc"));
}

TEST(SavedProgram, IsRefusedIfAnyByteIsChangedOrLost) {
  const std::string bytes = contents_of(golden);
  for (std::size_t at = 0; at < bytes.size(); at += at < 40 ? 1 : 37) {
    std::string changed = bytes;
    changed[at] ^= 0x10;
    EXPECT_THROW(read_program(changed), Error) << at;
    EXPECT_THROW(read_program(bytes.substr(0, at)), Error) << at;
  }
  proto::ProgramFile file;
  ASSERT_TRUE(file.ParseFromString(bytes));
  file.set_version(program_version + 1);
  EXPECT_THAT([&] { read_program(file.SerializeAsString()); }, fails_with("format version 3"));
}

// Reads a file whose checksum is right, of `f`, after a change to its last equation of that op.
void read_changed(Array (*f)(const Array& x), const std::string& op,
                  const std::function<void(proto::SavedEquation&, proto::SavedModel&)>& change) {
  const Closure staged = stage_function(std::vector{Type{DType::f64, {3}}},
                                        [&](Arrays in) { return Leaves{sum(f(in[0]))}; });
  const std::string bytes = testing::resealed(
      write_program({ModelProgram{{{"x", {3}}}, {{"total"}}, staged, staged}}),
      [&](proto::SavedModel& model) {
        for (proto::SavedEquation& equation : *model.mutable_density()->mutable_equations()) {
          if (equation.op() == op) return change(equation, model);
        }
        ADD_FAILURE() << "there is no " << op;
      });
  const Closure loaded = read_program(bytes).density;
  run(*loaded.program, joined(Leaves{array({5.0, 1.0, 2.0})}, loaded.captures));
}

auto with_attribute(Array (*f)(const Array& x), const std::string& op, int index,
                    std::int64_t value) {
  return [=] {
    read_changed(f, op, [&](auto& equation, auto&) {
      equation.mutable_attributes(index)->set_integers(0, value);
    });
  };
}

TEST(SavedProgram, ChecksShapesAndAttributes) {
  const auto tail = [](const Array& x) { return x.slice(1, 3); };
  EXPECT_THAT(with_attribute(tail, "slice", 0, 1), fails_with("'slice'", "no axis 1"));
  EXPECT_THAT(with_attribute(tail, "slice", 1, 2), fails_with("a window that fits"));
  EXPECT_THAT(with_attribute(tail, "slice", 2, INT64_MIN), fails_with("a window that fits"));
  EXPECT_THAT(with_attribute(tail, "slice", 3, 1), fails_with("gives f64[1], not f64[2]"));
  EXPECT_THAT(with_attribute(tail, "reduce_sum", 0, 7), fails_with("no axis 7"));
  const auto running = [](const Array& x) {
    return scan([](Array a, Array b) { return std::pair{a * b, none}; }, 1.0, x).first;
  };
  EXPECT_THAT(with_attribute(running, "scan", 0, 9), fails_with("9 operands"));
  EXPECT_THAT(with_attribute(running, "scan", 2, 4), fails_with("needs 4 rows"));
  EXPECT_THAT([&] { read_changed(tail, "slice", [](auto& e, auto&) { e.set_operands(0, 99); }); },
              fails_with("the use of a value"));
  EXPECT_THAT([&] { read_changed(tail, "slice", [](auto& e, auto&) { e.set_op("fft"); }); },
              fails_with("'fft'", "not supported", "saved_program_test.cc"));
}

TEST(SavedProgram, ChecksIndicesThatTheFileDoesNot) {
  const auto by_data = [](const Array& x) { return x[array({0, 2})]; };
  const auto past_end = [](auto&, auto& model) { model.mutable_arrays(0)->set_integers(1, 3); };
  EXPECT_THAT([&] { read_changed(by_data, "gather", past_end); }, fails_with("index 3"));

  const auto by_value = [](const Array& x) { return x[astype(x, DType::i64)]; };
  const auto unchecked = [](auto& equation, auto&) {
    equation.set_op("maximum");
    equation.clear_operand_names();
  };
  EXPECT_THAT([&] { read_changed(by_value, "check_index", unchecked); }, fails_with("index 5"));
}

}  // namespace
}  // namespace tracery::detail::saved_program_test
