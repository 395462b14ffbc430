// The times at which a diffusion first meets one boundary, or one of two.
#include <cmath>
#include <numbers>
#include <vector>

#include "families/continuous_family.h"

namespace tracery {
namespace {

using constraints::positive;
using constraints::real;
using detail::ContinuousFamily;
using detail::icdf_by_search;
using std::numbers::pi;
using std::numbers::sqrt2;

struct InverseGaussianFamily final : ContinuousFamily {
  InverseGaussianFamily()
      : ContinuousFamily("InverseGaussian", {{"mean", positive}, {"concentration", positive}}) {}
  Constraint support(Parameters) const override { return positive; }
  Array log_prob(Parameters p, const Array& x) const override {
    return detail::vanishing_at_infinity(
        x, 0.5 * (log(p[1] / (2 * pi)) - square(distance(p, x, -1))) - 1.5 * log(x));
  }
  // The method of Michael, Schucany and Haas: one of the two x at a normal distance.
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    const Array keys = rng::split(key);
    const Array w = 0.5 * square(rng::normal(keys[0], shape)) * p[0] / p[1];
    const Array ratio = 1.0 + w + sqrt(w) * sqrt(w + 2.0);
    const Array is_late = rng::uniform(keys[1], shape) * (1.0 + ratio) < 1.0;
    const Array x = stop_gradient(where(is_late, p[0] * ratio, p[0] / ratio));
    const Array level = log_below(p, x);
    return detail::with_slopes_of_quantile(x, level, level - log_prob(p, x));
  }
  Array mean(Parameters p) const override { return p[0]; }
  Array variance(Parameters p) const override { return square(p[0]) * (p[0] / p[1]); }
  Array log_below(Parameters p, const Array& x) const override {
    const Array outer = outer_tail(p, x);
    return where(x < p[0], outer, log1mexp(outer));
  }
  Array log_above(Parameters p, const Array& x) const override {
    const Array outer = outer_tail(p, x);
    return where(x < p[0], log1mexp(outer), outer);
  }
  Array icdf(Parameters p, const Array& q) const override { return icdf_by_search(*this, p, q); }

 private:
  static Array distance(Parameters p, const Array& x, double side) {
    return sqrt(p[1] / x) * (x + side * p[0]) / p[0];
  }
  // The tail that does not hold the mean. The usual factor exp(2 concentration / mean) would
  // overflow.
  static Array outer_tail(Parameters p, const Array& x) {
    const Array direct = distance(p, x, -1);
    const Array side = where(x < p[0], -1.0, 1.0);
    return log(0.5 * (erfcx(side * direct / sqrt2) - side * erfcx(distance(p, x, 1) / sqrt2))) -
           0.5 * square(direct);
  }
};

// The passages through 0 of a diffusion on (0, 1). Each function has a series of mirror images for
// early times, and one of sines for late ones (Navarro and Fuss, 2009; Gondan, Blurton and
// Kesselmeier, 2014). Both have enough terms to be exact to rounding where they are used.
struct Passage {
  Array log_density(const Array& time) const {
    const Array t = expand_dims(time, -1);
    const Array w = expand_dims(start, -1);
    const Array images = w + 2.0 * arange(-3, 4);
    const Array early = log(sum(images * exp((square(w) - square(images)) / (2.0 * t)), -1)) -
                        square(start) / (2.0 * time) - 1.5 * log(time) - 0.5 * std::log(2 * pi);
    return where(time < 0.5, early, log_sines(time, 4, 1.0)) - drift * (start + 0.5 * drift * time);
  }

  Array log_chance() const {
    return log1p(-start) - 2.0 * drift * start + log_mean_growth(-2.0 * drift * (1.0 - start)) -
           log_mean_growth(-2.0 * drift);
  }
  // The chances of a passage up to that time, and after it.
  Array log_before(const Array& time) const {
    return where(time < 0.5, log_images(time), rest_of(log_late(time)));
  }
  Array log_after(const Array& time) const {
    return where(time < 0.05, rest_of(log_images(time)), log_late(time));
  }

  Array start;
  Array drift;

 private:
  // log((exp(y) - 1) / y)
  static Array log_mean_growth(const Array& y) {
    const Array series = y * (0.5 + y * (1.0 / 24 - square(y) / 2880.0));
    return where(abs(y) < 1e-2, series, maximum(y, 0.0) + log1mexp(-abs(y)) - log(abs(y)));
  }
  Array rest_of(const Array& log_part) const {
    return log_chance() + log1mexp(minimum(log_part - log_chance(), 0.0));
  }

  Array log_sines(const Array& time, int count, const Array& weights) const {
    const Array k = pi * arange(1, count + 1);
    const Array terms = weights * k * sin(k * expand_dims(start, -1)) *
                        exp(0.5 * (pi * pi - square(k)) * expand_dims(time, -1));
    return log(sum(terms, -1)) - 0.5 * pi * pi * time;
  }
  Array log_late(const Array& time) const {
    constexpr int count = 14;
    const Array rates = 0.5 * (square(expand_dims(drift, -1)) + square(pi * arange(1, count + 1)));
    return log_sines(time, count, 1.0 / rates) - drift * (start + 0.5 * drift * time);
  }
  Array log_images(const Array& time) const {
    const Array j = arange(8);
    const Array w = expand_dims(start, -1);
    const Array v = expand_dims(drift, -1);
    const Array t = expand_dims(time, -1);
    const Array r = j + where(j % 2 == 0, w, 1.0 - w);
    const Array logs = logaddexp(log_ndtr((v * t - r) / sqrt(t)) - v * r,
                                 log_ndtr(-(v * t + r) / sqrt(t)) + v * r);
    const Array first = stop_gradient(max(logs, -1));
    return log(sum((1 - 2 * (j % 2)) * exp(logs - expand_dims(first, -1)), -1)) + first -
           drift * start;
  }
};

struct WienerFamily final : ContinuousFamily {
  WienerFamily()
      : ContinuousFamily("Wiener", {{"boundary", positive},
                                    {"non_decision", constraints::nonnegative},
                                    {"bias", constraints::unit_interval},
                                    {"drift", real}}) {}
  Constraint support(Parameters) const override { return real; }
  std::vector<Requirement> requirements(Parameters p) const override {
    return {{p[2] > 0.0 && p[2] < 1.0, "the bias must be strictly between 0 and 1"}};
  }
  std::vector<Requirement> latent_requirements(Parameters) const override {
    return {{false,
             "its two choices have a gap between them, which a sampler cannot cross. Drop missing "
             "observations with Mask"}};
  }
  Array log_prob(Parameters p, const Array& x) const override {
    const Array time = time_of(p, x);
    return where(time > 0.0 && time < infinity,
                 passage(p, x > 0.0).log_density(time) - 2.0 * log(p[0]), -infinity);
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return icdf(p, detail::open_uniform(key, shape));
  }
  Array log_below(Parameters p, const Array& x) const override { return tail(p, x, false); }
  Array log_above(Parameters p, const Array& x) const override { return tail(p, x, true); }
  Array icdf(Parameters p, const Array& q) const override { return icdf_by_search(*this, p, q); }

 private:
  static Array time_of(Parameters p, const Array& x) { return (abs(x) - p[1]) / square(p[0]); }
  // The upper boundary is the lower one of the mirror image.
  static Passage passage(Parameters p, const Array& is_upper) {
    return {where(is_upper, 1.0 - p[2], p[2]), where(is_upper, -p[3], p[3]) * p[0]};
  }
  static Array tail(Parameters p, const Array& x, bool upper) {
    const Array time = time_of(p, x);
    const Passage own = passage(p, x > 0.0);
    const Array log_other = passage(p, x <= 0.0).log_chance();
    const Array outer = where(time > 0.0, own.log_after(time), own.log_chance());
    const Array inner = where(time > 0.0, logaddexp(log_other, own.log_before(time)), log_other);
    return where((x > 0.0) == upper, detail::sharper_tail(outer, inner),
                 detail::sharper_tail(inner, outer));
  }
};

}  // namespace

InverseGaussian::InverseGaussian(const Operand& mean, const Operand& concentration)
    : Distribution(family_of<InverseGaussianFamily>(), {mean, concentration}) {}
Wiener::Wiener(const Operand& boundary, const Operand& non_decision, const Operand& bias,
               const Operand& drift)
    : Distribution(family_of<WienerFamily>(), {boundary, non_decision, bias, drift}) {}

}  // namespace tracery
