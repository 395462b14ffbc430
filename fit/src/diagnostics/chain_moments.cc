#include "diagnostics/chain_moments.h"

#include <tracery/fit/diagnostics.h>

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <complex>
#include <limits>
#include <unsupported/Eigen/FFT>

namespace tracery::detail::inline fit {
namespace {

using Values = Eigen::Map<Eigen::ArrayXd>;
using ConstValues = Eigen::Map<const Eigen::ArrayXd>;

// Most series are cut within a few lags, each a dot product. This many cost about as much as the
// FFT that gives all of them.
constexpr std::size_t most_direct_lags = 96;

// One dot product waits on its loads and its own sums, so a pass takes several lags.
constexpr std::size_t lags_per_pass = 4;

// Adds the products of values[i] and values[i + lag + k] to sums[k], for i + lag < length. Reads
// up to `lags_per_pass` zeros after the values.
void add_lagged_products(const double* values, std::size_t length, std::size_t lag,
                         std::array<double, lags_per_pass>& sums) {
  using Pair = Eigen::Array2d;
  std::array<Pair, lags_per_pass> pairs;
  pairs.fill(Pair::Zero());
  for (std::size_t i = 0; i + lag < length; i += 2) {
    const Pair earlier = Pair::Map(values + i);
#pragma GCC unroll 4
    for (std::size_t k = 0; k < lags_per_pass; ++k) {
      pairs[k] += earlier * Pair::Map(values + i + lag + k);
    }
  }
  for (std::size_t k = 0; k < lags_per_pass; ++k) sums[k] += pairs[k].sum();
}

// Exact for equal values, so that a constant series has no variance at all.
double chain_mean(const ConstValues& values) { return values[0] + (values - values[0]).mean(); }

}  // namespace

struct ChainMoments::Spectrum {
  Eigen::FFT<double> fft{Eigen::FFT<double>::impl_type(), Eigen::FFT<double>::HalfSpectrum};
  std::vector<double> padded;
  std::vector<std::complex<double>> amplitudes;
  std::vector<std::complex<double>> power;
};

ChainMoments::ChainMoments(std::size_t chains, std::size_t length)
    : chains_(chains),
      length_(length),
      centred_(chains * (length + lags_per_pass)),
      means_(chains),
      spectrum_(std::make_unique<Spectrum>()) {}

ChainMoments::~ChainMoments() = default;

void ChainMoments::load(std::span<const double> series) {
  for (std::size_t chain = 0; chain < chains_; ++chain) {
    const ConstValues values(&series[chain * length_], length_);
    means_[chain] = chain_mean(values);
    Values(centred(chain), length_) = values - means_[chain];
  }
  const ConstValues means(means_.data(), chains_);
  variance_of_means_ = (means - chain_mean(means)).square().sum() / (chains_ - 1);
  autocovariances_.clear();
  extend_autocovariances();
  within_variance_ = autocovariances_[0] * length_ / (length_ - 1);
}

double* ChainMoments::centred(std::size_t chain) {
  return &centred_[chain * (length_ + lags_per_pass)];
}

double ChainMoments::pooled_variance() const { return autocovariances_[0] + variance_of_means_; }

double ChainMoments::rhat() const {
  if (pooled_variance() == 0) return Diagnostics::undefined;
  return std::sqrt(pooled_variance() / within_variance_);
}

// Geyer's initial monotone sequence: sums pairs of autocorrelations while they are positive,
// none larger than the one before.
double ChainMoments::ess() {
  if (pooled_variance() == 0) return Diagnostics::undefined;
  double even = 1;
  double pair = even + autocorrelation(1);
  double smallest_pair = std::numeric_limits<double>::infinity();
  double sum = 0;
  for (std::size_t lag = 2; lag + 2 < length_ && pair > 0; lag += 2) {
    smallest_pair = std::min(smallest_pair, pair);
    sum += smallest_pair;
    even = autocorrelation(lag);
    pair = even + autocorrelation(lag + 1);
  }
  // Half of the pair at the cut steadies the estimate for antithetic chains.
  const double last = even > 0 || pair >= 0 ? even : 0;
  const auto draws = static_cast<double>(chains_ * length_);
  return draws / std::max(2 * sum - 1 + last, 1 / std::log10(draws));
}

double ChainMoments::autocorrelation(std::size_t lag) {
  while (autocovariances_.size() <= lag) extend_autocovariances();
  return 1 - (within_variance_ - autocovariances_[lag]) / pooled_variance();
}

void ChainMoments::extend_autocovariances() {
  const std::size_t lag = autocovariances_.size();
  if (lag >= most_direct_lags) return fill_autocovariances_by_fft();
  std::array<double, lags_per_pass> sums{};
  for (std::size_t chain = 0; chain < chains_; ++chain) {
    add_lagged_products(centred(chain), length_, lag, sums);
  }
  for (const double sum : sums) autocovariances_.push_back(sum / (chains_ * length_));
}

void ChainMoments::fill_autocovariances_by_fft() {
  auto& [fft, padded, amplitudes, power] = *spectrum_;
  padded.assign(std::bit_ceil(2 * length_), 0);  // so that no lag wraps around
  power.assign(padded.size() / 2 + 1, 0);
  amplitudes.resize(power.size());
  for (std::size_t chain = 0; chain < chains_; ++chain) {
    std::copy_n(centred(chain), length_, padded.begin());
    fft.fwd(amplitudes.data(), padded.data(), std::ssize(padded));
    for (std::size_t i = 0; i < power.size(); ++i) power[i] += std::norm(amplitudes[i]);
  }
  fft.inv(padded.data(), power.data(), std::ssize(padded));
  for (std::size_t lag = autocovariances_.size(); lag < length_; ++lag) {
    autocovariances_.push_back(padded[lag] / (chains_ * length_));
  }
}

}  // namespace tracery::detail::inline fit
