// Loops written in C++, and staged loops that fill arrays: the same results, from short programs.
#include <tracery/core/control_flow.h>

#include <random>
#include <vector>

#include "compiler/programs.h"
#include "compiler/random_programs.h"

namespace tracery::testing::reroll_test {
namespace {

using detail::Pass;

constexpr std::int64_t parameters = 40;

std::size_t size_of(const Function& f) {
  return count_equations(*prepare_for_gradient(staged(f, {parameters}), {}).program);
}

using Loop = std::function<Array(const Array& p, int turns)>;

// Ten times the turns make a program that is hardly longer.
void expect_rerolled(const Loop& loop, int turns = 70) {
  const Function short_one = [&](const Array& p) { return loop(p, turns); };
  expect_unchanged_by(Pass::reroll_loops, short_one, seeded(3, {parameters}), 1e-9);
  EXPECT_LT(size_of([&](const Array& p) { return loop(p, 10 * turns); }), 2 * size_of(short_one));
  EXPECT_LT(size_of(short_one), 400);
}

Array groups(int count, int kinds) { return rng::randint(rng::key(count), {count}, 0, kinds); }

TEST(RerollLoops, ARunningTotalWithLookupsAndBranches) {
  expect_rerolled(
      [](const Array& p, int turns) {
        const Array x = seeded(1, {turns});
        const Array group = groups(turns, 30);
        Array total = p[0];
        for (int i = 0; i < turns; ++i) {
          const Array mean = p[group[i]] + p[group[i].item<int>() + 1] * x[i].item();
          total = x[i].item() > 0 ? total + sin(mean) : total - square(exp(mean) - x[i]);
        }
        return total;
      },
      200);
}

TEST(RerollLoops, NestedSumsOfEqualAndRaggedLengths) {
  for (const int spread : {1, 30}) {
    expect_rerolled([&](const Array& p, int turns) {
      const Array x = seeded(1, {turns, 40});
      std::vector<Array> means;
      for (int i = 0; i < turns; ++i) {
        Array mean = 0.0;
        for (int j = 0; j < 40 - i % spread; ++j) mean += x[i][j] * p[j];
        means.push_back(mean);
      }
      return sum(sin(stack(means)) * arange(turns));
    });
  }
}

TEST(RerollLoops, EntriesThatAreSetAndAddedTo) {
  expect_rerolled(
      [](const Array& p, int turns) {
        const Array x = seeded(1, {turns});
        const Array group = groups(turns, 4);
        Array table = full({turns, 2}, NAN);
        Array totals = zeros({4});
        for (int i = 0; i < turns; ++i) {
          table = table.at(i, 0).set(p[0] * x[i]);
          table = table.at(i, 1).set(i == 0 ? p[1] : sin(table[i - 1][1] + table[i][0]));
          totals = totals.at(group[i]).add(cos(p[2] * x[i]));
        }
        return sum(square(table)) + sum(sin(totals));
      },
      120);
}

TEST(RerollLoops, AnArrayThatIsAppendedToCanBeReadAndSetAnywhere) {
  const Function f = [](const Array& p) {
    Array all = p.slice(0, 2);
    for (int i = 0; i < 20'000; ++i) all = concatenate({all, expand_dims(p[i % 3] * i, 0)});
    all = all.at(3).set(all[0] * all[9]);
    return sum(sin(all.slice(0, 100))) + all[-1];
  };
  const detail::Executable code(with_gradient(f, {parameters}));
  const Array at = seeded(3, {parameters});
  Array expected = sin(at[0]) + sin(at[1]) + sin(at[0] * at[1] * 7) + at[19'999 % 3] * 19'999;
  for (int i = 2; i < 98; ++i) expected += sin(at[i % 3] * i);
  EXPECT_TRUE(close(code({&at, 1})[0], expected, 1e-12));
}

TEST(RerollLoops, ARecurrenceOfWhichOnlyTheEndIsUsed) {
  expect_rerolled(
      [](const Array& p, int turns) {
        Array state = p.slice(0, 2);
        for (int i = 0; i < turns; ++i) state = sin(flip(state) * p[2] + 0.01 * i);
        return sum(state);
      },
      100);
}

TEST(RerollLoops, RecurrencesWithLagsGapsAndSubjects) {
  expect_rerolled([](const Array& p, int turns) {
    Array total = 0.0;
    for (int subject = 0; subject < 5; ++subject) {
      const Array y = seeded(subject, {turns + subject});
      Array level = p[subject];
      Array before = 0.0;
      for (int t = 0; t < y.size(); ++t) {
        const Array guess = p[5] * level + 0.2 * p[6] * before;
        before = level;
        if (y[t].item() > 0.6) {  // missing
          level = guess;
          continue;
        }
        total += square(y[t] - guess);
        level = guess + tanh(p[7]) * (y[t] - guess);
      }
    }
    return total;
  });
}

TEST(RerollLoops, TheStatesOfAForwardPassAreLanesOfOneStep) {
  const Loop forward = [](const Array& p, int turns) {
    const Array y = seeded(1, {turns});
    std::vector<Array> beliefs(3, 0.0);
    for (int t = 0; t < turns; ++t) {
      std::vector<Array> next;
      for (int j = 0; j < 3; ++j) {
        const Array paths =
            stack({beliefs[0] + p[3 * j], beliefs[1] + p[3 * j + 1], beliefs[2] + p[3 * j + 2]});
        next.push_back(logsumexp(paths) - square(y[t] - p[10 + j]));
      }
      beliefs = next;
    }
    return logsumexp(stack(beliefs));
  };
  expect_rerolled(forward, 30);
  const auto program =
      reroll_loops(staged([&](const Array& p) { return forward(p, 100); }, {parameters})).program;
  const auto scan = std::ranges::find(program->equations, detail::Op::scan, &detail::Equation::op);
  ASSERT_NE(scan, program->equations.end());
  EXPECT_LE(scan->attributes.as<detail::attr::Scan>().length, 100);
}

// Each turn applies one of a few random statements to a pool of recent values.
TEST(RerollLoops, AScanForEachSubjectBecomesOne) {
  expect_rerolled([](const Array& p, int turns) {
    const Array y = seeded(1, {turns, 9});
    Array total = 0.0;
    for (int i = 0; i < turns; ++i) {
      const auto step = [&](const Array& h, const Array& x) {
        // Every third subject has another body, which must stay apart.
        return std::pair{sin(p[0] * h + (i % 3 == 0 ? 0.5 : 0.25) * x), h * p[1]};
      };
      const auto [last, all] = scan(step, p[i % parameters], y[i], {.reverse = true});
      total += last * sum(square(all - y[i]));
    }
    return total;
  });
}

TEST(RerollLoops, ScansThatFollowEachOtherKeepTheirOrder) {
  const Function f = [](const Array& p) {
    const auto step = [&](const Array& h, const Array& x) {
      return std::pair{sin(p[0] * h + x), h};
    };
    Array h = p[1];
    Array total = 0.0;
    for (int i = 0; i < 20; ++i) {
      const auto [last, all] = scan(step, h * p[2], seeded(i, {3}));
      h = last;
      total += sum(all);
    }
    return total;
  };
  expect_unchanged_by(Pass::reroll_loops, f, seeded(3, {parameters}));
}

TEST(RerollLoops, ChangesNoResultOfRandomLoops) {
  for (int seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    const Function f = [&](const Array& p) {
      std::mt19937 random(seed);
      const int turns = 20 + seed * 3;
      const Array x = seeded(seed, {turns, 3});
      Pool recent{p[0], p[1], p[2]};
      Pool kept;
      Array total = 0.0;
      for (int i = 0; i < turns; ++i) {
        const unsigned statement = random() % (1 + seed % 3);
        const Array earlier =
            seed % 4 == 0 ? p[i % parameters]
                          : recent[recent.size() - 1 - (seed % 4 == 3 ? random() : statement) % 3];
        const Array data = seed % 5 == 0   ? x[i]
                           : seed % 5 == 1 ? Array(std::round(x[i][0].item()))
                                           : x[i][1];
        recent.push_back(mean(ProgramMaker(seed + statement).blend(earlier + data, p[statement])));
        if (random() % 8 != 0 || seed % 2 == 0)
          total = statement == 1 ? total - recent.back() : total + recent.back();
        if (seed % 3 == 0) kept.push_back(recent.back());
      }
      return kept.empty() ? total : total + sum(sin(cumsum(stack(kept))));
    };
    expect_unchanged_by(Pass::reroll_loops, f, seeded(seed, {parameters}), 1e-9);
  }
}

// The most elements that a step of any loop works on.
std::int64_t widest_step(const Function& f) {
  const detail::Closure closure = prepare_for_loops(with_gradient(f, {parameters}), {});
  std::int64_t widest = 0;
  for (const detail::Equation& equation : closure.program->equations) {
    for (const auto& body : equation.attributes.programs())
      widest = std::max(widest, widest_value(*body));
  }
  return widest;
}

void expect_forwarded(const Function& f, std::int64_t widest) {
  expect_unchanged_by(Pass::forward_stores, f, seeded(3, {parameters}), 1e-10);
  EXPECT_LE(widest_step(f), widest);
}

TEST(ForwardStores, IndependentStepsNeedNoLoop) {
  const Array group = groups(100, 20);
  const Array x = seeded(1, {100});
  expect_forwarded(
      [&](const Array& p) {
        const auto step = [&](const Array& i, const std::pair<Array, Array>& state) {
          const Array filled = state.first.at(99 - i).set(p[group[i]] * x[i]);
          return std::pair{filled, state.second.at(group[i]).add(sin(filled[99 - i]))};
        };
        const auto [filled, totals] =
            fori_loop(0, 100, step, std::pair{full({100}, NAN), p.slice(0, 20)});
        return sum(filled * x) + sum(square(totals));
      },
      0);
}

TEST(ForwardStores, ReadsOfEarlierEntriesBecomeShortCarries) {
  const Array y = seeded(1, {100});
  expect_forwarded(
      [&](const Array& p) {
        const auto step = [&](const Array& t, const Array& h) {
          return scatter(h, t, sin(p[0] * h[t - 1] + p[1] * h[t - 3] + h[t] * h[0]) + y[t]);
        };
        return sum(y * fori_loop(3, 90, step, tile(p.slice(0, 20), {5})));
      },
      4);
  expect_forwarded(
      [&](const Array& p) {
        const auto step = [&](const Array& t, const Array& h) {
          const Array row = tanh(h[t - 1] * p.slice(0, 3) + y[t]);
          return h.at(t).set(row).at(t, 1).add(h[t - 1][2]);
        };
        return sum(sin(fori_loop(1, 100, step, ones({100, 3}))));
      },
      6);
}

using Cell = std::function<Array(const Array& p, const Array& i, const Array& j, const Array& x)>;

Function grid(const Cell& cell) {
  return [=](const Array& p) {
    const auto row = [&](const Array& i, const Array& before) {
      const auto step = [&](const Array& j, const Array& x) { return cell(p, i, j, x); };
      return fori_loop(1, 24, step, before.at(i, 0).set(p[i]));
    };
    return sum(sin(fori_loop(1, 30, row, seeded(1, {30, 30}) * p[0])) * seeded(2, {30, 30}));
  };
}

TEST(ForwardStores, NestedLoopsTakeOnlyTheirEntries) {
  using A = const Array&;
  expect_forwarded(grid([](A p, A i, A j, A x) { return x.at(i, j).set(p[i] * p[j]); }), 0);
  for (const Cell& cell : std::vector<Cell>{
           [](A p, A i, A j, A x) { return x.at(i, j).set(tanh(p[1] * x[i][j - 1] + p[j])); },
           [](A p, A i, A j, A x) {
             return x.at(i, j).add(tanh(x[i - 1][j] * x[i][j - 1]) * p[2]);
           }}) {
    expect_forwarded(grid(cell), 100);
  }
}

TEST(ForwardStores, NestedLoopsWhoseEntriesMeetKeepTheirOrder) {
  using A = const Array&;
  for (const Cell& cell : std::vector<Cell>{
           [](A p, A i, A j, A x) { return x.at(i, j).set(sin(x[j][i] + p[j])); },
           [](A p, A i, A j, A x) { return x.at(j, i).set(sin(x[j][i - 1] + p[i])); },
           [](A p, A i, A j, A x) { return x.at(i, (i * j) % 30).add(sin(x[i][j]) * p[3]); }}) {
    expect_unchanged_by(Pass::forward_stores, grid(cell), seeded(3, {parameters}), 1e-10);
  }
}

TEST(ForwardStores, ReadsFromAnywhereKeepTheArrayInPlace) {
  constexpr std::int64_t size = 500;
  const Array parent = astype(arange(size) * seeded(1, {size}, 0, 1), DType::i64);
  for (const bool is_latent : {false, true}) {
    const Function f = [&](const Array& p) {
      const auto step = [&](const Array& t, const Array& h) {
        const Array from = is_latent ? astype(t * sigmoid(h[t - 1][0]), DType::i64) : parent[t];
        const Array next = h.at(t).set(sin(h[from] * p.slice(0, 2) + p[2]));
        return next.at(from, 1).set(0.5 * next[from][1] + 0.1 * next[t][0]);
      };
      return sum(square(fori_loop(1, size, step, ones({size, 2}))));
    };
    expect_unchanged_by(Pass::forward_stores, f, seeded(3, {parameters}), 1e-9);
    const detail::LoopProgram loops = loops_of(with_gradient(f, {parameters}));
    EXPECT_LT(loops.scratch_words, 40 * size);
    const auto goes_over_the_array = [](const detail::Statement& loop) {
      return loop.kind == detail::Statement::Kind::loop &&
             count(loop.body, [](const detail::Statement& inner) {
               return !inner.body.empty() && inner.number >= size;
             }) > 0;
    };
    EXPECT_EQ(count(loops.body, goes_over_the_array), 0);
  }
}

TEST(ForwardStores, ChangesNoResultForRandomAddresses) {
  for (int seed = 0; seed < 16; ++seed) {
    SCOPED_TRACE(seed);
    const Function f = [&](const Array& p) {
      const auto near = [&](int which) {
        return clip(floor_divide(arange(50), 2) -
                        rng::randint(rng::key(seed * 4 + which), {50}, 0, 1 + seed % 4),
                    0, parameters - 1);
      };
      const auto step = [&](const Array& h, const Array& at) {
        const Array set = h.at(at[0]).set(sin(h[at[1]] + p[0]));
        const Array next = seed % 3 == 0 ? set.at(at[2]).add(cos(set[at[1]] * h[at[0]])) : set;
        return std::pair{next, next[at[2]]};
      };
      const auto [last, seen] =
          scan(step, p, stack({near(0), near(1), near(2)}, 1), {.reverse = seed % 2 == 0});
      return sum(last * arange(parameters)) + sum(seen * arange(50));
    };
    expect_unchanged_by(Pass::forward_stores, f, seeded(seed, {parameters}), 1e-9);
  }
}

}  // namespace
}  // namespace tracery::testing::reroll_test
