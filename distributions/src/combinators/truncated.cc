// A distribution confined to a range, by truncating or by folding.
#include <tracery/core/control_flow.h>
#include <tracery/distributions/continuous.h>

#include <numbers>

#include "combinators/wrapper.h"
#include "draws.h"
#include "families/continuous_family.h"

namespace tracery {
namespace detail::inline distributions {
namespace {

using std::numbers::pi;

// search_tail, in closed form for the two bases that are most often truncated.
Array invert_tail(const Distribution& base, const Array& log_p, const Array& upper) {
  static const Distribution normal = Normal(0, 1);
  static const Distribution cauchy = Cauchy(0, 1);
  const std::vector<Array>& p = base.parameters();
  const auto place = [&](const Array& z) { return p[0] + p[1] * where(upper, -z, z); };
  if (base.family() == normal.family()) return place(ndtri_exp(log_p));
  if (base.family() == cauchy.family()) return place(-1.0 / tan(pi * exp(log_p)));
  return search_tail(*base.family(), p, log_p, upper);
}

struct Moments {
  Array mean;
  Array variance;
};

class Truncated final : public Wrapper {
 public:
  Truncated(const ScalarBase& base, bool has_low, bool has_high)
      : Wrapper("Truncated", base, declare(has_low, has_high)),
        has_low_(has_low),
        has_high_(has_high) {}

  Recipe recipe() const override { return recipe_with("Truncated", {has_low_, has_high_}); }

  Constraint support(Parameters p) const override { return set_between(ends(p), is_discrete()); }
  Array log_prob(Parameters p, const Array& x) const override {
    const Distribution whole = base(p);
    return whole.family()->log_prob(whole.parameters(), x) - log_kept(p);
  }
  Array log_prior(Parameters p, const Unrounded& x) const override {
    return log_prior_of(base(p), x) - log_kept(p);
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    const Array draws = icdf(p, open_uniform(key, shape));
    return is_discrete() ? as_count(draws) : draws;
  }
  Array log_cdf(Parameters p, const Array& x) const override {
    const auto [below, above] = tails(p, x);
    return sharper_tail(below, above);
  }
  Array log_sf(Parameters p, const Array& x) const override {
    const auto [below, above] = tails(p, x);
    return sharper_tail(above, below);
  }
  Array icdf(Parameters p, const Array& q) const override {
    const auto [least, most] = ends(p);
    return where(q == 0.0, least, where(q == 1.0, most, quantile(p, log(q), log1p(-q))));
  }
  Array mean(Parameters p) const override {
    const Array finite = moments(p).mean;
    const auto [least, most] = ends(p);
    if (is_bounded(p)) return finite;
    const Array whole = base(p).mean();
    const Array diverges = where(isinf(most), where(isinf(least), whole, most), least);
    return where(isfinite(whole) || isfinite(most - least), finite, diverges);
  }
  Array variance(Parameters p) const override {
    const Array finite = moments(p).variance;
    const auto [least, most] = ends(p);
    if (is_bounded(p)) return finite;
    const Array whole = base(p).variance();
    return where(isfinite(whole) || isfinite(most - least), finite,
                 where(isinf(most) && isinf(least), whole, unbounded));
  }
  std::vector<Requirement> requirements(Parameters p) const override {
    std::vector<Requirement> all = Wrapper::requirements(p);
    const auto [least, most] = ends(p);
    all.push_back({is_discrete() ? least <= most : least < most,
                   "part of the support must lie above low and below high"});
    return all;
  }

 private:
  static std::vector<Parameter> declare(bool has_low, bool has_high) {
    std::vector<Parameter> own;
    if (has_low) own.push_back({"low", constraints::extended_real});
    if (has_high) own.push_back({"high", constraints::extended_real});
    return own;
  }

  // What is kept is from < x <= to.
  Array from(Parameters p) const {
    if (!has_low_) return -unbounded;
    return is_discrete() ? ceil(own(p).front()) - 1.0 : own(p).front();
  }
  Array to(Parameters p) const {
    if (!has_high_) return unbounded;
    return is_discrete() ? floor(p.back()) : p.back();
  }
  Ends ends(Parameters p) const {
    const auto [least, most] = ends_of(base(p).support());
    const Array first = is_discrete() ? from(p) + 1.0 : from(p);
    return {is_literal(least, -unbounded) ? first : maximum(least, first),
            is_literal(most, unbounded) ? to(p) : minimum(most, to(p))};
  }
  bool is_bounded(Parameters p) const {
    const auto [least, most] = ends(p);
    const Array width = most - least;
    return width.is_concrete() && all(isfinite(width)).item<bool>();
  }

  Array log_kept(Parameters p) const {
    if (has_low_ && has_high_) return log_mass(base(p), from(p), to(p));
    if (has_low_) return steady_tail(base(p), from(p), true);
    return has_high_ ? steady_tail(base(p), to(p), false) : Array(0.0);
  }
  std::pair<Array, Array> tails(Parameters p, const Array& x) const {
    const Array cut = clip(x, from(p), to(p));
    const Array kept = log_kept(p);
    return {log_mass(base(p), from(p), cut) - kept, log_mass(base(p), cut, to(p)) - kept};
  }

  // The value with these logarithms of the shares below and above it.
  Array quantile(Parameters p, const Array& log_below, const Array& log_above) const {
    const Distribution whole = base(p);
    const Array kept = log_kept(p);
    const Array below = logaddexp(steady_tail(whole, from(p), false), log_below + kept);
    const Array above = logaddexp(steady_tail(whole, to(p), true), log_above + kept);
    const auto [least, most] = ends(p);
    return clip(invert_tail(whole, minimum(below, above), above < below), least, most);
  }

  Moments moments(Parameters p) const { return is_discrete() ? summed(p) : integrated(p); }

  // Tanh-sinh quadrature of the quantile function. Closed forms cancel in tails and narrow ranges.
  Moments integrated(Parameters p) const {
    const Shape axes = Shape().padded(log_kept(p).rank() + base(p).batch_shape().rank());
    const Array t = reshape(linspace(-5.0, 5.0, 161), Shape{161} + axes);
    const Array logits = pi * sinh(t);
    const Array weights = pi / 16 * cosh(t) * sigmoid(logits) * sigmoid(-logits);
    const Array x = quantile(p, log_sigmoid(logits), log_sigmoid(-logits));
    const Array centre = x[80] + sum(weights * (x - x[80]), 0);
    const Shape batch = broadcast_shapes(log_kept(p).shape(), base(p).batch_shape());
    return {reshape(centre, batch), reshape(sum(weights * square(x - centre), 0), batch)};
  }

  // Adds up the integers that hold all but e^-45 of the mass on either side.
  Moments summed(Parameters p) const {
    using Sums = std::pair<Array, Array>;
    const Array first = quantile(p, -45.0, 0.0);
    const Array width = quantile(p, 0.0, -45.0) - first;
    const Array origin = first + floor(0.5 * width);
    const auto add = [&](const Array& step, const Sums& sums) {
      const Array offset = first + step - origin;
      const Array mass = where(step <= width, exp(log_prob(p, first + step)), 0.0);
      return Sums{sums.first + mass * offset, sums.second + mass * square(offset)};
    };
    const Array steps = astype(max(where(isfinite(width), width, 0.0)), DType::i64) + 1;
    const auto [shift, squares] =
        fori_loop(0, steps, add, Sums{zeros_like(first), zeros_like(first)});
    return {origin + shift, squares - square(shift)};
  }

  bool has_low_;
  bool has_high_;
};

class Folded final : public Wrapper {
 public:
  explicit Folded(const ScalarBase& base) : Wrapper("Folded", base, {}) {}

  Recipe recipe() const override { return recipe_with("Folded"); }

  Constraint support(Parameters p) const override {
    const auto [least, most] = ends_of(base(p).support());
    const bool open = is_literal(least, -unbounded) || is_literal(most, unbounded);
    return set_between(
        {maximum(maximum(least, -most), 0.0), open ? Array(unbounded) : maximum(-least, most)},
        is_discrete());
  }
  Array log_prob(Parameters p, const Array& x) const override {
    const Array mirrored = log_term(base(p), -as_real(x));
    return logaddexp(log_term(base(p), x),
                     is_discrete() ? where(x == 0, -unbounded, mirrored) : mirrored);
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return abs(Wrapper::sample(p, key, shape));
  }
  Array log_cdf(Parameters p, const Array& x) const override {
    return log_mass(base(p), mirror(x), x);
  }
  Array log_sf(Parameters p, const Array& x) const override {
    const Array both =
        logaddexp(steady_tail(base(p), x, true), steady_tail(base(p), mirror(x), false));
    return sharper_tail(both, log_cdf(p, x));
  }
  Array icdf(Parameters p, const Array& q) const override { return icdf_by_search(*this, p, q); }
  Array mean(Parameters p) const override {
    const Distribution whole = base(p);
    const Array above = TruncatedDistribution(whole, {.low = is_discrete() ? 1 : 0}).mean();
    const Array below = TruncatedDistribution(whole, {.high = 0}).mean();
    return guarded_multiply(exp(whole.log_sf(0.0)), above) -
           guarded_multiply(whole.cdf(0.0), below);
  }
  Array variance(Parameters p) const override {
    const Array squares = base(p).variance() + square(base(p).mean());
    return where(isfinite(squares), squares - square(mean(p)), unbounded);
  }

 private:
  // The greatest value below -x.
  Array mirror(const Array& x) const { return is_discrete() ? -floor(x) - 1.0 : -x; }
};

Distribution truncate(const Distribution& base, const Truncation& bounds) {
  std::vector<Array> given;
  for (const Array& bound : {bounds.low, bounds.high}) {
    if (bound.has_value()) given.push_back(bound);
  }
  return wrap(std::make_shared<Truncated>(of_single_numbers("TruncatedDistribution", base),
                                          bounds.low.has_value(), bounds.high.has_value()),
              base, given);
}

}  // namespace

SharedFamily make_truncated(const Recipe& recipe) {
  return std::make_shared<Truncated>(ScalarBase::of(recipe), recipe.flag(1), recipe.flag(2));
}

SharedFamily make_folded(const Recipe& recipe) {
  return std::make_shared<Folded>(ScalarBase::of(recipe));
}

}  // namespace detail::inline distributions

TruncatedDistribution::TruncatedDistribution(const Distribution& base, const Truncation& bounds,
                                             Location where) {
  detail::note_location(where);
  Distribution::operator=(detail::truncate(base, bounds));
}
TruncatedNormal::TruncatedNormal(const Operand& loc, const Operand& scale, const Truncation& bounds)
    : Distribution(detail::truncate(Normal(loc, scale), bounds)) {}
TruncatedCauchy::TruncatedCauchy(const Operand& loc, const Operand& scale, const Truncation& bounds)
    : Distribution(detail::truncate(Cauchy(loc, scale), bounds)) {}

FoldedDistribution::FoldedDistribution(const Distribution& base, Location where) {
  detail::note_location(where);
  Distribution::operator=(detail::wrap(
      std::make_shared<detail::Folded>(detail::of_single_numbers("FoldedDistribution", base)), base,
      {}));
}

}  // namespace tracery
