// Choices among categories, and counts of such choices.
#include <tracery/core/control_flow.h>
#include <tracery/distributions/discrete.h>

#include "core/internal_ops.h"
#include "draws.h"
#include "families/counting.h"
#include "families/large_shapes.h"

namespace tracery {
namespace {

using constraints::independent;
using constraints::nonnegative_integer;
using detail::CountFamily;
using detail::known_small;
using detail::large_shape;
using detail::negative_binomial_log_prob;
using detail::OnLogScale;
using detail::poisson_log_prob;
using detail::unbounded;

// The entry of the last axis at each index, or the nearest one.
Array pick(const Array& table, const Array& index) {
  const std::int64_t size = table.shape().back();
  const Array safe = clip(astype(index, DType::i64), 0, size - 1);
  // A selection joins the loop that makes short rows; a lookup would need them all stored first.
  constexpr std::int64_t longest_selected = 8;
  if (table.size() > size && size <= longest_selected && !table.is_concrete()) {
    return sum(where(expand_dims(safe, -1) == arange(size), table, 0), -1);
  }
  return squeeze(take_along_axis(table, expand_dims(safe, -1)), -1);
}

// The probabilities of the categories, given as such or by their logits.
struct Shares {
  Array given;
  bool are_logits = false;

  static Parameter declare(bool are_logits) {
    return are_logits ? Parameter{"logits", independent(constraints::extended_real, 1)}
                      : Parameter{"probs", constraints::simplex};
  }
  Array probs() const { return are_logits ? softmax(given) : given; }
  Array log_probs() const { return are_logits ? log_softmax(given) : log(given); }
  // Symbolic logits that fail this spoil the density by themselves.
  std::vector<Requirement> requirements() const {
    if (!are_logits || !given.is_concrete()) return {};
    return {{isfinite(max(given, -1)), "the largest logit must be finite"}};
  }
};

void need_categories(const Family& family, const Array& weights) {
  if (weights.shape().back() > 0) return;
  detail::fail(family.name(), ": there are no categories on the last axis of shape ",
               weights.shape());
}

// One category of several, by its number.
class ChoiceFamily : public CountFamily {
 public:
  using CountFamily::CountFamily;
  Array mean(Parameters p) const override {
    const Array shares = probs(p);
    return sum(shares * arange(shares.shape().back()), -1);
  }
  Array variance(Parameters p) const override {
    const Array shares = probs(p);
    return sum(shares * square(arange(shares.shape().back()) - expand_dims(mean(p), -1)), -1);
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    const Array steps = cumsum(probs(p));
    const Array level =
        rng::uniform(key, shape + Shape{1}) * slice(steps, {.start = -1, .axis = -1});
    return sum(astype(slice(steps, {.stop = -1, .axis = -1}) <= level, DType::i64), -1);
  }

 private:
  virtual Array probs(Parameters p) const = 0;
};

class CategoricalFamily : public ChoiceFamily {
 public:
  explicit CategoricalFamily(bool are_logits = false)
      : ChoiceFamily("Categorical", {Shares::declare(are_logits)}), are_logits_(are_logits) {}
  Shape event_shape(Parameters p) const override {
    need_categories(*this, p[0]);
    return {};
  }
  Constraint support(Parameters p) const override {
    return constraints::integer_interval(0, p[0].shape().back() - 1);
  }
  // The logarithm of a zero that is not picked would spoil the gradient.
  Array log_prob(Parameters p, const Array& x) const override {
    return are_logits_ ? pick(log_softmax(p[0]), x) : log(pick(p[0], x));
  }
  std::vector<Requirement> requirements(Parameters p) const override {
    return shares(p).requirements();
  }

 private:
  Shares shares(Parameters p) const { return {p[0], are_logits_}; }
  Array probs(Parameters p) const override { return shares(p).probs(); }
  Array log_tail(Parameters p, const Array& k, bool upper) const override {
    const Array in_tail = (arange(p[0].shape().back()) <= expand_dims(k, -1)) ^ upper;
    return minimum(are_logits_ ? logsumexp(where(in_tail, log_softmax(p[0]), -unbounded), -1)
                               : log(sum(where(in_tail, p[0], 0.0), -1)),
                   0.0);
  }

  bool are_logits_;
};

// How many cutpoints lie below a predictor plus some noise.
class OrderedFamily : public ChoiceFamily {
 public:
  explicit OrderedFamily(std::string name)
      : ChoiceFamily(std::move(name),
                     {{"predictor", constraints::real}, {"cutpoints", constraints::real_vector}}) {}
  Constraint support(Parameters p) const final {
    return constraints::integer_interval(0, p[1].shape().back());
  }
  std::vector<Requirement> requirements(Parameters p) const final {
    const auto [from, to] = edges(p);
    return {{all(from < to, -1), "the cutpoints must increase"}};
  }

 protected:
  // Where each category begins and ends.
  static std::pair<Array, Array> edges(Parameters p) {
    const Array end = full(p[1].shape().drop_last(1) + Shape{1}, unbounded);
    return {concatenate({-end, p[1]}, -1), concatenate({p[1], end}, -1)};
  }

 private:
  virtual Array log_noise_below(const Array& level) const = 0;

  Array log_tail(Parameters p, const Array& k, bool upper) const final {
    const Array gap = pick(edges(p).second, k) - p[0];
    return log_noise_below(upper ? -gap : gap);
  }
};

class OrderedLogisticFamily final : public OrderedFamily {
 public:
  OrderedLogisticFamily() : OrderedFamily("OrderedLogistic") {}
  // The difference of two sigmoids as a product, which does not cancel.
  Array log_prob(Parameters p, const Array& x) const override {
    const auto [from, to] = edges(p);
    return log_sigmoid(pick(to, x) - p[0]) + log_sigmoid(p[0] - pick(from, x)) +
           pick(log1mexp(from - to), x);
  }

 private:
  Array probs(Parameters p) const override {
    const auto [from, to] = edges(p);
    const Array predictor = expand_dims(p[0], -1);
    return sigmoid(to - predictor) * sigmoid(predictor - from) * -expm1(from - to);
  }
  Array log_noise_below(const Array& level) const override { return log_sigmoid(level); }
};

class OrderedProbitFamily final : public OrderedFamily {
 public:
  OrderedProbitFamily() : OrderedFamily("OrderedProbit") {}
  Array log_prob(Parameters p, const Array& x) const override {
    const auto [from, to] = edges(p);
    return log_noise_between(pick(from, x) - p[0], pick(to, x) - p[0]);
  }

 private:
  // The interval is mirrored to the left, where the cdf keeps its digits.
  static Array log_noise_between(const Array& from, const Array& to) {
    const Array is_right = from > -to;
    const Array low = where(is_right, -to, from);
    const Array whole = log_ndtr(where(is_right, -from, to));
    return whole + where(low == -unbounded, 0.0, log1mexp(log_ndtr(low) - whole));
  }
  Array probs(Parameters p) const override {
    const auto [from, to] = edges(p);
    return exp(log_noise_between(from - expand_dims(p[0], -1), to - expand_dims(p[0], -1)));
  }
  Array log_noise_below(const Array& level) const override {
    return where(level == unbounded, 0.0, log_ndtr(level));
  }
};

// Each category in turn takes a binomial share of the trials that are left.
Array multinomial_draw(const Array& key, const Array& total_count, const Array& probs,
                       const Shape& shape) {
  const Array weights = moveaxis(stop_gradient(probs), -1, 0);
  const Array later = flip(cumsum(flip(weights), 0));
  const auto take_share = [&](const Array& left, const std::pair<Array, Array>& input) {
    const Array taken = detail::binomial_draw(input.first, left, input.second, shape);
    return std::pair{left - taken, taken};
  };
  const Array counts =
      scan(take_share, broadcast_to(astype(total_count, DType::i64), shape),
           std::pair{rng::split(key, weights.shape()[0]), where(later > 0.0, weights / later, 0.0)})
          .second;
  return moveaxis(counts, 0, -1);
}

// Counts for each category. The parameters are the total, then a vector of weights.
class TallyFamily : public Family {
 public:
  TallyFamily(std::string name, const Parameter& weights)
      : Family(std::move(name), {{"total_count", nonnegative_integer}, weights}) {}
  Shape event_shape(Parameters p) const override {
    need_categories(*this, p[1]);
    return p[1].shape().last(1);
  }
  Constraint support(Parameters) const override { return constraints::counts_vector; }
  std::vector<Requirement> value_requirements(Parameters p, const Array& x) const override {
    return {{sum(x, -1) == p[0], "must sum to total_count"}};
  }

 protected:
  static Array log_orderings(Parameters p, const Array& x) {
    return lgamma(p[0] + 1.0) - sum(lgamma(x + 1.0), -1);
  }
};

class MultinomialFamily : public TallyFamily {
 public:
  explicit MultinomialFamily(bool are_logits = false)
      : TallyFamily("Multinomial", Shares::declare(are_logits)), are_logits_(are_logits) {}
  Array log_prob(Parameters p, const Array& x) const override {
    Array plain = sum(guarded_multiply(x, shares(p).log_probs()), -1) + log_orderings(p, x);
    if (known_small(p[0])) return plain;
    // They are Poisson counts, given their sum.
    const Array conditioned = sum(poisson_log_prob(x, mean(p)), -1) - poisson_log_prob(p[0], p[0]);
    return where(p[0] >= large_shape && isfinite(conditioned), conditioned, plain);
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return multinomial_draw(key, p[0], shares(p).probs(), shape);
  }
  Array mean(Parameters p) const override { return expand_dims(p[0], -1) * shares(p).probs(); }
  Array variance(Parameters p) const override { return mean(p) * (1.0 - shares(p).probs()); }
  std::vector<Requirement> requirements(Parameters p) const override {
    return shares(p).requirements();
  }

 private:
  Shares shares(Parameters p) const { return {p[1], are_logits_}; }

  bool are_logits_;
};

struct DirichletMultinomialFamily final : TallyFamily {
  DirichletMultinomialFamily()
      : TallyFamily("DirichletMultinomial",
                    {"concentration", independent(constraints::positive, 1)}) {}
  Array log_prob(Parameters p, const Array& x) const override {
    const Array total = sum(p[1], -1);
    Array plain = sum(log_rising_factorial(p[1], x), -1) - log_rising_factorial(total, p[0]) +
                  log_orderings(p, x);
    if (known_small(p[0])) return plain;
    // They are negative binomial counts of any one scale, given their sum.
    const Array scale = stop_gradient(p[0] / total);
    const Array conditioned = sum(negative_binomial_log_prob(x, p[1], expand_dims(scale, -1)), -1) -
                              negative_binomial_log_prob(p[0], total, scale);
    return where(p[0] >= large_shape && isfinite(conditioned), conditioned, plain);
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    const Array keys = rng::split(key);
    const Array logits = detail::log_gamma_draw(keys[0], p[1], shape + event_shape(p));
    return multinomial_draw(keys[1], p[0], softmax(logits), shape);
  }
  Array mean(Parameters p) const override {
    return expand_dims(p[0], -1) * p[1] / sum(p[1], -1, true);
  }
  Array variance(Parameters p) const override {
    const Array total = sum(p[1], -1, true);
    return mean(p) * (1.0 - p[1] / total) * (expand_dims(p[0], -1) + total) / (1.0 + total);
  }
};

}  // namespace

Categorical::Categorical(const Operand& probs)
    : Distribution(family_of<CategoricalFamily>(), {probs}) {}
Categorical Categorical::logits(const Operand& logits) {
  return {family_of<OnLogScale<CategoricalFamily>>(), {logits}};
}
OrderedLogistic::OrderedLogistic(const Operand& predictor, const Operand& cutpoints)
    : Distribution(family_of<OrderedLogisticFamily>(), {predictor, cutpoints}) {}
OrderedProbit::OrderedProbit(const Operand& predictor, const Operand& cutpoints)
    : Distribution(family_of<OrderedProbitFamily>(), {predictor, cutpoints}) {}
Multinomial::Multinomial(const Operand& total_count, const Operand& probs)
    : Distribution(family_of<MultinomialFamily>(), {total_count, probs}) {}
Multinomial Multinomial::logits(const Operand& total_count, const Operand& logits) {
  return {family_of<OnLogScale<MultinomialFamily>>(), {total_count, logits}};
}
DirichletMultinomial::DirichletMultinomial(const Operand& concentration, const Operand& total_count)
    : Distribution(family_of<DirichletMultinomialFamily>(), {total_count, concentration}) {}

}  // namespace tracery
