#include "array_builder.h"

#include <algorithm>
#include <utility>

#include "core/origin.h"

namespace tracery::detail::inline data {

void ArrayBuilder::open_list() {
  if (position_.size() == extents_.size()) {
    if (has_numbers_ && raggedness_.empty()) note_ragged("a list", "a number");
    extents_.push_back(-1);
  }
  position_.push_back(0);
}

void ArrayBuilder::close_list() {
  const std::int64_t length = position_.back();
  position_.pop_back();
  std::int64_t& extent = extents_[position_.size()];
  if (extent < 0) extent = length;
  if (extent != length && raggedness_.empty()) {
    note_ragged(text("a list of length ", length), text("one of length ", extent));
  }
  if (!position_.empty()) ++position_.back();
}

void ArrayBuilder::add_integer(std::int64_t number, DType dtype) {
  if (dtype_ == DType::f64) return add_real(static_cast<double>(number));
  dtype_ = std::max(dtype_, dtype);
  if (integers_.empty()) integers_.reserve(expected_size_);
  integers_.push_back(number);
  count_number();
}

void ArrayBuilder::add_real(double number) {
  if (dtype_ != DType::f64) {
    dtype_ = DType::f64;
    reals_.reserve(expected_size_);
    reals_.assign(integers_.begin(), integers_.end());
    integers_ = std::vector<std::int64_t>();
  }
  reals_.push_back(number);
  count_number();
}

void ArrayBuilder::count_number() {
  if (position_.size() != extents_.size() && raggedness_.empty()) note_ragged("a number", "a list");
  has_numbers_ = true;
  if (!position_.empty()) ++position_.back();
}

void ArrayBuilder::note_ragged(const std::string& found, const std::string& expected) {
  raggedness_ = text("it has ", found, place(), " where earlier items have ", expected);
}

std::string ArrayBuilder::place() const {
  std::string words = position_.empty() ? "" : " at ";
  for (const std::int64_t index : position_) words += text('[', index, ']');
  return words;
}

Array ArrayBuilder::finish() && {
  if (dtype_ == DType::f64) return {std::move(reals_), extents_};
  return {std::move(integers_), extents_, has_numbers_ ? dtype_ : DType::i64};
}

}  // namespace tracery::detail::inline data
