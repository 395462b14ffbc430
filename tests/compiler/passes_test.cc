// Each pass does its work where it should, and changes no result, on seeded random programs.
#include <tracery/core/control_flow.h>

#include <random>

#include "compiler/programs.h"
#include "helpers/errors.h"
#include "llvm/printer.h"
#include "loops/strip_mining.h"

namespace tracery::testing::passes_test {
namespace {

using detail::Op;
using detail::Pass;
using detail::Statement;
using detail::Switches;
using Kind = Statement::Kind;

int draw(int seed, int salt, int bound) {
  std::seed_seq sequence{seed, salt};
  return static_cast<int>(std::mt19937(sequence)() % bound);
}

Array compiled(const Function& f, const Array& at, Switches switches = {}) {
  return detail::Executable(staged(f, at.shape()), switches)({&at, 1})[0];
}

TEST(Switches, AreNamedInAListThatIsChecked) {
  const Switches switches = Switches::all_but("Inline_Exp, split_scans,");
  EXPECT_FALSE(switches.has(Pass::inline_exp));
  EXPECT_FALSE(switches.has(Pass::split_scans));
  EXPECT_TRUE(switches.has(Pass::unroll_axes));
  EXPECT_THAT([] { Switches::all_but("unroll"); }, fails_with("\"unroll\"", "unroll_axes"));
}

Function mixture(const Array& y, int components) {
  return [=](Array p) {
    const Array means = p.slice(0, components);
    return sum(logsumexp(-square(expand_dims(y, 1) - means) + flip(means), 1));
  };
}

TEST(UnrollAxes, AMixtureOrANarrowRegressionIsOnePassOverTheRows) {
  const Array design = seeded(2, {200, 7});
  const Function regression = [&](Array p) { return sum(softplus(matmul(design, p))); };
  for (const Function& f : {mixture(seeded(1, {200}), 3), regression}) {
    const auto over_rows = [&](Switches switches) {
      return count(loops_of(with_gradient(f, {7}), switches).body, [](const Statement& loop) {
        return loop.kind != Kind::constant && loop.number >= 200;
      });
    };
    EXPECT_EQ(over_rows({}), 1);
    EXPECT_GT(over_rows(Switches().without(Pass::unroll_axes)), 1);
  }
}

TEST(UnrollAxes, ChangesNoResult) {
  for (int seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    const int states = 2 + draw(seed, 0, 3);
    const Array y = seeded(seed, {64 + draw(seed, 1, 20)});
    const Array groups = rng::randint(rng::key(seed), y.shape(), 0, 5);
    const Function f = [&](Array p) {
      const Array moves = softmax(p.slice(0, states));
      const auto step = [&](Array belief, Array row) {
        const Array joint = matmul(belief * exp(-square(row)), moves);
        return std::pair{joint / sum(joint), joint};
      };
      const Array beliefs =
          scan(step, moves[0], p[groups] - expand_dims(y, 1), {.reverse = seed % 2 == 0}).second;
      return sum(log(sum(beliefs, 1))) + sum(sin(transpose(beliefs)[0])) +
             mixture(y, 1 + seed)(reshape(p, {-1}));
    };
    expect_unchanged_by(Pass::unroll_axes, f, seeded(seed + 1, {5, states}));
  }
}

Function recurrence(int style, const Array& y, bool reverse) {
  return [=](Array p) {
    const auto step = [&](Array h, Array x) {
      const std::vector<Array> nexts{
          p[0] * h + x,      x - (p[1] + h * p[0]), h + p[0] * (x * p[1] - h),
          -(h / (2 + p[1])), h * x + p[0],          0.5 * h + sin(x * p[0])};
      return std::pair{nexts[style], where(x > 0, nexts[style] * h, 0.0)};
    };
    const auto [last, outputs] = scan(step, p[2], y, {.reverse = reverse});
    return last + sum(tanh(outputs));
  };
}

TEST(BlockRecurrences, ALinearScanTakesAQuarterOfTheStepsEachWay) {
  const auto short_loops = [](int style, Switches switches) {
    return count(
        loops_of(with_gradient(recurrence(style, seeded(1, {100}), false), {3}), switches).body,
        [](const Statement& loop) { return loop.kind == Kind::loop && loop.number == 25; });
  };
  EXPECT_EQ(short_loops(1, {}), 2);
  EXPECT_EQ(short_loops(1, Switches().without(Pass::block_recurrences)), 0);
  EXPECT_EQ(short_loops(4, {}), 0) << "its slope changes";
}

TEST(BlockRecurrences, ChangesNoResult) {
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    const Function f = recurrence(seed / 2, seeded(seed, {32 + draw(seed, 0, 40)}), seed % 2 == 0);
    expect_unchanged_by(Pass::block_recurrences, f, seeded(seed + 1, {3}, 0.1, 0.95));
  }
}

TEST(BlockRecurrences, ExtremeSlopesKeepTheirMeaning) {
  const Function f = [](Array p) {
    return scan([&](Array h, Array x) { return std::pair{p[0] * h + x, h}; }, p[1], p.slice(2, 42))
        .second;
  };
  for (const double slope : {0.0, 1e100, 1e-100, double{INFINITY}, double{NAN}}) {
    for (const double first : {0.0, 1e-300, 1e300}) {
      const Array at = concatenate({array({slope, first}), zeros({40})});
      EXPECT_TRUE(close(compiled(f, at), f(at), 1e-13, 0)) << slope << " from " << first;
    }
  }
}

TEST(SplitScans, ACarryThatIsOnlyAddedToNeedsNoSerialLoop) {
  for (int seed = 0; seed < 4; ++seed) {
    const Array y = seeded(seed, {10 + draw(seed, 0, 30), 2});
    const Function f = [&](Array p) {
      const auto step = [&](Array total, Array x) {
        return std::pair{sin(x * p) + total - p[0], none};
      };
      return sum(square(scan(step, cos(p), y, {.reverse = seed % 2 == 0}).first));
    };
    EXPECT_EQ(count(loops_of(with_gradient(f, {2})), Kind::loop), 0);
    expect_unchanged_by(Pass::split_scans, f, seeded(seed + 1, {2}));
  }
}

Function sum_of_logs(int style, const Array& y) {
  return [=](Array p) {
    const Array x = p[0] * y + p[1];
    const std::vector<Array> terms{-softplus(x),
                                   3 * log(1e-30 * square(x)) - x,
                                   -p[0] * log1p(square(x)) + log(2 + x * x),
                                   where(y > 0, log(y * exp(x)) - x, p[1]),
                                   where(p[0] > 0, log1p(-sigmoid(4 * x)), -1.0),
                                   where(y > 0, p[1] * log(exp(x) + 1e200), 0.0)};
    return sum(terms[style]);
  };
}

TEST(SumsOfLogs, TakeNoLogarithmInTheLoop) {
  const auto logs = [](int style, Switches switches) {
    const auto loops = loops_of(with_gradient(sum_of_logs(style, seeded(1, {100})), {2}), switches);
    return count(loops.body, [](const Statement& step) {
      return step.kind == Kind::apply && is_logarithm(step.op);
    });
  };
  for (const int style : {0, 1, 3, 4}) {
    EXPECT_EQ(logs(style, {}), 0) << style;
    EXPECT_EQ(logs(style, Switches().without(Pass::simplify_sums)), 1) << style;
    EXPECT_EQ(logs(style, Switches().without(Pass::multiply_logs)), 1) << style;
  }
}

TEST(SumsOfLogs, ChangeNoResult) {
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    const Shape shape =
        seed % 4 < 2 ? Shape{32 + draw(seed, 0, 3000)} : Shape{7, 5 + draw(seed, 0, 40)};
    expect_unchanged_by(seed % 2 == 0 ? Pass::simplify_sums : Pass::multiply_logs,
                        sum_of_logs(seed / 2, seeded(seed, shape)), seeded(seed + 1, {2}, 0.1, 1));
  }
}

TEST(SumsOfLogs, ExtremeFactorsKeepTheirMeaning) {
  const Function both = [](Array x) { return stack({sum(log(x)), sum(log1p(x))}); };
  const detail::Executable sums(staged(both, {43}));
  const std::vector<double> extremes{0,     -1,    -2,      -0.999,   5e-324, 1e-300,
                                     1e-20, 1e300, 1.7e308, INFINITY, NAN};
  for (const double first : extremes) {
    for (const double others : extremes) {
      const Array at = where(arange(43) % 16 == 10, first, full({43}, others));
      EXPECT_TRUE(close(sums({&at, 1})[0], both(at), 1e-14, 0)) << first << " among " << others;
    }
  }
}

TEST(SumsOfLogs, AFactorNearZeroIsNotLostInALargeProduct) {
  const Function total = [](Array x) { return sum(log1p(x)); };
  const detail::Executable sums(staged(total, {3000}));
  for (const double last : {-1.0, -1 + 1e-12, -1 - 1e-12}) {
    const Array at = where(arange(3000) == 2900, last, 0.5);
    EXPECT_TRUE(close(sums({&at, 1})[0], total(at), 1e-12, 0)) << last;
  }
}

TEST(InlineExp, IsWithinTwoUnitsInTheLastPlace) {
  const Array edges = array(
      {NAN, INFINITY, -INFINITY, 0.0, -0.0, 709.78, 709.79, -745.1, -745.2, 1e300, -1e300, 1e-310});
  const Array at = concatenate({edges, seeded(1, {20000}, -750, 712), seeded(2, {20004}, -2, 2)});
  const Function f = [](Array x) { return exp(x); };
  EXPECT_TRUE(close(compiled(f, at), exp(at), 0x1p-51, 0x1p-1074));
  EXPECT_TRUE(
      close(compiled(f, at, Switches().without(Pass::inline_exp)), exp(at), 0x1p-50, 0x1p-1074));
}

TEST(InlineLog, IsWithinTwoUnitsInTheLastPlace) {
  const Array edges =
      array({NAN, INFINITY, -INFINITY, 0.0, -0.0, -1.0, -2.0, 1.0, 1e-310, 1e-307, 1e307, 1.7e308});
  const Array near_zero = exp(seeded(3, {10000}, -60, 0));
  const Array at =
      concatenate({edges, exp(seeded(1, {20000}, -745, 709)), seeded(2, {20004}, -1, 3), near_zero,
                   -near_zero, 1 + near_zero, 1 - near_zero, near_zero - 1});
  for (const Function& f :
       {Function([](Array x) { return log(x); }), Function([](Array x) { return log1p(x); })})
    EXPECT_TRUE(close(compiled(f, at), f(at), 0x1p-51, 0x1p-1074));
}

TEST(InlineRandom, GivesTheInterpretersDraws) {
  const auto key_at = [](const Array& x) { return rng::key(astype(x, DType::i64)); };
  const Function normal = [&](Array x) { return rng::normal(key_at(x), {100'003}); };
  const Function exact = [&](Array x) {
    return rng::uniform(key_at(x), {200}) + sum(rng::split(key_at(x), 200), -1);
  };
  for (const Switches switches : {Switches(), Switches().without(Pass::inline_random)}) {
    EXPECT_TRUE(close(compiled(normal, 1e15, switches), normal(1e15), 0x1p-49, 0));
    EXPECT_TRUE(close(compiled(exact, 1e15, switches), exact(1e15), 0, 0));
  }
}

Function grouped(int seed, int groups) {
  const int rows = 600 + draw(seed, 0, 100);
  const Array random = rng::randint(rng::key(seed), {rows}, 0, groups);
  const Array group = seed % 2 == 0 ? sort(random) : random;
  const Array other = rng::randint(rng::key(seed + 1), {rows}, 0, 40);
  const Array design = seeded(seed + 2, {rows, 3});
  const Array y = where(seeded(seed, {rows}) > 0.9, NAN, seeded(seed + 3, {rows}));
  return [=](Array p) {
    const Array x = p[group] + sin(p)[group] * y + p[0] * p[other] + matmul(design, p.slice(0, 3));
    return sum(where(isnan(y), 0.0, softplus(x)));
  };
}

TEST(TileSegments, LeavesFewLookups) {
  const auto lookups = [](Switches switches) {
    const Array group = arange(4000) % 10;
    const Array y = seeded(1, {4000});
    const auto f = [&](Array p) { return sum(softplus(p[group] * y)); };
    const detail::Closure closure = with_gradient(f, {10}, switches);
    std::int64_t total = 0;
    for (const detail::Equation& equation : closure.program->equations) {
      if (equation.op != Op::gather && equation.op != Op::scatter_add) continue;
      total += closure.program->types[equation.operands[1]].shape.elements();
    }
    return total;
  };
  EXPECT_EQ(lookups({}), 2 * 4000 / 16);
  EXPECT_EQ(lookups(Switches().without(Pass::tile_segments)), 2 * 4000);
}

TEST(TileSegments, ChangesNoResult) {
  for (int seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    expect_unchanged_by(Pass::tile_segments, grouped(seed, 1 + 7 * seed), seeded(seed, {40}));
  }
}

TEST(CutPhases, FunctionsStandAloneBetweenTheOtherWork) {
  const auto loops = loops_of(staged([](Array x) { return sum(x * sin(2 * exp(x + 1))); }, {100}));
  const auto parts =
      strip_mine(std::ranges::find(loops.body, Kind::parallel_loop, &Statement::kind)->body);
  ASSERT_EQ(parts.size(), 5);
  EXPECT_EQ(parts[1].statements.size(), 1);
  EXPECT_EQ(parts[3].statements.size(), 1);
  EXPECT_EQ(parts[4].received, parts[3].passed) << "x is loaded again, not passed on";
}

TEST(CutPhases, ChangesNoResult) {
  for (int seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    const Array y = seeded(seed, {64 + draw(seed, 0, 700)});
    const Function f = [&](Array p) {
      Array x = y * p[0];
      Array total = 0.0;
      for (int i = 0; i <= seed; ++i) {
        const std::vector<Array> next{tanh(x), where(x > 0, exp(-x), x),
                                      p[astype(2 * abs(sin(x)), DType::i64)] * x};
        total += max(x) + mean(x * y);
        x = next[draw(seed, 1 + i, 3)] + p[1] * cos(x);
      }
      return total + mean(x);
    };
    expect_unchanged_by(Pass::cut_phases, f, seeded(seed + 1, {3}));
  }
}

TEST(VectorWidths, AllGiveTheSameResults) {
  const Array y = seeded(1, {101});
  const Array at = seeded(2, {40});
  for (const Function& f :
       {mixture(y, 3), sum_of_logs(0, y), recurrence(1, y, false), grouped(1, 9)}) {
    const detail::Closure closure = with_gradient(f, at.shape());
    const detail::Leaves expected =
        run(*closure.program, detail::joined(detail::Leaves{at}, closure.captures));
    for (const int lanes : {2, 8}) {
      const detail::Machine machine{lanes,
                                    [](const std::string&, int) -> void* { return nullptr; }};
      const detail::Leaves found =
          detail::Executable(closure, {}, machine, Array::max_size)({&at, 1});
      EXPECT_TRUE(close(found[0], expected[0])) << lanes;
      EXPECT_TRUE(close(found[1], expected[1])) << lanes;
    }
  }
}

}  // namespace
}  // namespace tracery::testing::passes_test
