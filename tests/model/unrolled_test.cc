// scan means the unrolled loop: random models under random handler stacks, both ways.
#include <tracery/compiler/jit.h>
#include <tracery/core/control_flow.h>
#include <tracery/core/transforms.h>
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>

#include <algorithm>
#include <random>

#include "helpers/arrays.h"

namespace tracery::testing::unrolled_test {
namespace {

enum class Wrap {
  scope,
  mask,
  scale,
  condition,
  substitute,
  intervene,
  replay,
  block,
  reparam,
  lift,
  uncondition,
  plate,
  count
};

// A handler, and the statement of the body that it is about.
struct Layer {
  Wrap wrap;
  int target;
  int seed;
};

enum class Statement {
  latent,
  positive,
  observed,
  partly_observed,
  derived,
  weight,
  param,
  branch,
  inner_loop,
  count
};

// In the unrolled loop, step t has the site "x@t" where the scan has row t of "x".
class RandomModel {
 public:
  explicit RandomModel(unsigned seed) : random_(seed) {
    length_ = 1 + below(4);
    reverse_ = below(2) == 0;
    for (int i = 2 + below(4); i > 0; --i) body_.push_back(Statement(below(int(Statement::count))));
    for (auto* layers : {&outside_, &inside_}) {
      for (int i = below(layers == &outside_ ? 6 : 3); i > 0; --i) {
        const Layer layer{Wrap(below(int(Wrap::count))), below(std::ssize(body_)), below(1000)};
        const bool by_name = layer.wrap >= Wrap::condition && layer.wrap <= Wrap::lift;
        const bool plated = layer.wrap == Wrap::plate;
        if ((plated && has_plate_) || (by_name && layers == &inside_)) continue;
        has_plate_ = has_plate_ || plated;
        layers->push_back(layer);
      }
    }
    step_shape_ = has_plate_ ? Shape{2} : Shape{};
  }

  // Returns the last carry.
  Array run(const Array& theta, bool unrolled) const {
    return under(outside_, 0, prefix_of(inside_), unrolled, [&] {
      return loop(length_, unrolled, zeros(step_shape_), "",
                  [&](const Array& carry, const Array& t, const std::string& at) {
                    return under(inside_, 0, "", unrolled,
                                 [&] { return step(theta, carry, t, at, unrolled); });
                  });
    });
  }

 private:
  using Body = std::function<Array(const Array& carry, const Array& t, const std::string& at)>;

  int below(std::int64_t bound) { return static_cast<int>(random_() % bound); }

  Array loop(int length, bool unrolled, Array carry, const std::string& at,
             const Body& body) const {
    if (!unrolled) {
      const auto step = [&](Array state, Array t) { return std::pair{body(state, t, ""), none}; };
      return scan(step, carry, arange(length), {.reverse = reverse_}).first;
    }
    for (int i = 0; i < length; ++i) {
      const int t = reverse_ ? length - 1 - i : i;
      carry = body(carry, t, at + "@" + std::to_string(t));
    }
    return carry;
  }

  Array step(const Array& theta, Array x, const Array& t, const std::string& at,
             bool unrolled) const {
    for (int k = 0; k < std::ssize(body_); ++k) {
      const std::string base = "s" + std::to_string(k);
      const std::string name = base + at;
      const Array datum = seeded(k, Shape{length_} + step_shape_)[t];
      switch (body_[k]) {
        case Statement::latent:
          x = sample(name, Normal(theta * x, 1 + square(x)));
          break;
        case Statement::positive:
          x = log(sample(name, Gamma(2, exp(theta * x))));
          break;
        case Statement::observed:
          x += sample(name, Normal(x, exp(theta)), {.obs = datum});
          break;
        case Statement::partly_observed:
          x = sample(name, Normal(x, exp(theta)),
                     {.obs = where(datum > 0, datum, NAN), .obs_mask = datum > 0});
          break;
        case Statement::derived:
          x = deterministic(name, x * theta + datum);
          break;
        case Statement::weight:
          factor(name, -square(x - theta));
          break;
        case Statement::param:
          x *= param(base, 0.7);
          break;
        case Statement::branch:
          x = cond(
              sum(x) > 0.1,
              [&] {
                return sample(name, Normal(x, sqrt(sum(x)))) +
                       sample("only" + name, Normal(theta, 1));
              },
              [&] { return sample(name, Cauchy(theta, 2)); });
          break;
        default:
          x = loop(2, unrolled, x, at,
                   [&](const Array& carry, const Array&, const std::string& both) {
                     return sample(base + both, Normal(theta * carry, 1));
                   });
      }
      x = tanh(x);
    }
    return x;
  }

  static std::string prefix_of(std::span<const Layer> layers) {
    std::string prefix;
    for (const Layer& layer : layers) prefix += layer.wrap == Wrap::scope ? "in/" : "";
    return prefix;
  }

  // Values for a site: a series, sometimes short, or one entry for each of its steps.
  Values values_for(const std::string& name, const Layer& layer, bool unrolled) const {
    const Shape inner = body_[layer.target] == Statement::inner_loop ? Shape{2} : Shape{};
    const int rows = length_ - layer.seed % 3 / 2;
    const Array series = seeded(layer.seed, Shape{rows} + inner + step_shape_, 0.2, 1);
    if (!unrolled) return {{name, series}};
    Values each;
    for (int t = 0; t < rows; ++t) {
      const std::string step = name + "@" + std::to_string(t);
      if (inner.empty()) each.set(step, series[t]);
      for (int u = 0; u < 2 && !inner.empty(); ++u)
        each.set(step + "@" + std::to_string(u), series[t][u]);
    }
    return each;
  }

  std::shared_ptr<Handler> make(const Layer& layer, const std::string& prefix,
                                bool unrolled) const {
    const std::string name = prefix + "s" + std::to_string(layer.target);
    const Statement statement = body_[layer.target];
    const bool is_latent = statement == Statement::latent || statement == Statement::positive ||
                           statement == Statement::inner_loop;
    const Values values = is_latent ? values_for(name, layer, unrolled) : Values{};
    switch (layer.wrap) {
      case Wrap::scope:
        return std::make_shared<Scope>("in");
      case Wrap::mask:
        return std::make_shared<Mask>(seeded(layer.seed, step_shape_) > -0.5);
      case Wrap::scale:
        return std::make_shared<Scale>(seeded(layer.seed, step_shape_, 0.5, 2));
      case Wrap::condition:  // whether it is observed is one flag for all steps
        return std::make_shared<Condition>(layer.seed % 3 == 2 || reparameterised(layer) ? Values{}
                                                                                         : values);
      case Wrap::substitute:
        return std::make_shared<Substitute>(reparameterised(layer) ? Values{} : values);
      case Wrap::intervene:
        return std::make_shared<Do>(values);
      case Wrap::replay: {
        Trace source;
        for (const auto& [site, value] : reparameterised(layer) ? Values{} : values)
          source.add({.name = site, .value = value});
        return std::make_shared<Replay>(source);
      }
      case Wrap::block:  // only what needs no value from outside
        return std::make_shared<Block>([name](const Site& site) {
          return site.name.starts_with(name) && site.value.has_value() && !site.transit.supplied &&
                 site.kind != SiteKind::param;
        });
      case Wrap::reparam: {
        FrozenDict<Reparameterizer> config;
        for (int t = 0; t < length_ && statement == Statement::latent; ++t) {
          config.set(unrolled ? name + "@" + std::to_string(t) : name, LocScaleReparam{0.3});
        }
        return std::make_shared<Reparam>(config);
      }
      case Wrap::lift:
        return std::make_shared<Lift>(Normal(0, 1));
      case Wrap::uncondition:
        return std::make_shared<Uncondition>();
      default:
        return std::make_shared<Plate>("members", 2);
    }
  }

  bool reparameterised(const Layer& layer) const {
    return std::ranges::any_of(outside_, [&](const Layer& other) {
      return other.wrap == Wrap::reparam && other.target == layer.target;
    });
  }

  Array under(const std::vector<Layer>& layers, std::size_t first, const std::string& inner_prefix,
              bool unrolled, const std::function<Array()>& body) const {
    if (first == layers.size()) return body();
    const auto handler = make(
        layers[first], prefix_of(std::span(layers).subspan(first + 1)) + inner_prefix, unrolled);
    return under(layers, first + 1, inner_prefix, unrolled, body);
  }

  std::mt19937 random_;
  int length_;
  bool reverse_;
  bool has_plate_ = false;
  Shape step_shape_;
  std::vector<Statement> body_;
  std::vector<Layer> outside_, inside_;
};

// "x@1@0_observed" is entry [1][0] of "x_observed".
std::pair<std::string, std::vector<int>> stacked_name(std::string name) {
  std::vector<int> position;
  for (auto at = name.find('@'); at != std::string::npos; at = name.find('@')) {
    position.push_back(name[at + 1] - '0');
    name.erase(at, 2);
  }
  return {name, position};
}

Array entry_at(Array stacked, const std::vector<int>& position) {
  for (const int index : position) stacked = stacked[index];
  return stacked;
}

// Gives whatever the other handlers left without a value that of a trace of the scan.
class FillFrom final : public Handler {
 public:
  explicit FillFrom(const Trace& source) : source_(source) {}
  void process(Site& site) override {
    if (site.kind != SiteKind::sample ||
        (site.value.has_value() && !site.transit.covers.has_value()))
      return;
    const auto [name, position] = stacked_name(site.name);
    site.supply(entry_at(source_[name].value, position));
  }

 private:
  const Trace& source_;
};

class ScanAgainstUnrolled : public ::testing::TestWithParam<int> {};

TEST_P(ScanAgainstUnrolled, AgreesInSitesValuesDensityAndGradient) {
  constexpr int models_in_a_test = 100;
  for (int seed = models_in_a_test * GetParam(); seed < models_in_a_test * (GetParam() + 1);
       ++seed) {
    SCOPED_TRACE(seed);
    const RandomModel model(seed);
    Array drawn_carry;
    const Trace drawn = trace([&] {
      const Seed keys(seed);
      drawn_carry = model.run(0.6, false);
    });
    const auto rerun = [&](const Array& theta, bool unrolled) {
      Array carry;
      const FillFrom fill(drawn);
      const Trace sites = trace([&] { carry = model.run(theta, unrolled); });
      return std::pair{sites, carry};
    };
    const auto [steps, carry] = rerun(0.6, true);
    EXPECT_TRUE(close(drawn_carry, carry));
    EXPECT_TRUE(close(drawn.log_prob(), steps.log_prob()));

    std::vector<std::string> order;
    for (const Site& site : steps) {
      if (site.kind == SiteKind::plate) continue;
      const auto [name, position] = stacked_name(site.name);
      if (std::ranges::find(order, name) == order.end()) order.push_back(name);
      const Site& stacked = drawn[name];
      EXPECT_EQ(stacked.kind, site.kind) << name;
      EXPECT_EQ(stacked.observed, site.observed) << name;
      if (site.value.size() > 0) {
        EXPECT_TRUE(close(entry_at(stacked.value, position), site.value)) << site.name;
      }
      if (site.kind == SiteKind::sample) {
        EXPECT_TRUE(close(entry_at(stacked.log_prob(), position), site.log_prob())) << site.name;
      }
    }
    std::vector<std::string> stacked_order;
    for (const Site& site : drawn) {
      if (site.kind != SiteKind::plate) stacked_order.push_back(site.name);
    }
    EXPECT_EQ(stacked_order, order);

    const auto slope = [&](bool unrolled) {
      return grad([&, unrolled](Array theta) { return rerun(theta, unrolled).first.log_prob(); });
    };
    const Array expected = slope(true)(0.6);
    EXPECT_TRUE(std::isfinite(expected.item()));
    EXPECT_TRUE(close(slope(false)(0.6), expected, 1e-9, 1e-9));
    if (seed % 10 == 0) {
      EXPECT_TRUE(close(jit(slope(false))(0.6), expected, 1e-9, 1e-9));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, ScanAgainstUnrolled, ::testing::Range(0, 5));

}  // namespace
}  // namespace tracery::testing::unrolled_test
