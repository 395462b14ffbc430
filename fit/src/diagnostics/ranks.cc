#include "diagnostics/ranks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <iterator>
#include <numbers>
#include <numeric>

namespace tracery::detail::inline fit {
namespace {

constexpr int digit_bits = 11;
constexpr std::uint32_t digit_mask = (1U << digit_bits) - 1;

// Two digits that never decrease with the value: the leading bits of it as a float.
std::uint32_t coarse_key(double value) {
  // Adding zero gives both zeros one key.
  const auto bits = std::bit_cast<std::int32_t>(static_cast<float>(value) + 0.0F);
  const auto flipped = static_cast<std::uint32_t>(bits ^ (bits >> 31 | INT32_MIN));
  return flipped >> (32 - 2 * digit_bits);
}

double normal_quantile(double probability) {
  using namespace boost::math::policies;
  return -std::numbers::sqrt2 *
         boost::math::erfc_inv(2 * probability, policy<promote_double<false>>());
}

}  // namespace

Ranks::Ranks(std::size_t scored) : scored_(scored), score_table_(scored > 0 ? 2 * scored - 1 : 0) {
  for (std::size_t i = 0; i < scored; ++i) {
    const double rank = 1 + 0.5 * i;
    score_table_[i] = normal_quantile((rank - 0.375) / (scored + 0.25));
    score_table_[score_table_.size() - 1 - i] = -score_table_[i];
  }
}

// A comparison sort would take most of a summary's time, so a radix sort leaves it only the few
// draws that share a key.
void Ranks::sort(std::span<const double> draws, std::span<const double> centred) {
  sort_keys(centred);
  sorted_.resize(draws.size());
  for (std::size_t i = 0; i < draws.size(); ++i) {
    sorted_[i] = {draws[keys_[i].position], keys_[i].position};
  }
  sort_draws_with_equal_keys();
  if (scored_ == sorted_.size()) return;
  sorted_scored_.clear();
  std::ranges::copy_if(sorted_, std::back_inserter(sorted_scored_),
                       [&](const Entry& entry) { return entry.position < scored_; });
}

void Ranks::sort_keys(std::span<const double> centred) {
  keys_.resize(centred.size());
  keys_by_low_digit_.resize(centred.size());
  std::array<std::uint32_t, digit_mask + 1> by_low{};
  std::array<std::uint32_t, digit_mask + 1> by_high{};
  for (std::size_t i = 0; i < centred.size(); ++i) {
    const std::uint32_t digits = coarse_key(centred[i]);
    keys_[i] = {digits, static_cast<std::uint32_t>(i)};
    ++by_low[digits & digit_mask];
    ++by_high[digits >> digit_bits];
  }
  std::exclusive_scan(by_low.begin(), by_low.end(), by_low.begin(), 0U);
  std::exclusive_scan(by_high.begin(), by_high.end(), by_high.begin(), 0U);
  for (const Key key : keys_) keys_by_low_digit_[by_low[key.digits & digit_mask]++] = key;
  for (const Key key : keys_by_low_digit_) keys_[by_high[key.digits >> digit_bits]++] = key;
}

void Ranks::sort_draws_with_equal_keys() {
  for (std::size_t i = 1; i < sorted_.size(); ++i) {
    if (sorted_[i - 1].value <= sorted_[i].value) continue;
    std::size_t first = i - 1;
    while (first > 0 && keys_[first - 1].digits == keys_[i].digits) --first;
    while (i + 1 < keys_.size() && keys_[i + 1].digits == keys_[i].digits) ++i;
    std::sort(&sorted_[first], &sorted_[i] + 1,
              [](const Entry& a, const Entry& b) { return a.value < b.value; });
  }
}

double Ranks::quantile(double probability) const {
  const double place = probability * (sorted_.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const std::size_t above = std::min(below + 1, sorted_.size() - 1);
  return std::lerp(sorted_[below].value, sorted_[above].value, place - below);
}

std::span<const Ranks::Entry> Ranks::scored_entries() const {
  return scored_ == sorted_.size() ? sorted_ : sorted_scored_;
}

void Ranks::normal_scores(std::span<double> scores) const { score(scored_entries(), scores); }

void Ranks::folded_normal_scores(std::span<double> scores) {
  const std::span<const Entry> sorted = scored_entries();
  const double median = std::midpoint(sorted[(scored_ - 1) / 2].value, sorted[scored_ / 2].value);
  distances_.resize(scored_);
  folded_.resize(scored_);
  std::ranges::transform(sorted, distances_.begin(), [=](const Entry& entry) {
    return std::bit_cast<std::uint64_t>(std::abs(entry.value - median));
  });
  // The farthest of the remaining draws is always at one of their ends.
  std::size_t low = 0;
  std::size_t high = scored_ - 1;
  for (std::size_t rank = scored_; rank-- > 0;) {
    // Arithmetic, since a branch here would be a coin toss.
    const std::size_t takes_low = distances_[low] > distances_[high] ? 1 : 0;
    const std::size_t taken = high - takes_low * (high - low);
    folded_[rank] = {std::bit_cast<double>(distances_[taken]), sorted[taken].position};
    low += takes_low;
    high -= 1 - takes_low;
  }
  score(folded_, scores);
}

void Ranks::score(std::span<const Entry> sorted, std::span<double> scores) const {
  for (std::size_t first = 0; first < sorted.size();) {
    std::size_t last = first;
    while (last + 1 < sorted.size() && sorted[last + 1].value == sorted[first].value) ++last;
    const double shared = score_table_[first + last];
    for (; first <= last; ++first) scores[sorted[first].position] = shared;
  }
}

}  // namespace tracery::detail::inline fit
