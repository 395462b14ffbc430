// Registered structs for the tests.
#pragma once

#include <tracery/pytree/pytree.h>

namespace tracery::testing {

struct Point {
  bool operator==(const Point&) const = default;
  double x = 0, y = 0;
  TRACERY_NAMED_TUPLE(Point, x, y);
};

struct Layer {
  bool operator==(const Layer&) const = default;
  std::string activation;
  std::vector<Point> points;
  double rate = 0;
  std::optional<double> bias;
  TRACERY_DATACLASS(Layer, (points, bias), (activation, rate));
};

}  // namespace tracery::testing
