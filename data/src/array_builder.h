// Makes an array from nested lists, met in reading order, working out its shape and type.
#pragma once

#include <tracery/core/array.h>

#include <cstdint>
#include <string>
#include <vector>

namespace tracery::detail::inline data {

class ArrayBuilder {
 public:
  ArrayBuilder() = default;
  explicit ArrayBuilder(std::size_t expected_size) : expected_size_(expected_size) {}

  void open_list();
  void close_list();
  void add_integer(std::int64_t number, DType dtype = DType::i64);
  void add_real(double number);

  std::int64_t size() const { return std::ssize(integers_) + std::ssize(reals_); }
  // " at [2][0]" for the next item, or nothing outside a list.
  std::string place() const;
  // The first way in which the lists failed to be rectangular; empty if they are.
  const std::string& raggedness() const { return raggedness_; }

  // Only if the lists are rectangular. Without elements the type is i64, which serves as an index
  // and promotes to a real.
  Array finish() &&;

 private:
  void count_number();
  void note_ragged(const std::string& found, const std::string& expected);

  std::size_t expected_size_ = 0;
  std::vector<std::int64_t> position_;  // items so far in each open list
  std::vector<std::int64_t> extents_;   // of the first list at each depth; -1 while it is open
  bool has_numbers_ = false;
  std::string raggedness_;
  DType dtype_ = DType::boolean;
  std::vector<std::int64_t> integers_;  // until the first real
  std::vector<double> reals_;
};

}  // namespace tracery::detail::inline data
