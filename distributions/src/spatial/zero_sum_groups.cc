// The reflection of transforms::zero_sum, within each group. A group's last entry has no
// coordinate.
#include <tracery/core/ops.h>

#include <algorithm>
#include <cmath>

#include "bijectors.h"
#include "core/origin.h"

namespace tracery::detail::inline distributions {
namespace {

class ZeroSumGroups final : public Bijector {
 public:
  explicit ZeroSumGroups(const std::vector<std::int64_t>& groups)
      : set_(constraints::zero_sum_within(array(groups))),
        owners_(array(groups) + 1),
        count_(std::ranges::max(groups) + 2) {
    std::vector<std::int64_t> lasts(count_);
    for (std::int64_t i = 0; i < std::ssize(groups); ++i) lasts[groups[i] + 1] = i;
    lasts_ = array(lasts)[owners_];
    const Array is_last = owners_ > 0 && lasts_ == arange(groups.size());
    kept_ = argsort(is_last).slice(0, sum(!is_last).item<std::int64_t>());
    sources_ = where(is_last, kept_.size(), cumsum(astype(!is_last, DType::i64)) - 1);
    const Array roots = sqrt(segment_sum(ones(owners_.shape()), owners_, count_))[owners_];
    shares_ = where(owners_ == 0, 0.0, where(is_last, 1.0 / roots, 1.0 / (roots * (roots + 1.0))));
    returns_ = where(owners_ == 0, 0.0, 1.0 / (roots + 1.0));
  }

 private:
  std::string name() const override { return "zero_sum_within"; }
  int event_rank() const override { return 1; }
  Shape forward_shape(const Shape& x) const override {
    return x.with(x.rank() - 1, x.back() + owners_.size() - kept_.size());
  }
  Shape inverse_shape(const Shape& y) const override {
    if (y.empty() || y.back() != owners_.size())
      fail("a value of shape ", y, " does not fit the ", owners_.size(), " entries of its groups");
    return y.with(y.rank() - 1, kept_.size());
  }
  Constraint codomain(Parameters, const Constraint& domain) const override {
    return constraints::independent(set_, std::max(domain.event_rank() - 1, 0));
  }

  Array forward(Parameters, const Array& x) const override {
    const Array totals = moveaxis(segment_sum(moveaxis(x, -1, 0), owners_[kept_], count_), 0, -1);
    const Array padded = concatenate({x, zeros(x.shape().with(x.rank() - 1, 1))}, -1);
    return take(padded, sources_, -1) - shares_ * take(totals, owners_, -1);
  }
  Array inverse(Parameters, const Array& y) const override {
    return take(y - returns_ * take(y, lasts_, -1), kept_, -1);
  }
  Array log_det(Parameters, const Array& x) const override { return zeros(x.shape().drop_last(1)); }

  Constraint set_;
  Array owners_;  // the group of each entry, from 1; the free ones have 0
  std::int64_t count_;
  Array kept_;  // the entries that have a coordinate
  // For each entry: its group's last, its coordinate, and its share of the group's total and of the
  // last.
  Array lasts_, sources_, shares_, returns_;
};

}  // namespace

Transform onto_zero_sums(const std::vector<std::int64_t>& groups) {
  return Transform({{std::make_shared<const ZeroSumGroups>(groups)}});
}

}  // namespace tracery::detail::inline distributions
