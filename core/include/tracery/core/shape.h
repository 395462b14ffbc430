// The extents of an array, and its element type.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <span>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

// In the order of promotion.
enum class DType : std::uint8_t { boolean, u32, i64, f64 };

std::string to_string(DType dtype);
std::ostream& operator<<(std::ostream& out, DType dtype);

// A short list of integers, held without allocation.
class Shape {
  // Any integer type, so that a container's size() does not narrow between the braces.
  struct Extent {
    template <std::integral T>
    Extent(T extent) : value(static_cast<std::int64_t>(extent)) {}
    std::int64_t value;
  };

 public:
  using value_type = std::int64_t;
  using const_iterator = const std::int64_t*;
  static constexpr std::size_t max_rank = 10;

  Shape() = default;
  Shape(std::initializer_list<Extent> extents) {
    for (const Extent extent : extents) push_back(extent.value);
  }
  Shape(const std::vector<std::int64_t>& extents) : Shape(std::span(extents)) {}
  explicit Shape(std::span<const std::int64_t> extents);

  std::size_t size() const { return rank_; }
  int rank() const { return static_cast<int>(rank_); }
  bool empty() const { return rank_ == 0; }
  std::int64_t elements() const {
    std::int64_t product = 1;
    for (const std::int64_t extent : *this) product *= extent;
    return product;
  }

  std::int64_t operator[](std::size_t axis) const { return extents_[axis]; }
  std::int64_t& operator[](std::size_t axis) { return extents_[axis]; }
  std::int64_t back() const { return extents_[rank_ - 1]; }
  const std::int64_t* begin() const { return extents_.data(); }
  const std::int64_t* end() const { return extents_.data() + rank_; }
  void push_back(std::int64_t extent);

  Shape first(int count) const { return Shape(std::span(begin(), count)); }
  Shape last(int count) const { return Shape(std::span(end() - count, count)); }
  Shape drop_first(int count) const { return last(rank() - count); }
  Shape drop_last(int count) const { return first(rank() - count); }
  Shape with(int axis, std::int64_t extent) const;
  // Ones in front, up to the given rank.
  Shape padded(int rank) const;

  friend Shape operator+(const Shape& front, const Shape& back);  // concatenates
  friend bool operator==(const Shape& a, const Shape& b);

 private:
  std::array<std::int64_t, max_rank> extents_{};
  std::size_t rank_ = 0;
};

std::string to_string(const Shape& shape);  // "[2, 3]"
std::ostream& operator<<(std::ostream& out, const Shape& shape);

// NumPy's broadcasting.
bool broadcastable(const Shape& a, const Shape& b);
bool broadcasts_to(const Shape& from, const Shape& to);
Shape broadcast_shapes(const Shape& a, const Shape& b);

}  // namespace tracery
#pragma GCC visibility pop
