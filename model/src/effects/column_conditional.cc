// With precision R R' for each group, w = R' x is normal around a centre, with unit variance. An
// intercept multiplies that by exp(|n + V' w|^2 / 2), summed over all groups, where n + V' w are
// the columns' coupled sums. The result has the variance (I + V M V')(I + V M V')', with L L' = I -
// V' V and M the inverse of (L + I) L', as in a square-root Kalman filter.
#include <tracery/core/ops.h>

#include "effects/conditional.h"
#include "effects/small_matrix.h"

namespace tracery::detail::inline model {
namespace {

class OfColumns final : public Conditional {
 public:
  OfColumns(const Effect& effect, const AffineView& view, const Factors& factors)
      : has_vectors_(view.has_matrix()), size_(has_vectors_ ? view.slope().shape().back() : 1) {
    const SmallVector offset = columns_of(finite_or(view.offset(), 0));
    const Array whole_slope = finite_or(view.slope(), has_vectors_ ? 0 : 1);
    SmallMatrix slope;
    for (std::int64_t i = 0; i < size_; ++i)
      slope.push_back(columns_of(has_vectors_ ? take(whole_slope, i, -2) : whole_slope));
    const SmallMatrix turned = transposed(slope);
    const SmallVector view_precision = columns_of(factors.view_precision);

    SmallMatrix precision;
    for (const Array& own : columns_of(factors.own_precision)) {
      const std::size_t i = precision.size();
      precision.emplace_back(times(turned, scaled(turned[i], view_precision)))[i] += own;
    }
    root_ = SmallTriangle(precision);
    const SmallVector pull =
        minus(columns_of(factors.view_information), scaled(offset, view_precision));
    centre_ = root_.solve(plus(columns_of(factors.own_information), times(turned, pull)));
    if (!effect.may_have_intercept) return;

    for (const Array& coupling : columns_of(factors.coupling)) {
      const std::size_t c = loadings_.size();
      SmallVector seen = effect.is_centred ? SmallVector(size_, 0.0)
                                           : scaled(slope[c], SmallVector(size_, coupling));
      if (effect.is_centred) seen[c] = coupling;
      loadings_.push_back(root_.solve(seen));
      const Array at_centre = dot_product(loadings_[c], centre_);
      central_sums_.push_back(
          sum(effect.is_centred ? at_centre : at_centre + coupling * offset[c]));
    }
    SmallMatrix rest;
    for (const SmallVector& loading : loadings_) {
      overlap_.push_back(summed(loading));
      rest.push_back(minus(SmallVector(size_, 0.0), overlap_.back()));
      rest.back()[rest.size() - 1] += 1.0;
    }
    rest_ = SmallTriangle(rest);
  }

  Changed value(const Array& standardised) const override {
    SmallVector w = columns_of(standardised);
    Changed changed{.values = {}, .log_det = -root_.log_det()};
    if (!loadings_.empty()) {
      const SmallVector along = summed(w);
      const SmallVector shift = rest_.solve_transposed(
          plus(rest_.solve(central_sums_), rest_.plus_identity().solve(along)));
      w = plus(w, times(transposed(loadings_), shift));
      changed.log_det = sum(changed.log_det) - rest_.log_det();
      changed.sums = plus(plus(central_sums_, along), times(overlap_, shift));
    }
    changed.values = whole(root_.solve_transposed(plus(w, centre_)));
    return changed;
  }

  Changed standardised(const Array& value) const override {
    const SmallVector w = minus(root_.transposed_times(columns_of(value)), centre_);
    if (loadings_.empty()) return {whole(w)};
    const SmallVector along = summed(w);
    const SmallVector mean = rest_.solve_transposed(rest_.solve(central_sums_));
    const SmallVector shift =
        plus(mean, rest_.plus_identity().solve_transposed(minus(along, times(overlap_, mean))));
    return {whole(minus(w, times(transposed(loadings_), shift))), {}, plus(central_sums_, along)};
  }

 private:
  SmallVector columns_of(const Array& x) const {
    SmallVector columns(size_, x);
    for (std::int64_t j = 0; has_vectors_ && x.rank() > 0 && j < size_; ++j)
      columns[j] = take(x, std::min(j, x.shape().back() - 1), -1);
    return columns;
  }
  Array whole(const SmallVector& columns) const {
    return has_vectors_ ? stack(columns, -1) : columns[0];
  }
  // V' x
  SmallVector summed(const SmallVector& x) const {
    SmallVector sums = times(loadings_, x);
    for (Array& total : sums) total = sum(total);
    return sums;
  }

  bool has_vectors_;
  std::int64_t size_;
  SmallTriangle root_;
  SmallVector centre_;
  SmallMatrix loadings_;      // V', or nothing without an intercept
  SmallVector central_sums_;  // n + V' centre
  SmallMatrix overlap_;       // V' V
  SmallTriangle rest_;        // L
};

}  // namespace

std::unique_ptr<Conditional> column_conditional_of(const Effect& effect, const AffineView& view,
                                                   const Factors& factors) {
  return std::make_unique<OfColumns>(effect, view, factors);
}

}  // namespace tracery::detail::inline model
