// All that a target gives at one position, laid out as tests/interop/numpyro_examples.py does.
#pragma once

#include <tracery/infer/target.h>
#include <tracery/support/error.h>

#include <nlohmann/json.hpp>

namespace tracery::testing {

inline nlohmann::json figures_at(const Target& target, const std::vector<double>& position) {
  if (position.size() != target.dimension()) throw Error("the position has another dimension");
  const auto evaluator = target.evaluator();
  std::vector<double> gradient(position.size());
  const double log_density = evaluator->log_density(position, gradient);
  nlohmann::json figures{{"log_density", log_density}, {"gradient", gradient}};

  std::size_t size = 0;
  for (const Variable& variable : target.variables()) size += variable.shape.elements();
  std::vector<double> values(size);
  evaluator->constrain(position, values);
  auto next = values.begin();
  for (const Variable& variable : target.variables()) {
    figures["values"][variable.name] = std::vector(next, next + variable.shape.elements());
    next += variable.shape.elements();
  }
  return figures;
}

}  // namespace tracery::testing
