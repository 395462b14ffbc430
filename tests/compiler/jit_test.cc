#include <tracery/compiler/jit.h>

#include <thread>

#include "compiler/programs.h"
#include "helpers/allocations.h"
#include "helpers/errors.h"
#include "helpers/op_cases.h"
#include "helpers/op_edges.h"
#include "helpers/singular_cases.h"
#include "llvm/printer.h"

namespace tracery::testing::jit_test {
namespace {

using Point = std::pair<Array, Array>;

class CompiledOps : public ::testing::TestWithParam<OpCase> {};

TEST_P(CompiledOps, MatchTheInterpreter) {
  const OpCase& op = GetParam();
  const auto results = [&](const Point& at) {
    const auto [x, y] = grad([&](const Point& p) { return sum(square(op(p))); })(at);
    return std::vector{op(at), x, y};
  };
  const std::vector<Array> expected = results(op.point(1));
  const std::vector<Array> compiled = jit(results)(op.point(1));
  for (std::size_t i = 0; i < expected.size(); ++i)
    EXPECT_TRUE(close(compiled[i], expected[i])) << i;
}

INSTANTIATE_TEST_SUITE_P(Ops, CompiledOps, ::testing::ValuesIn(op_cases()));

detail::LoopProgram loops_of(const Function& f, const Shape& shape) {
  return testing::loops_of(staged(f, shape));
}

TEST(Jit, NonFiniteNumbersKeepTheirMeaning) {
  const Array special = array({NAN, INFINITY, -INFINITY, 0.0, -1.0, 800.0, -800.0, 1e-300, 2.5});
  const auto f = [](Array x) {
    return std::vector{exp(x),
                       log(x),
                       log1p(x),
                       softplus(x),
                       sigmoid(x),
                       0 * x,
                       maximum(x, 1),
                       max(x),
                       min(x),
                       isnan(x),
                       isfinite(x),
                       x - x,
                       minimum(1, x),
                       pow(x, 1.5),
                       round(x),
                       sign(x),
                       xlogy(x == 1, x),
                       tanh(x),
                       astype(x, DType::i64)};
  };
  const std::vector<Array> compiled = jit(f)(special);
  for (std::size_t i = 0; i < compiled.size(); ++i) {
    EXPECT_TRUE(close(compiled[i], f(special)[i], 1e-14, 0)) << i;
  }
}

TEST(Jit, OpsHaveTheirValuesAndSlopesAtTheirEdges) {
  for (const OpEdges& op : op_edges()) {
    op.expect_matched_by(
        jit([&](const OpEdges::Columns& at) { return op.in_reverse(at); })(op.arguments()));
  }
}

TEST(Jit, SingularStepsOnTheWayDoNoHarm) {
  for (const SingularCase& singular : singular_cases()) {
    const detail::Executable compiled(with_gradient(singular.f, singular.at.shape()));
    EXPECT_TRUE(close(compiled({&singular.at, 1})[1], grad(singular.twin)(singular.at), 1e-8))
        << singular.name;
  }
}

TEST(Jit, StagesOnceForEachShape) {
  int stagings = 0;
  const auto doubled = jit([&](Array x) { return ++stagings, 2 * x; });
  EXPECT_TRUE(same(doubled(array({1.0, 2.0})), array({2.0, 4.0})));
  EXPECT_TRUE(same(doubled(array({3.0, 4.0})), array({6.0, 8.0})));
  EXPECT_EQ(stagings, 1);
  EXPECT_TRUE(same(doubled(3), 6));
  EXPECT_TRUE(same(doubled(zeros({0})), zeros({0})));
  EXPECT_EQ(stagings, 3);
  EXPECT_TRUE(close(grad([&](Array x) { return square(doubled(x)); })(1.0), 8.0));
}

TEST(Jit, NewDataOfTheSameShapeReusesTheMachineCode) {
  const auto code_for = [](const Array& data) {
    const auto loops = loops_of([&](Array x) { return sum(x * data) + mean(data); }, {20});
    return detail::compile_llvm(print_llvm(loops, detail::host_machine(), {}).text);
  };
  EXPECT_EQ(code_for(seeded(1, {20})), code_for(seeded(2, {20})));
}

TEST(Jit, MachineCodeLivesWithItsOwnerOrAmongTheLatest) {
  const auto code_for = [](double factor) {
    const auto loops = loops_of([&](Array x) { return x * factor; }, {});
    return detail::compile_llvm(print_llvm(loops, detail::host_machine(), {}).text);
  };
  const auto owned = code_for(0.25);
  const std::weak_ptr<const detail::MachineCode> dropped = code_for(0.5);
  EXPECT_FALSE(dropped.expired());
  for (std::size_t i = 0; i < detail::spare_modules; ++i)
    code_for(2.0 + static_cast<double>(i) / 4);
  EXPECT_TRUE(dropped.expired());
  EXPECT_EQ(code_for(0.25), owned);
}

TEST(Jit, ABadIndexIsAnErrorThatNamesIt) {
  const auto lookup = jit([](Array table, Array indices) { return sum(table[indices]); });
  const Array table = array({10.0, 20.0, 30.0});
  EXPECT_TRUE(same(lookup(table, array({1, 1, 2})), 70.0));
  EXPECT_THAT([&] { lookup(table, array({1, 1, 3})); },
              fails_with("index 3", "size 3", "jit_test.cc"));
  EXPECT_THAT([&] { lookup(table, arange(20) * -1000000000000); },
              fails_with("index -1000000000000"));
  const auto search = jit([](Array values) {
    return while_loop([&](Array i) { return values[i] < 99; }, [](Array i) { return i + 1; }, 0);
  });
  EXPECT_THAT([&] { search(table); }, fails_with("index 3"));
}

TEST(Jit, ValueAndGradientOfARegressionAreOnePassWithoutScratchMemory) {
  const Array x = seeded(1, {1000});
  const Array y = seeded(2, {1000});
  const auto both = [&](Array beta) {
    const auto [value, slopes] =
        value_and_grad([&](Array b) { return sum(square(y - b[0] - exp(b[1]) * x)); })(beta);
    return value + slopes;
  };
  const detail::LoopProgram loops = loops_of(both, {2});
  EXPECT_EQ(count(loops, detail::Statement::Kind::parallel_loop), 1);
  EXPECT_EQ(loops.scratch_words, 0);
}

TEST(Jit, BuffersThatAreDeadAreReused) {
  const auto rounds = [](Array x) {
    for (int i = 0; i < 10; ++i) x = exp(x) / sum(exp(x));
    return x;
  };
  EXPECT_LT(loops_of(rounds, {1000}).scratch_words, 3000);
}

TEST(Jit, AScanWhoseCarryIsItsLastInputNeedsNoSerialLoop) {
  const auto differences = [](Array x) {
    return scan([](Array last, Array next) { return std::pair{next, next - last}; }, 0.0, x).second;
  };
  EXPECT_EQ(count(loops_of(differences, {100}), detail::Statement::Kind::loop), 0);
  EXPECT_TRUE(same(jit(differences)(array({1.0, 4.0, 9.0})), array({1.0, 3.0, 5.0})));
}

TEST(Jit, ACompiledGradientAllocatesNothing) {
  const detail::Executable gradient(
      staged(grad([](Array y) { return sum(branches(ones({2, 5}), y)); }), {100}));
  detail::Invocation call(gradient);
  const Array at = seeded(1, {100});
  std::vector<double> slopes(100);
  call.set_argument(0, at.reals().data());
  call.set_result(0, slopes.data());
  EXPECT_EQ(allocations_of([&] { call.run(); }), 0);
  EXPECT_TRUE(same(Array(slopes, {100}), gradient({&at, 1})[0]));
}

TEST(Jit, AProgramTooLongToOptimiseStillMatchesTheInterpreter) {
  const auto slopes = grad([](Array x) {
    Array state = 0.0;
    for (int i = 0; i < x.size(); ++i) state = sin(state) * x[i] + 0.5;
    return state * sum(exp(x));
  });
  const Array at = seeded(1, {1001});
  EXPECT_TRUE(close(jit(slopes)(at), slopes(at)));
}

TEST(Jit, CompilesAndRunsOnSeveralThreads) {
  const auto total = jit([](Array x) { return sum(square(x)); });
  std::vector<double> found(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int i = 0; i < 4; ++i)
      threads.emplace_back([&, i] { found[i] = total(ones({i + 9})).item(); });
  }
  EXPECT_THAT(found, ::testing::ElementsAre(9, 10, 11, 12));
}

}  // namespace
}  // namespace tracery::testing::jit_test
