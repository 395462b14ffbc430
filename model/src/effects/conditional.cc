#include "effects/conditional.h"

#include <tracery/core/ops.h>

#include "core/control.h"
#include "core/internal_ops.h"

namespace tracery::detail::inline model {
namespace {

// Gives an elementwise function its partial derivatives. Reverse mode would keep an array for each
// of its ops, and take twice as long.
Array with_partials(const Array& value, Arrays arguments, Arrays partials) {
  const auto pushforward = [&](Arrays, const Array&, Arrays tangents) {
    Array total = tangents[0] * partials[0];
    for (std::size_t k = 1; k < partials.size(); ++k) total += tangents[k] * partials[k];
    return Leaves{total};
  };
  return with_derivative(value, arguments, {false, pushforward});
}

class OfNumbers final : public Surveyor {
 public:
  OfNumbers(const Effect& effect, const AffineView& view, const Factors& factors)
      // In a series, a test of the offset would hold up each step.
      : offset_(effect.is_series ? view.offset() : finite_or(view.offset(), 0)),
        slope_(finite_or(view.slope(), 1)),
        pooled_slope_(slope_) {
    const auto& [h_own, b_own, h_view, b_view, unsigned_pooling, coupling] = factors;
    const Array pooling = where(slope_ < 0.0, -unsigned_pooling, unsigned_pooling);
    if (effect.is_series && !effect.is_centred) pooled_slope_ = slope_ + pooling;
    precision_change_ = h_view * (pooled_slope_ + slope_);
    information_change_ = b_view;
    if (effect.is_series && effect.is_centred) {
      own_share_ = 1.0 + pooling * slope_;
      precision_change_ += h_own * pooling;
      information_change_ += b_own * pooling;
    }
    pull_ = h_view * pooled_slope_;
    pull_change_ = h_view;
    precision_ = h_own * own_share_ + pull_ * slope_;
    information_ = b_own * own_share_ + b_view * pooled_slope_;
    deviation_ = 1.0 / sqrt(precision_);
  }

  // In a series only the offset waits for the step before, so it comes in last.
  Changed value(const Array& standardised) const override {
    const Array variance = square(deviation_);
    const Array mean = information_ * variance;
    const Array noise = standardised * deviation_;
    const Array change =
        variance * (information_change_ - precision_change_ * (mean + 0.5 * noise));
    Array x = with_partials(mean + noise, Leaves{standardised, slope_}, Leaves{deviation_, change});
    if (!is_literal(offset_, 0)) {
      const Array gain = pull_ * variance;
      const Array gain_change = variance * (pull_change_ - precision_change_ * gain);
      x -= offset_ * with_partials(gain, Leaves{slope_}, Leaves{gain_change});
    }
    return {x, -0.5 * with_partials(log(precision_), Leaves{slope_},
                                    Leaves{precision_change_ * variance})};
  }
  Changed standardised(const Array& value) const override {
    return {(precision_ * value + pull_ * offset_ - information_) * deviation_};
  }
  Array gradient(const Array& standardised) const override { return standardised / deviation_; }
  Leaves survey(const Array& value, const Array& own, const Array& through_view) const override {
    return {value,
            own / own_share_,
            square(own_share_ * deviation_),
            offset_ + slope_ * value,
            through_view / pooled_slope_,
            square(pooled_slope_ * deviation_)};
  }

 private:
  Array offset_;
  Array slope_;
  // Pooling multiplies the data's factor: the own one if centred, and else that of the view.
  Array own_share_ = 1.0;
  Array pooled_slope_;
  // The mean is (information - pull * offset) / precision. Each change is with the slope.
  Array precision_, information_, pull_;
  Array precision_change_, information_change_, pull_change_;
  Array deviation_;
};

Array times(const Array& matrices, const Array& vectors) {
  return sum(matrices * expand_dims(vectors, -2), -1);
}

Array transposed_times(const Array& matrices, const Array& vectors) {
  return sum(matrices * expand_dims(vectors, -1), -2);
}

Array solved(const Array& lower, const Array& vectors, bool transpose = false) {
  return squeeze(solve_triangular(lower, expand_dims(vectors, -1), {.transpose = transpose}), -1);
}

class OfVectors final : public Surveyor {
 public:
  OfVectors(const AffineView& view, const Factors& factors)
      : offset_(finite_or(view.offset(), 0)), slope_(finite_or(view.slope(), 0)) {
    const auto& [h_own, b_own, h_view, b_view, pooling, coupling] = factors;
    root_ =
        cholesky(diag(h_own) + matmul(matrix_transpose(slope_), expand_dims(h_view, -1) * slope_));
    centre_ = solved(root_, b_own + transposed_times(slope_, b_view - h_view * offset_));
  }

  Changed value(const Array& standardised) const override {
    return {solved(root_, centre_ + standardised, true), -log(diagonal(root_))};
  }
  Changed standardised(const Array& value) const override {
    return {transposed_times(root_, value) - centre_};
  }
  Array gradient(const Array& standardised) const override { return times(root_, standardised); }
  Leaves survey(const Array& value, const Array& own, const Array& through_view) const override {
    const Array inverse = solve_triangular(root_, eye(value.shape().back()));
    return {value,
            own,
            sum(square(inverse), -2),
            offset_ + times(slope_, value),
            transposed_times(inv(slope_), through_view),
            sum(square(matmul(inverse, matrix_transpose(slope_))), -2)};
  }

 private:
  Array offset_;
  Array slope_;
  Array root_;    // the lower Cholesky factor of the precision
  Array centre_;  // the mean, times the transpose of that
};

}  // namespace

Array finite_or(const Array& x, double otherwise) { return where(abs(x) < 1e150, x, otherwise); }

std::unique_ptr<Surveyor> surveyor_of(const Effect& effect, const AffineView& view,
                                      const Factors& factors) {
  if (view.has_matrix()) return std::make_unique<OfVectors>(view, factors);
  return std::make_unique<OfNumbers>(effect, view, factors);
}

}  // namespace tracery::detail::inline model
