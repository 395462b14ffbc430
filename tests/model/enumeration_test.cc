// Summing out discrete latents, against the sum over all of their values.
#include <tracery/core/control_flow.h>
#include <tracery/core/transforms.h>
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>
#include <tracery/infer/nuts.h>
#include <tracery/model/infer_discrete.h>
#include <tracery/model/log_density.h>

#include "core/program.h"
#include "helpers/errors.h"
#include "helpers/targets.h"
#include "model/model_program.h"
#include "model/staged_model.h"

namespace tracery::testing::enumeration_test {
namespace {

// A model's numbers and sizes. Its one continuous latent is the vector "w".
class Random {
 public:
  explicit Random(int seed) : seed_(1000 * seed) {}

  Array numbers(const Shape& shape) { return seeded(++seed_, shape); }
  std::int64_t size(int least, int most) {
    return floor(seeded(++seed_, {}, least, most + 1)).item<std::int64_t>();
  }
  // These depend on w.
  Array table(const Shape& shape) {
    return numbers(shape) + w_[0] * numbers(shape) + w_[1] * numbers(shape);
  }
  Array chances(const Shape& shape) { return softmax(table(shape)); }

 private:
  int seed_;
  Array w_ = sample("w", Normal().expand({2}));
};

Array hidden(const std::string& name, const Distribution& distribution) {
  return sample(name, distribution, {.enumerate = true});
}
void observe(const Array& mean, const Array& value, const std::string& name = "y") {
  sample(name, Normal(mean, 0.7), {.obs = value});
}

void mixture(Random r) {
  const auto states = r.size(1, 3);
  const Plate rows("row", r.size(1, 4));
  observe(r.table({states})[hidden("z", Categorical(r.chances({states})))],
          r.numbers(rows.indices().shape()));
}

void nested_plates(Random r) {
  const Array all = hidden("all", Bernoulli::logits(r.table({})));
  const Plate groups("group", 2, {.dim = -2});
  const Array kind = hidden("kind", Bernoulli::logits(r.table({2})[all]));
  const Plate rows("row", 2, {.dim = -1});
  const Array z = hidden("z", Categorical(r.chances({2, 2})[kind]));
  observe(r.table({2})[z] + all - kind, r.numbers({2, 2}));
}

void indexed_by_data(Random r) {
  const Array z =
      plate("item", 4, [&] { return hidden("z", Categorical::logits(r.table({4, 3}))); });
  observe(r.table({3})[z[array({2, 0, 2, 2, 1})]], r.numbers({5}));
  factor("totals", square(segment_sum(r.table({3}) * z[array({0, 1, 1})], array({1, 0, 0}), 2)));
}

void change_point(Random r) {
  const Array at = hidden("at", DiscreteUniform(2, 11));
  const Array levels = r.table({2});
  observe(where(arange(12) < at, levels[0], levels[1]), r.numbers({12}));
}

void uneven_counts(Random r) {
  const Array count = hidden("count", Binomial::logits(array({1, 3, 2}), r.table({3})));
  sample("seen", Poisson(count * exp(r.table({}))), {.obs = array({0, 2, 1})});
}

void separate_sites(Random r) {
  Array z = 0;
  const Array moves = r.chances({2, 2});
  const Array first = hidden("first", Bernoulli(0.3));
  for (int i = 0; i < 4; ++i) {
    z = hidden("z" + std::to_string(i), Categorical(moves[z]));
    observe(z - first * r.table({}), r.numbers({}), "y" + std::to_string(i));
  }
}

void partly_observed(Random r) {
  const Plate rows("row", 4);
  const Array x = sample("x", Bernoulli::logits(r.table({4})),
                         {.obs = array({1, 0, 0, 0}),
                          .obs_mask = array({true, false, true, false}),
                          .enumerate = true});
  observe(x * r.table({}), r.numbers({4}));
}

void matrix_rows(Random r) {
  const Array z = plate("row", 3, [&] { return hidden("z", Categorical(r.chances({2}))); });
  const Array root = tril(r.table({2, 2, 2}), -1) + eye(2);
  sample("y", MultivariateNormal::scale_tril(matmul(one_hot(z, 2), r.table({2, 2})), root[z]),
         {.obs = r.numbers({3, 2})});
}

void class_of_a_series(Random r) {
  const Array rate =
      r.table({2})[plate("series", 3, [&] { return hidden("z", Categorical(r.chances({2}))); })];
  const auto step = [&](const Array& level, const Array& y) {
    observe(level, y);
    return std::pair{tanh(level + rate), none};
  };
  scan(step, zeros({3}), r.numbers({4, 3}));
}

template <bool reverse>
void markov(Random r) {
  const auto states = r.size(2, 3);
  const Array moves = r.chances({states, states});
  const Array means = r.table({states});
  const auto step = [&](const Array& before, const Array& y) {
    const Array z = hidden("z", Categorical(moves[before]));
    observe(means[z], y);
    return std::pair{z, z};
  };
  const auto [last, path] = scan(step, 0, r.numbers({r.size(1, 5)}), {.reverse = reverse});
  factor("end", r.table({states})[last]);
  factor("visits", r.table({states})[path]);
}

void left_to_right(Random r) {
  const Array moves = triu(r.chances({3, 3}));
  const auto step = [&](const Array& chances, const Array& y) {
    const Array z = hidden("z", Categorical(chances / sum(chances)));
    observe(40 * z, y);
    return std::pair{moves[z], none};
  };
  scan(step, array({1.0, 0.0, 0.0}), array({80.0, 40.0, 80.0, 0.0, 0.0}) + r.numbers({5}));
}

void many_series(Random r) {
  const Array moves = r.chances({2, 2, 2});
  const Array means = r.table({2});
  const Plate series("series", 2);
  const Array kind = hidden("kind", Bernoulli(0.4));
  const auto step = [&](const Array& before, const Array& y) {
    const Array z = hidden("z", Categorical(reshape(moves, {4, 2})[2 * kind + before]));
    observe(means[z], y);
    return std::pair{z, none};
  };
  scan(step, hidden("first", Bernoulli::logits(r.table({2}))), r.numbers({2, 2}));
}

template <bool mapped>
void series_by_loop(Random r) {
  const Array moves = r.chances({2, 2});
  const auto series = [&](const Array& readings) {
    const auto step = [&](const Array& before, const Array& y) {
      const Array z = hidden("z", Categorical(moves[before]));
      observe(z - before, y);
      return std::pair{z, none};
    };
    scan(step, 1, readings);
    return none;
  };
  if (mapped) {
    vmap(series)(r.numbers({2, 3}));
  } else {
    scan([&](None, const Array& row) { return std::pair{none, series(row)}; }, none,
         r.numbers({2, 3}));
  }
}

void two_chains(Random r) {
  const Array logits = r.table({2, 2});
  const auto step = [&](const std::pair<Array, Array>& before, const Array& y) {
    const Array a = hidden("a", Bernoulli::logits(logits[0][before.first] + y));
    const Array b = hidden("b", Bernoulli::logits(logits[1][before.second] - before.first));
    observe(a + 2 * b, y);
    return std::pair{std::pair{a, b}, none};
  };
  scan(step, std::pair{0, 1}, r.numbers({3}));
}

void second_order(Random r) {
  const Array logits = r.table({4});
  const auto step = [&](const std::tuple<Array, Array, Array>& carry, const Array& y) {
    const auto& [older, old, smooth] = carry;
    const Array z = hidden("z", Bernoulli::logits(logits[2 * older + old]));
    observe(z * smooth, y);
    return std::pair{std::tuple{old, z, logits[0] * smooth + y}, none};
  };
  scan(step, std::tuple{1, 0, 0.5}, r.numbers({r.size(1, 6)}));
}

void mixture_in_a_step(Random r) {
  const Array logits = r.table({2});
  const auto step = [&](const Array& before, const Array& y) {
    const Array z = hidden("z", Bernoulli::logits(logits[before]));
    const Array outlier = hidden("outlier", Bernoulli::logits(logits[z] + before));
    observe(cond(outlier, [&] { return 3 * logits[0]; }, [&] { return z * 1.0; }), y);
    return std::pair{z, none};
  };
  scan(step, 0, r.numbers({3}));
}

struct Case {
  const char* name;
  void (*model)(Random);
  Values ranges;  // the lowest and highest value of each enumerated site
};

std::vector<Case> cases() {
  const Array two = array({0, 1});
  const Array three = array({0, 2});
  return {{"mixture", mixture, {{"z", three}}},
          {"nested_plates", nested_plates, {{"all", two}, {"kind", two}, {"z", two}}},
          {"indexed_by_data", indexed_by_data, {{"z", three}}},
          {"change_point", change_point, {{"at", array({2, 11})}}},
          {"uneven_counts", uneven_counts, {{"count", array({0, 3})}}},
          {"separate_sites",
           separate_sites,
           {{"first", two}, {"z0", two}, {"z1", two}, {"z2", two}, {"z3", two}}},
          {"partly_observed", partly_observed, {{"x_unobserved", two}}},
          {"matrix_rows", matrix_rows, {{"z", two}}},
          {"class_of_a_series", class_of_a_series, {{"z", two}}},
          {"markov", markov<false>, {{"z", three}}},
          {"markov_in_reverse", markov<true>, {{"z", three}}},
          {"left_to_right", left_to_right, {{"z", three}}},
          {"many_series", many_series, {{"kind", two}, {"first", two}, {"z", two}}},
          {"series_by_vmap", series_by_loop<true>, {{"z", two}}},
          {"series_by_scan", series_by_loop<false>, {{"z", two}}},
          {"two_chains", two_chains, {{"a", two}, {"b", two}}},
          {"second_order", second_order, {{"z", two}}},
          {"mixture_in_a_step", mixture_in_a_step, {{"z", two}, {"outlier", two}}}};
}

// Every assignment of the sites, a row for each.
Values all_states(const std::function<void()>& model, const Values& ranges) {
  const Trace drawn = trace([&] {
    const Seed seed(0);
    model();
  });
  std::vector<std::pair<std::int64_t, std::int64_t>> digits;  // lowest, count
  std::int64_t total = 1;
  for (const auto& [name, range] : ranges) {
    const Site& site = drawn[name];
    const auto lowest = range[0].item<std::int64_t>();
    const std::int64_t count = site.distribution.name() == "Categorical"
                                   ? site.distribution.parameters()[0].shape().back()
                                   : range[1].item<std::int64_t>() - lowest + 1;
    const Array counts = broadcast_to(where(site.mask, count, 1), site.value.shape());
    for (const std::int64_t own : counts.integers())
      total *= digits.emplace_back(lowest, own).second;
  }
  Values states;
  Array rest = arange(total);
  auto digit = digits.begin();
  for (const auto& [name, range] : ranges) {
    std::vector<Array> columns;
    for (; std::ssize(columns) < drawn[name].value.size(); ++digit) {
      columns.push_back(digit->first + rest % digit->second);
      rest = floor_divide(rest, digit->second);
    }
    states.set(name, reshape(stack(columns, 1), Shape{total} + drawn[name].value.shape()));
  }
  return states;
}

Array joint_densities(const std::function<void()>& model, const Values& states, const Array& w) {
  return vmap([&](Values given) {
    given.set("w", w);
    return log_density(model, given);
  })(states);
}

class Enumerated : public ::testing::TestWithParam<Case> {};

TEST_P(Enumerated, EqualsBruteForce) {
  for (int seed = 1; seed <= 3; ++seed) {
    SCOPED_TRACE(seed);
    const auto model = [&] { GetParam().model(Random(seed)); };
    const Values states = all_states(model, GetParam().ranges);
    const Array w = seeded(seed, {2});
    const auto [expected, slopes] = value_and_grad([&](const Array& at) {
      const Array joint = joint_densities(model, states, at);
      return logsumexp(where(isfinite(joint), joint, -INFINITY));
    })(w);
    const auto [density, gradient] = density_and_gradient(model, w);
    EXPECT_TRUE(close(density, expected));
    EXPECT_TRUE(close(gradient, slopes, 1e-9, 1e-9));
    EXPECT_TRUE(close(log_density(model, {{"w", w}}), expected));
  }
}

TEST_P(Enumerated, StatesAreTheMostProbableOrFollowTheirPosterior) {
  const auto model = [&] { GetParam().model(Random(4)); };
  const Values states = all_states(model, GetParam().ranges);
  const Array w = seeded(4, {2});
  const Array joint = joint_densities(model, states, w);
  const auto fit_of = [&](int draws) {
    return Fit({{"w", {2}}}, {broadcast_to(w, {1, draws, 2})}, {{}});
  };
  const auto densities_of = [&](const Fit& fit) {
    Values drawn;
    for (const auto& [name, range] : GetParam().ranges) drawn.set(name, fit[name][0]);
    return joint_densities(model, drawn, w);
  };
  EXPECT_TRUE(close(densities_of(infer_discrete(model, fit_of(1), {.most_probable = true}))[0],
                    max(joint)));

  // The joint density of a draw is a statistic of all states together.
  const int draws = 4000;
  const Array shares = softmax(joint);
  const Array expected = sum(guarded_multiply(shares, joint));
  const double error = sqrt(sum(guarded_multiply(shares, square(joint - expected))) / draws).item();
  EXPECT_TRUE(
      close(mean(densities_of(infer_discrete(model, fit_of(draws)))), expected, 1e-9, 4.5 * error));
}

INSTANTIATE_TEST_SUITE_P(Structures, Enumerated, ::testing::ValuesIn(cases()),
                         [](const auto& info) { return info.param.name; });
[[maybe_unused]] void PrintTo(const Case& each, std::ostream* out) {
  *out << each.name;
}  // NOLINT(readability-identifier-naming)

void branches() {
  cond(
      hidden("b", Bernoulli(0.25)),
      [] { sample("y", Normal(2 + sample("e", Normal()), 1), {.obs = 1.0}); },
      [] { sample("y", Normal(0, 2), {.obs = 1.0}); });
}

TEST(Enumeration, SumsOverBranchesWithDifferentSites) {
  const Fit fit = infer_discrete(branches, nuts(branches, {.draws = 10'000, .seed = 1}));
  EXPECT_NEAR(mean(fit["b"]).item(), 0.293791808978, 0.01);
  const double with_prior = -2.02476778622 + Normal().log_prob(0.5).item();
  EXPECT_TRUE(close(density_and_gradient(branches, array({0.5})).first,
                    logaddexp(with_prior, -4.47417142753), 1e-10));
}

TEST(Enumeration, LeavesTheSummedSitesOutOfAFitUntilAsked) {
  const auto model = [] {
    const Array mu = sample("mu", Normal());
    const Plate rows("row", 3);
    const Array z = hidden("z", Bernoulli(0.5));
    EXPECT_EQ(z.shape(), Shape{3});
    observe(deterministic("mean", mu + 9 * z), array({0.0, 9.0, 9.0}));
  };
  const Fit fit =
      nuts(model, {.chains = 2, .warmup = 100, .draws = 50, .init_values = {{"mu", 0.0}}});
  EXPECT_EQ(fit.variables().size(), 1);
  const Fit whole = infer_discrete(model, fit);
  EXPECT_TRUE(same(whole["z"], broadcast_to(array({0, 1, 1}), {2, 50, 3})));
  EXPECT_TRUE(close(whole["mean"], expand_dims(fit["mu"], -1) + 9 * whole["z"]));
  EXPECT_EQ(whole.variables()[1].dims[0].name, "row");
  EXPECT_THAT([&] { infer_discrete(model, 10); }, fails_with("draws of the latent 'mu'"));
}

TEST(Enumeration, DrawsModelsWithoutContinuousLatents) {
  const auto model = [] { observe(hidden("z", Bernoulli(0.5)), 1.0); };
  EXPECT_NEAR(mean(infer_discrete(model, 20'000)["z"]).item(), sigmoid(0.5 / 0.49).item(), 0.015);
}

TEST(Enumeration, MasksAddNothingAndScalesCountWholeSums) {
  const auto row = [](const Array& y) {
    observe(hidden("z", Bernoulli(0.3).expand(y.shape())), y);
  };
  const Array one = log_density([&] { row(0.2); }, {});
  EXPECT_TRUE(close(log_density(
                        [&] {
                          const Mask first(array({true, false}));
                          row(array({0.2, NAN}));
                        },
                        {}),
                    one));
  EXPECT_TRUE(close(log_density(
                        [&] {
                          const Scale weights(array({2.0, 3.0, 0.0}));
                          row(full({3}, 0.2));
                        },
                        {}),
                    5 * one));
}

TEST(Enumeration, HasSecondDerivatives) {
  const auto model = [] { markov<false>(Random(2)); };
  const Values states = all_states(model, {{"z", array({0, 2})}});
  EXPECT_TRUE(
      close(hessian([&](const Array& w) { return log_density(model, {{"w", w}}); })(seeded(1, {2})),
            hessian([&](const Array& w) { return logsumexp(joint_densities(model, states, w)); })(
                seeded(1, {2})),
            1e-9, 1e-9));
}

TEST(Enumeration, ProgramDoesNotGrowWithTheLength) {
  const auto equations = [](int length) {
    const detail::StagedModel staged([&] {
      const Array moves = sample("moves", Dirichlet(ones({3, 3})));
      const auto step = [&](const Array& before, const Array& y) {
        const Array z = hidden("z", Categorical(moves[before]));
        observe(z, y);
        return std::pair{z, none};
      };
      scan(step, 0, seeded(1, {length}));
    });
    return count_equations(*program_of(staged).density.program);
  };
  EXPECT_EQ(equations(50), equations(5000));
}

TEST(Enumeration, RefusesWhatItCannotSumAndNamesTheSites) {
  const auto compiling = [](void (*model)()) { return [model] { compile_model(model); }; };
  EXPECT_THAT(compiling([] { observe(sum(hidden("z", Bernoulli(0.5).expand({9}))), 1.0); }),
              fails_with("cannot sum out 'z'", "'y'", "several", "enumeration_test.cc"));
  EXPECT_THAT(compiling([] {
                observe(hidden("a", Bernoulli(0.5).expand({3, 1})) +
                            hidden("b", Bernoulli(0.5).expand({3})),
                        ones({3, 3}));
              }),
              fails_with("'a'", "'b'", "crosswise"));
  EXPECT_THAT(compiling([] {
                const auto step = [](const Array& level, const Array& y) {
                  observe(level, y);
                  return std::pair{level + hidden("jump", Bernoulli(0.1)), none};
                };
                scan(step, 0.0, zeros({10}));
              }),
              fails_with("'jump'", "'y'", "carry"));
  EXPECT_THAT(compiling([] { hidden("n", Poisson(2)); }),
              fails_with("site 'n'", "no end of values"));
  EXPECT_THAT(compiling([] { hidden("x", Normal()); }), fails_with("site 'x'", "continuous"));
  EXPECT_THAT(compiling([] { hidden("n", Multinomial(2, ones({2}) / 2)); }),
              fails_with("site 'n'", "single numbers"));
  EXPECT_THAT(compiling([] { sample("x", Uniform(0, 1 + hidden("z", Bernoulli(0.5)))); }),
              fails_with("site 'x'", "support"));
  EXPECT_THAT(compiling([] { sample("b", Bernoulli(0.5)); }),
              fails_with("site 'b'", "{.enumerate = true}"));
  EXPECT_THAT(
      compiling([] {
        observe(hidden("a", DiscreteUniform(0, 99'999)) * hidden("b", DiscreteUniform(0, 99'999)),
                1.0);
      }),
      fails_with("'a'", "'b'", "past the limit"));
}

}  // namespace
}  // namespace tracery::testing::enumeration_test
