// What the families of integers share.
#pragma once

#include <tracery/core/ops.h>

#include "quantiles.h"

namespace tracery::detail::inline distributions {

// The probability of a success, given as such or by its logit.
struct Chance {
  Array given;
  bool is_logit = false;

  static Parameter declare(bool is_logit, const char* probs = "probs",
                           const char* logits = "logits") {
    return is_logit ? Parameter{logits, constraints::extended_real}
                    : Parameter{probs, constraints::unit_interval};
  }
  Array success() const { return is_logit ? sigmoid(given) : given; }
  Array failure() const { return is_logit ? sigmoid(-given) : 1.0 - given; }
  Array log_success() const { return is_logit ? log_sigmoid(given) : log(given); }
  Array log_failure() const { return is_logit ? log_sigmoid(-given) : log1p(-given); }
};

// The logarithmic form of a family whose constructor takes the choice.
template <class F>
struct OnLogScale final : F {
  OnLogScale() : F(true) {}
};

// A family of single integers with a least one.
class CountFamily : public Family {
 public:
  using Family::Family;
  Array log_cdf(Parameters p, const Array& value) const final { return anywhere(p, value, false); }
  Array log_sf(Parameters p, const Array& value) const final { return anywhere(p, value, true); }
  Array icdf(Parameters p, const Array& probability) const override {
    return icdf_by_search(*this, p, probability);
  }

 private:
  // log P(X > k) or log P(X <= k), for an integer of the support other than its last.
  virtual Array log_tail(Parameters p, const Array& k, bool upper) const = 0;
  Array anywhere(Parameters p, const Array& value, bool upper) const;
};

// These do not cancel for large counts.
Array poisson_log_prob(const Array& count, const Array& rate);
Array binomial_log_prob(const Array& count, const Array& total_count, const Chance& chance);
// Of a Poisson count whose rate has a gamma distribution.
Array negative_binomial_log_prob(const Array& count, const Array& concentration,
                                 const Array& scale);

// log_betainc or log_betaincc at x, from the more precise of x and rest = 1 - x.
Array log_beta_tail(const Array& a, const Array& b, const Array& x, const Array& rest, bool upper);

}  // namespace tracery::detail::inline distributions
