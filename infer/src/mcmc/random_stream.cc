// Threefry bits, and normal draws from them by Marsaglia and Tsang's ziggurat.
#include "mcmc/random_stream.h"

#include <cmath>
#include <numbers>

#include "mcmc/simd.h"
#include "support/random_bits.h"

namespace tracery::mcmc {
namespace {

constexpr std::size_t blocks = std::tuple_size_v<RandomStream::Buffer> / 4;

// A block's four words are stored apart, which lets the compiler work on several blocks at once.
TRACERY_SIMD_CLONES void encrypt_counters(detail::Words4x64 key, std::uint64_t first,
                                          RandomStream::Buffer& words) {
  for (std::size_t i = 0; i < blocks; ++i) {
    const detail::Words4x64 block = detail::threefry_4x64({first + i, 0, 0, 0}, key);
    words[i] = block[0];
    words[i + blocks] = block[1];
    words[i + 2 * blocks] = block[2];
    words[i + 3 * blocks] = block[3];
  }
}

double bell(double x) { return std::exp(-0.5 * x * x); }

// Layers of equal area that cover the bell. Layer i reaches out to edge[i] and from height[i] up to
// height[i + 1]. Layer 0 is widened by the area of the tail.
struct Ziggurat {
  static constexpr std::size_t layers = 256;
  static constexpr double tail_start = 3.6541528853610088;  // makes the top layer end at height 1

  Ziggurat() {
    const double tail_area =
        std::sqrt(std::numbers::pi / 2) * std::erfc(tail_start / std::numbers::sqrt2);
    const double area = tail_start * bell(tail_start) + tail_area;
    edge[0] = area / bell(tail_start);
    edge[1] = tail_start;
    for (std::size_t i = 1; i < layers; ++i) {
      height[i] = bell(edge[i]);
      if (i + 1 < layers) edge[i + 1] = std::sqrt(-2 * std::log(height[i] + area / edge[i]));
    }
    height[layers] = 1;
  }

  std::array<double, layers + 1> edge{};
  std::array<double, layers + 1> height{};
};

double draw_tail(RandomStream& random) {
  while (true) {
    const double excess = -std::log(random.uniform()) / Ziggurat::tail_start;
    if (-2 * std::log(random.uniform()) > excess * excess) return Ziggurat::tail_start + excess;
  }
}

double draw_normal(const Ziggurat& ziggurat, RandomStream& random) {
  while (true) {
    // The low bits choose the layer; the top 53 give a signed place in it.
    const std::uint64_t word = random.bits();
    const std::size_t layer = word % Ziggurat::layers;
    const double place = static_cast<double>(static_cast<std::int64_t>(word) >> 11) * 0x1p-52;
    const double x = place * ziggurat.edge[layer];
    if (std::abs(x) < ziggurat.edge[layer + 1]) [[likely]] {
      return x;
    }
    if (layer == 0) return std::copysign(draw_tail(random), x);
    const double floor = ziggurat.height[layer];
    if (floor + random.uniform() * (ziggurat.height[layer + 1] - floor) < bell(x)) return x;
  }
}

}  // namespace

void RandomStream::fill_normal(std::span<double> draws) {
  static const Ziggurat ziggurat;
  for (double& draw : draws) draw = draw_normal(ziggurat, *this);
}

void RandomStream::refill() {
  encrypt_counters({seed_, chain_, 0, 0}, counter_, buffer_);
  counter_ += blocks;
  used_ = 0;
}

}  // namespace tracery::mcmc
