#pragma once

#include <tracery/model/compile_model.h>

#include "helpers/arrays.h"

namespace tracery::testing {

// What a sampler would see of a model at an unconstrained position.
inline std::pair<Array, Array> density_and_gradient(const std::function<void()>& model,
                                                    const Array& position) {
  const auto target = compile_model(model);
  if (static_cast<std::int64_t>(target->dimension()) != position.size()) {
    throw Error("the model has " + std::to_string(target->dimension()) + " coordinates");
  }
  std::vector<double> gradient(position.size());
  const double density = target->evaluator()->log_density(position.reals(), gradient);
  return {density, Array(gradient, position.shape())};
}

}  // namespace tracery::testing
