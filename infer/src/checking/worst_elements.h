#pragma once

#include <tracery/core/ops.h>
#include <tracery/fit/summary.h>

#include <cmath>
#include <string>

namespace tracery::detail::inline infer {

struct WorstElement {
  std::int64_t position;
  std::string name;
};

// The one of a site whose figure is highest. The site must have an element.
inline WorstElement worst_element(const std::string& site, const Array& figures) {
  const auto position = argmax(reshape(where(isnan(figures), -INFINITY, figures), {figures.size()}))
                            .item<std::int64_t>();
  return {position, VariableSummary{.variable = {site, figures.shape()}}.element_name(position)};
}

}  // namespace tracery::detail::inline infer
