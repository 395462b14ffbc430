// Vector: doubles that are aligned and padded with zeros, so that SIMD loops need no remainder.
#pragma once

#include <boost/align/aligned_allocator.hpp>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace tracery::mcmc {

class Vector {
 public:
  static constexpr std::size_t lanes = 4;

  explicit Vector(std::size_t size) : padded_((size + lanes - 1) / lanes * lanes), size_(size) {}

  std::size_t size() const { return size_; }
  double operator[](std::size_t i) const { return padded_[i]; }
  double& operator[](std::size_t i) { return padded_[i]; }
  std::span<const double> span() const { return {padded_.data(), size_}; }
  std::span<double> span() { return {padded_.data(), size_}; }

  // The elements and their padding, in groups of `lanes`. The padding must stay zero.
  std::size_t groups() const { return padded_.size() / lanes; }
  const double* data() const { return padded_.data(); }
  double* data() { return padded_.data(); }

  friend void swap(Vector& a, Vector& b) noexcept {
    a.padded_.swap(b.padded_);
    std::swap(a.size_, b.size_);
  }

 private:
  static constexpr std::size_t cache_line = 64;

  std::vector<double, boost::alignment::aligned_allocator<double, cache_line>> padded_;
  std::size_t size_;
};

}  // namespace tracery::mcmc
