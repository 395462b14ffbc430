// Sorts the draws of one number, once, for its quantiles and for both kinds of normal scores.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace tracery::detail::inline fit {

class Ranks {
 public:
  // Only the first `scored` draws get scores: splitting an odd chain leaves one draw out.
  explicit Ranks(std::size_t scored);

  // `centred` is a non-decreasing function of the finite `draws`, around 0 and below 4 in size.
  void sort(std::span<const double> draws, std::span<const double> centred);

  // Of all the draws, linearly interpolated.
  double quantile(double probability) const;

  // Each writes, at every draw's position, the normal quantile of its rank: among the draws, or
  // among their distances from the median. Tied draws share their mean rank.
  void normal_scores(std::span<double> scores) const;
  void folded_normal_scores(std::span<double> scores);

 private:
  struct Entry {
    double value;
    std::uint32_t position;
  };
  struct Key {
    std::uint32_t digits;
    std::uint32_t position;
  };

  std::span<const Entry> scored_entries() const;
  void sort_keys(std::span<const double> centred);
  void sort_draws_with_equal_keys();
  void score(std::span<const Entry> sorted, std::span<double> scores) const;

  std::size_t scored_;
  std::vector<double> score_table_;  // by twice the rank, from 0, since ties give half ranks
  std::vector<Entry> sorted_;
  std::vector<Entry> sorted_scored_;  // unused if every draw is scored
  std::vector<Entry> folded_;
  std::vector<Key> keys_;
  std::vector<Key> keys_by_low_digit_;
  std::vector<std::uint64_t> distances_;  // the doubles' bits, which compare alike but sooner
};

}  // namespace tracery::detail::inline fit
