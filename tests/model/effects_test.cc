// Which latents are found to be effects, and that their new coordinates are a true change of
// variables, whatever the factors.
#include <gmock/gmock.h>
#include <tracery/tracery.h>

#include <random>

#include "model/effects.h"

namespace tracery::testing::effects_test {
namespace {

using detail::Centring;
using detail::EffectLayout;
using detail::Effects;

struct Case {
  std::string name;
  // Each effect's name, then "/" if it is centred or else "*", then "~" if it is a series of
  // numbers, then "+" for each column that may have an intercept.
  std::string found;
  std::function<void()> model;
};

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest's name
void PrintTo(const Case& one, std::ostream* out) { *out << one.name; }

Array positive(const char* name = "s") { return sample(name, HalfNormal(1)); }
Array real(const char* name = "mu") { return sample(name, Normal(0, 2)); }
Array standard(const Shape& shape, const char* name = "z") {
  return sample(name, Normal(0, 1).expand(shape));
}
void observe(const Array& x, const char* name = "y") {
  sample(name, Poisson::log_rate(x), {.obs = ones(x.shape())});
}
Array lower_factor(std::int64_t size) {
  const Array scales = sample("scales", HalfNormal(1).expand({size}));
  return expand_dims(scales, 1) * sample("correlation", LKJCholesky(size, 2.0));
}
Array groups() { return array({0, 2, 1, 1, 2, 0, 0}); }

void series(const std::function<Array(const Array&)>& next, const Array& first,
            bool reverse = false) {
  const auto step = [&](const Array& before, const Array&) {
    const Array now = next(before);
    observe(now);
    return std::pair{now, none};
  };
  scan(step, first, arange(5), {.reverse = reverse});
}

std::vector<Case> plain_cases() {
  return {
      {"FixedScale", "", [] { observe(sample("x", Normal(real(), 2).expand({3}))); }},
      {"Regression", "", [] { observe(real() + real("slope") * linspace(0, 1, 4)); }},
      {"Families", "a/ b/ c/ d/ e/ f/ g/",
       [] {
         const Array mu = real();
         const Array s = positive();
         const Plate plate("plate", 2);
         sample("a", Normal(mu, s));
         sample("b", StudentT(4, mu, s));
         sample("c", Cauchy(mu, s));
         sample("d", Laplace(mu, s));
         sample("e", Logistic(mu, s));
         sample("f", Gumbel(mu, s));
         sample("g", LogNormal(mu, s));
       }},
      {"ScaleDrawnLater", "z*",
       [] {
         const Array z = standard({3});
         observe(z * exp(standard({3}, "local")) / sqrt(positive()) - 1.0);
       }},
      {"Nested", "a/ z* c/",
       [] {
         const Array s = positive();
         const Array a = sample("a", Normal(real(), s).expand({3}));
         const Array b = a[groups()] - s * standard({7});
         observe(sample("c", Normal(b, exp(a[groups()]))));
       }},
      {"TwoInOneSum", "a* b*",
       [] {
         const Array s = positive();
         const Array a = standard({3}, "a");
         observe(s * a + square(s) * standard({3}, "b"));
       }},
      {"Crossed", "a/+ z*+",
       [] {
         const Array s = positive();
         const Array a = sample("a", Normal(0, s).expand({3}));
         observe(real() + a[groups()] + s * standard({4})[arange(7) % 4]);
       }},
      {"NestedSum", "a/ b/ z*",
       [] {
         const Array mu = real();
         const Array s = positive();
         const Array a = sample("a", Normal(0, s).expand({2}));
         const Array b = sample("b", Normal(0, s).expand({3}));
         observe(mu + a[groups() % 2] + b[groups()] + s * standard({7})[arange(7)]);
       }},
      {"Transposed", "z*",
       [] {
         const Array scales = sample("s", HalfNormal(1).expand({2}));
         const Array locs = standard({3, 1}, "locs");
         observe(reshape(locs + transpose(standard({2, 3})) * scales, {6}));
       }},
      {"Masked", "x/",
       [] {
         const Array scale = positive() * array({1.0, NAN, 2.0});
         const Mask mask(array({true, false, true}));
         sample("x", Normal(0, scale));
       }},
      {"InCond", "x/",
       [] {
         const Array s = positive();
         const auto taken = [&] { return sample("x", Normal(0, s).expand({2})); };
         observe(cond(s > 1.0, taken, [] { return zeros({2}); }));
       }},
      {"CppLoop", "z0* z1* z2*",
       [] {
         const Array s = positive();
         Array level = 0.0;
         for (const std::string step : {"0", "1", "2"}) {
           level = level + s * sample("z" + step, Normal(0, 1));
           observe(level, ("y" + step).c_str());
         }
       }},
  };
}

std::vector<Case> vector_cases() {
  return {
      {"MultivariateNormal", "x/",
       [] {
         const Array loc = standard({3}, "loc");
         observe(sample("x", MultivariateNormal::scale_tril(loc, lower_factor(3)).expand({4})));
       }},
      {"MultivariateWithIntercepts", "x/++",
       [] {
         const Array x =
             sample("x", MultivariateStudentT(5, zeros({2}), lower_factor(2)).expand({3}));
         observe(x[groups()] + standard({2}, "beta"));
       }},
      {"ColumnsTimesAFactor", "z*++",
       [] {
         const Array lower = lower_factor(2);
         observe(transpose(matmul(lower, standard({2, 3})))[groups()] + standard({2}, "beta"));
       }},
      {"RowsTimesAFactor", "z*",
       [] {
         const Array s = positive();
         const Array loc = standard({2}, "loc");
         const Array lower = lower_factor(2);
         observe(loc + s * matmul(standard({3, 2}), transpose(lower)));
       }},
      {"GaussianProcess", "z*",
       [] {
         const Array gaps = expand_dims(arange(8), 1) - arange(8);
         const Array lower = cholesky(exp(-square(gaps / positive())) + 0.01 * eye(8));
         observe(matmul(lower, standard({8})));
       }},
  };
}

std::vector<Case> series_cases() {
  return {
      {"CentredSeries", "x/~",
       [] {
         const Array s = positive();
         series([&](const Array& x) { return sample("x", Normal(sin(x), s * exp(0.1 * x))); },
                real());
       }},
      {"FixedScaleInReverse", "x/~",
       [] { series([](const Array& x) { return sample("x", Normal(x, 0.5)); }, 0.0, true); }},
      {"LogNormalSeries", "x/~",
       [] {
         const Array s = positive();
         series([&](const Array& x) { return sample("x", LogNormal(0.5 * log(x), s)); }, 1.0);
       }},
      {"Panel", "z*~",
       [] {
         const Array s = positive();
         series([&](const Array& x) { return 0.8 * x + s * standard({2}); }, zeros({2}));
       }},
      {"TwoSitesInAStep", "a/~ z*~",
       [] {
         const Array s = positive();
         const auto next = [&](const Array& x) {
           const Array a = sample("a", Normal(0.5 * x, s));
           return a + x + s * standard({});
         };
         series(next, 0.0);
       }},
      {"VectorSeries", "x/",
       [] {
         const Array lower = lower_factor(2);
         series(
             [&](const Array& x) { return sample("x", MultivariateNormal::scale_tril(x, lower)); },
             zeros({2}));
       }},
      {"ScaledBeforeTheScan", "z*~",
       [] {
         const Array s = positive();
         const auto step = [](const Array& x, const Array& move) {
           const Array next = 0.9 * x + move;
           return std::pair{next, next};
         };
         observe(scan(step, Array(0.0), s * standard({5})).second);
       }},
      {"RunningSum", "z*~",
       [] {
         const Array mu = real();
         const Array s = positive();
         observe(mu + s * cumsum(standard({5})));
       }},
      {"RandomWalkFamily", "x/~", [] { observe(sample("x", GaussianRandomWalk(positive(), 5))); }},
  };
}

std::string described(const Effects* effects) {
  std::string found;
  for (std::size_t k = 0; effects != nullptr && k < effects->layout().latents.size(); ++k) {
    const EffectLayout::Latent& latent = effects->layout().latents[k];
    found += (k > 0 ? " " : "") + latent.name + (latent.is_centred ? "/" : "*");
    found.append(latent.pools ? 1 : 0, '~');
    found.append(std::ranges::count(effects->layout().columns, k, &EffectLayout::Column::latent),
                 '+');
  }
  return found;
}

std::vector<double> uniforms(int seed, std::size_t count, double low, double high) {
  return (low + (high - low) * rng::uniform(rng::key(seed), {count})).to_vector();
}

Centring random_centring(const EffectLayout& layout) {
  Centring centring;
  centring.numbers = uniforms(1, Centring::per_element * layout.elements, 0.5, 1.5);
  for (const EffectLayout::Column& column : layout.columns) {
    for (const std::size_t i : column.elements)
      centring.coupling(i) *= 0.4 / std::sqrt(column.elements.size());
    centring.intercepts.push_back(
        {centring.intercepts.size(), layout.free_latents[0].first_coordinate, 0.7});
  }
  return centring;
}

const Effects* effects_of(const Target& target) {
  return dynamic_cast<const detail::HasEffects&>(target).effects();
}

void expect_one_to_one(const Target& target) {
  const Effects* effects = effects_of(target);
  if (effects == nullptr) return;
  const std::unique_ptr<detail::EffectCalls> calls = effects->calls();
  const Centring centring = random_centring(effects->layout());
  const std::size_t size = target.dimension();
  const auto near = [](const std::vector<double>& expected, double tolerance) {
    return ::testing::Pointwise(::testing::DoubleNear(tolerance), expected);
  };

  const std::vector<double> at = uniforms(2, size, -0.8, 0.8);
  const std::vector<double> cotangent = uniforms(3, size, -1, 1);
  std::vector<double> position(size);
  std::vector<double> gradient(size);
  std::vector<double> back(size);
  const double log_det = calls->to_position(centring, at, position);
  calls->pull_back(centring, cotangent, gradient);
  calls->standardise(centring, position, back);
  EXPECT_THAT(back, near(at, 1e-10));
  const auto [staged_position, staged_log_det] = effects->to_position(centring, array(at));
  EXPECT_THAT(staged_position.to_vector(), near(position, 1e-10));
  EXPECT_NEAR(staged_log_det.item(), log_det, 1e-10);

  constexpr double step = 1e-5;
  std::vector<Array> jacobian;
  std::vector<double> slopes;
  for (std::size_t k = 0; k < size; ++k) {
    std::vector<double> moved = at;
    moved[k] = at[k] + step;
    const double above = calls->to_position(centring, moved, position);
    moved[k] = at[k] - step;
    const double below = calls->to_position(centring, moved, back);
    jacobian.push_back((array(position) - array(back)) / (2 * step));
    slopes.push_back(dot(jacobian.back(), array(cotangent)).item() + (above - below) / (2 * step));
  }
  EXPECT_NEAR(slogdet(stack(jacobian)).logabsdet.item(), log_det, 1e-6);
  EXPECT_THAT(gradient, near(slopes, 1e-6));
}

// Latents of several shapes, each with a random prior and a random run of ops that may use those
// before it, or after it.
class RandomModel {
 public:
  explicit RandomModel(int seed) : random_(seed) {}

  void operator()() {
    pool_ = {positive(), 0.3 * standard({3}, "row"), 0.3 * standard({2, 1}, "column")};
    std::vector<Array> latents;
    for (const std::string name : {"a", "b", "c"}) {
      const Shape shape =
          std::array{Shape{}, Shape{1}, Shape{3}, Shape{2, 3}, Shape{3, 3}}[pick(5)];
      const Array loc = pick(2) == 0 ? side(shape) : Array(0.0);
      const Array scale = pick(3) == 0 ? exp(0.3 * side(shape)) : Array(1.0);
      latents.push_back(sample(name, Normal(loc, scale).expand(shape)));
      if (pick(2) == 0) pool_.push_back(latents.back());
    }
    for (std::size_t k = 0; k < latents.size(); ++k) {
      Array x = latents[k];
      for (std::size_t count = 1 + pick(5); count > 0; --count) x = changed(x);
      observe(x, std::to_string(k).c_str());
      pool_.push_back(sin(x));
    }
  }

 private:
  std::size_t pick(std::size_t count) { return random_() % count; }

  Array side(const Shape& shape) {
    const Array& any = pool_[pick(pool_.size())];
    return broadcasts_to(any.shape(), shape) ? any : mean(any);
  }

  Array changed(const Array& x) {
    const Array other = side(x.shape());
    const std::size_t kind = pick(x.rank() == 0 ? 5 : 12);
    const std::int64_t last = x.rank() == 0 ? 1 : x.shape().back();
    const auto matrix = [&](std::int64_t size) {
      return eye(size) + 0.2 * sin(side({size, size}));
    };
    const auto step = [&](const Array& before, const Array& row) {
      const Array next = 0.5 * tanh(before) + (1.5 + sin(mean(other))) * row;
      return std::pair{next, next};
    };
    switch (kind) {
      case 0:
        return other - x;
      case 1:
        return x + other;
      case 2:
        return x * (1.5 + sin(other));
      case 3:
        return x / exp(0.3 * other);
      case 4:
        return expand_dims(x, 0);
      case 5:
        return transpose(x);
      case 6:
        return reshape(x, {-1});
      case 7:
        return matmul(x, matrix(last));
      case 8:
        return x.rank() > 2 ? x : matmul(matrix(x.shape()[0]), x);
      case 9:
        return cumsum(x);
      case 10:
        return x[arange(4) % x.shape()[0]];
      default:
        return scan(step, zeros(x.shape().drop_first(1)), x).second;
    }
  }

  std::minstd_rand random_;
  std::vector<Array> pool_;
};

TEST(Effects, OfRandomModelsAreChangedOneToOne) {
  int with_effects = 0;
  for (int seed = 1; seed <= 30; ++seed) {
    SCOPED_TRACE(seed);
    const std::unique_ptr<Target> target = compile_model([&] { RandomModel(seed * 7919)(); });
    expect_one_to_one(*target);
    with_effects += effects_of(*target) != nullptr ? 1 : 0;
  }
  EXPECT_GT(with_effects, 20);
}

class EffectsOf : public ::testing::TestWithParam<Case> {};

TEST_P(EffectsOf, AreFoundAndChangedOneToOne) {
  const std::unique_ptr<Target> target = compile_model(GetParam().model);
  EXPECT_EQ(described(effects_of(*target)), GetParam().found);
  expect_one_to_one(*target);
}

INSTANTIATE_TEST_SUITE_P(Numbers, EffectsOf, ::testing::ValuesIn(plain_cases()),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Vectors, EffectsOf, ::testing::ValuesIn(vector_cases()),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Series, EffectsOf, ::testing::ValuesIn(series_cases()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace tracery::testing::effects_test
