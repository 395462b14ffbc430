// A weighted straight line through values and the slopes of a log density there: a normal factor.
#pragma once

#include <cmath>

namespace tracery::mcmc {

class ScoreLine {
 public:
  void add(double value, double score, double weight = 1) {
    if (!(weight > 0) || !std::isfinite(value + score + weight)) return;
    if (weight_ == 0) origin_ = value;
    value -= origin_;
    weight_ += weight;
    values_ += weight * value;
    scores_ += weight * score;
    value_squares_ += weight * value * value;
    score_squares_ += weight * score * score;
    products_ += weight * value * score;
  }

  double weight() const { return weight_; }
  // NaN unless both vary.
  double correlation() const { return covariance() / std::sqrt(spread() * score_spread()); }
  // By least squares.
  double slope() const { return covariance() / spread(); }

  // Where the scores clearly follow the values, it balances their spreads, as the metric does. What
  // other coordinates add to the scores hides that slope, but their variance is then the precision.
  double precision() const {
    constexpr double clearly = -0.5;
    const double ratio = correlation() < clearly ? std::sqrt(score_spread() / spread()) : 0;
    return std::fmax(std::isfinite(ratio) ? ratio : 0, score_spread() / weight_);
  }
  // The score at zero, of a line with that precision.
  double information(double precision) const {
    return weight_ > 0 ? scores_ / weight_ + precision * (origin_ + values_ / weight_) : 0;
  }

 private:
  double spread() const { return value_squares_ - values_ * values_ / weight_; }
  double score_spread() const { return score_squares_ - scores_ * scores_ / weight_; }
  double covariance() const { return products_ - values_ * scores_ / weight_; }

  double origin_ = 0;
  double weight_ = 0;
  double values_ = 0;
  double scores_ = 0;
  double value_squares_ = 0;
  double score_squares_ = 0;
  double products_ = 0;
};

}  // namespace tracery::mcmc
