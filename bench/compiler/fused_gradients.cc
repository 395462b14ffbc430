// Built for this machine and with fast-math, under which the compiler reorders sums and calls the
// vector exp of libmvec.
#include "compiler/fused_gradients.h"

#include <algorithm>
#include <cmath>

namespace tracery::bench {
namespace {

constexpr int lanes = 4;
using Lanes = double __attribute__((vector_size(lanes * sizeof(double))));

double total(const Lanes& x) { return (x[0] + x[2]) + (x[1] + x[3]); }

// The rows are sorted by county beforehand, and each county is padded to whole vectors.
class Radon {
 public:
  Radon(int counties, const Column& county, const Column& log_uppm, const Column& floor,
        const Column& log_radon)
      : homes_(static_cast<double>(county.size())) {
    std::vector<std::vector<std::size_t>> members(counties);
    for (std::size_t i = 0; i < county.size(); ++i) {
      members[static_cast<std::size_t>(county[i])].push_back(i);
    }
    for (const std::vector<std::size_t>& rows : members) {
      for (std::size_t k = 0; k < rows.size(); ++k) {
        const std::size_t lane = k % lanes;
        Block& block = lane == 0 ? blocks_.emplace_back() : blocks_.back();
        block.present[lane] = 1;
        block.log_uppm[lane] = log_uppm[rows[k]];
        block.floor[lane] = floor[rows[k]];
        block.log_radon[lane] = log_radon[rows[k]];
      }
      ends_.push_back(blocks_.size());
    }
  }

  double operator()(const double* __restrict position, double* __restrict gradient) const {
    const double mu = position[0];
    const double sigma_alpha = std::exp(position[1]);
    const double sigma_y = std::exp(position[2]);
    const double precision = 1 / (sigma_y * sigma_y);
    const double beta_uppm = position[3];
    const double beta_floor = position[4];
    const double* z = position + 5;
    Lanes squares{};
    Lanes by_uppm{};
    Lanes by_floor{};
    double by_mu = 0;
    double by_spread = 0;
    double z_squares = 0;
    const Block* block = blocks_.data();
    for (std::size_t j = 0; j < ends_.size(); ++j) {
      const double alpha = mu + sigma_alpha * z[j];
      Lanes by_alpha{};
      for (const Block* end = blocks_.data() + ends_[j]; block != end; ++block) {
        const Lanes residual = block->log_radon - alpha * block->present -
                               beta_uppm * block->log_uppm - beta_floor * block->floor;
        squares += residual * residual;
        by_uppm += residual * block->log_uppm;
        by_floor += residual * block->floor;
        by_alpha += residual;
      }
      const double slope = precision * total(by_alpha);
      by_mu += slope;
      by_spread += slope * z[j];
      z_squares += z[j] * z[j];
      gradient[5 + j] = slope * sigma_alpha - z[j];
    }
    const double misfit = precision * total(squares);
    gradient[0] = by_mu - mu / 100;
    gradient[1] = 1 + sigma_alpha * (by_spread - sigma_alpha);
    gradient[2] = 1 - sigma_y * sigma_y + misfit - homes_;
    gradient[3] = precision * total(by_uppm) - beta_uppm / 100;
    gradient[4] = precision * total(by_floor) - beta_floor / 100;
    const double wide = (mu * mu + beta_uppm * beta_uppm + beta_floor * beta_floor) / 100;
    return position[1] + (1 - homes_) * position[2] -
           0.5 * (misfit + z_squares + wide + sigma_alpha * sigma_alpha + sigma_y * sigma_y);
  }

 private:
  struct Block {
    Lanes present{}, log_uppm{}, floor{}, log_radon{};
  };

  double homes_;
  std::vector<Block> blocks_;
  std::vector<std::size_t> ends_;  // of each county's blocks
};

// The likelihood and its slope share one exp, and a block of rows shares one log.
struct Wells {
  Column distance, arsenic, education, switched;

  double operator()(const double* __restrict beta, double* __restrict gradient) const {
    constexpr std::size_t block = 512;  // factors of at most 2 cannot overflow
    alignas(64) double logits[block];
    alignas(64) double smalls[block];
    double density = 0;
    double by_alpha = 0;
    double by_distance = 0;
    double by_arsenic = 0;
    double by_education = 0;
    for (std::size_t start = 0; start < switched.size(); start += block) {
      const std::size_t count = std::min(block, switched.size() - start);
      const double* x1 = &distance[start];
      const double* x2 = &arsenic[start];
      const double* x3 = &education[start];
      const double* y = &switched[start];
      for (std::size_t i = 0; i < count; ++i) {
        logits[i] = beta[0] + beta[1] * x1[i] + beta[2] * x2[i] + beta[3] * x3[i];
      }
      for (std::size_t i = 0; i < count; ++i) smalls[i] = std::exp(-std::abs(logits[i]));
      double product = 1;
      for (std::size_t i = 0; i < count; ++i) {
        const double small = smalls[i];
        const double slope = y[i] - (logits[i] > 0 ? 1 : small) / (1 + small);
        product *= 1 + small;
        density += y[i] * logits[i] - std::fmax(logits[i], 0.0);
        by_alpha += slope;
        by_distance += slope * x1[i];
        by_arsenic += slope * x2[i];
        by_education += slope * x3[i];
      }
      density -= std::log(product);
    }
    gradient[0] = by_alpha;
    gradient[1] = by_distance;
    gradient[2] = by_arsenic;
    gradient[3] = by_education;
    return density;
  }
};

// Only the recurrence and its adjoint are serial, at one multiply-add a step.
class Volatility {
 public:
  explicit Volatility(const Column& returns)
      : half_squares_(returns), states_(returns.size()), slopes_(returns.size()) {
    for (double& entry : half_squares_) entry *= entry / 2;
  }

  double operator()(const double* __restrict position, double* __restrict gradient) {
    const std::size_t steps = states_.size();
    const double mu = position[0];
    const double phi = std::tanh(position[1] / 2);
    const double sigma = std::exp(position[2]);
    const double* z = position + 3;
    const double damping = 1 - phi * phi;
    const double stationary = sigma / std::sqrt(damping);
    double* __restrict h = states_.data();
    double* __restrict slopes = slopes_.data();

    double state = h[0] = stationary * z[0];
    for (std::size_t t = 1; t < steps; ++t) h[t] = state = std::fma(phi, state, sigma * z[t]);
    for (std::size_t t = 0; t < steps; ++t) {
      slopes[t] = half_squares_[t] * std::exp(-mu - h[t]) - 0.5;
    }
    double by_mu = 0;
    double misfit = 0;
    for (std::size_t t = 0; t < steps; ++t) {
      by_mu += slopes[t];
      misfit += h[t] + z[t] * z[t];
    }
    double adjoint = 0;
    for (std::size_t t = steps; t-- > 0;) slopes[t] = adjoint = std::fma(phi, adjoint, slopes[t]);
    double by_phi = 0;
    double by_sigma = 0;
    for (std::size_t t = 1; t < steps; ++t) {
      by_phi += slopes[t] * h[t - 1];
      by_sigma += slopes[t] * z[t];
      gradient[3 + t] = sigma * slopes[t] - z[t];
    }

    const double by_first = slopes[0] * h[0];
    gradient[0] = by_mu - mu / 4;
    gradient[1] = 0.5 * (by_phi * damping + by_first * phi) - phi;
    gradient[2] = by_sigma * sigma + by_first + 1 - sigma * sigma;
    gradient[3] = stationary * slopes[0] - z[0];
    return std::log(damping) + position[2] - by_mu -
           0.5 * (misfit + static_cast<double>(steps) * mu + mu * mu / 4 + sigma * sigma);
  }

 private:
  Column half_squares_, states_, slopes_;
};

}  // namespace

FusedGradient fused_radon(int counties, const Column& county, const Column& log_uppm,
                          const Column& floor, const Column& log_radon) {
  return Radon(counties, county, log_uppm, floor, log_radon);
}

FusedGradient fused_wells(const Column& distance, const Column& arsenic, const Column& education,
                          const Column& switched) {
  return Wells{distance, arsenic, education, switched};
}

FusedGradient fused_volatility(const Column& returns) { return Volatility(returns); }

}  // namespace tracery::bench
