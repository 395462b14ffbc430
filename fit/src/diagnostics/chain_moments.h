// R-hat and effective sample size of one series, from the moments of its chains.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace tracery::detail::inline fit {

// Reusable for any number of series of one layout: two or more chains of two or more values.
class ChainMoments {
 public:
  ChainMoments(std::size_t chains, std::size_t length);
  ~ChainMoments();

  // Reads the chains, one after another, from the front of `series`.
  void load(std::span<const double> series);

  // Both are NaN for a constant series.
  double rhat() const;
  double ess();

 private:
  struct Spectrum;

  double* centred(std::size_t chain);
  double pooled_variance() const;
  double autocorrelation(std::size_t lag);
  void extend_autocovariances();
  void fill_autocovariances_by_fft();

  std::size_t chains_;
  std::size_t length_;
  std::vector<double> centred_;  // each chain, then a few zeros
  std::vector<double> means_;
  std::vector<double> autocovariances_;  // averaged over chains, for the lags needed so far
  double within_variance_ = 0;
  double variance_of_means_ = 0;
  std::unique_ptr<Spectrum> spectrum_;
};

}  // namespace tracery::detail::inline fit
