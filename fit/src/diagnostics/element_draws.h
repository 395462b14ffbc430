// An array of shape [chain, draw, ...], read one element at a time.
#pragma once

#include <tracery/core/shaping.h>

#include <string>
#include <vector>

#include "core/origin.h"

namespace tracery::detail::inline fit {

class ElementDraws {
 public:
  // `subject` begins the message of an error.
  ElementDraws(const std::string& subject, const Array& draws, std::int64_t least_draws = 1) {
    if (draws.rank() < 2) {
      throw Error(text(subject, ": needs draws of shape [chain, draw, ...], not ", draws.shape()));
    }
    const std::int64_t count = draws.shape().first(2).elements();
    if (count < least_draws) {
      throw Error(text(subject, ": needs at least ", least_draws,
                       least_draws == 1 ? " draw" : " draws", ", but the shape is ",
                       draws.shape()));
    }
    shape_ = draws.shape().drop_first(2);
    by_element_ = transpose(reshape(draws, {count, shape_.elements()}));
  }

  // Of one draw.
  const Shape& shape() const { return shape_; }
  // The chains one after another. Elements count in row-major order.
  std::vector<double> operator[](std::int64_t element) const {
    return by_element_[element].to_vector();
  }
  // Those of neighbouring elements, one after another. They share their cache lines.
  std::vector<double> run(std::int64_t begin, std::int64_t end) const {
    const Array by_draw = transpose(by_element_.slice(begin, end));
    return transpose(Array(by_draw.to_vector(), by_draw.shape())).to_vector();
  }

 private:
  Shape shape_;
  Array by_element_;
};

}  // namespace tracery::detail::inline fit
