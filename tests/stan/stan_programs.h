// Running Stan programs in tests.
#pragma once

#include <gmock/gmock.h>
#include <tracery/handlers/handlers.h>
#include <tracery/model/compile_model.h>
#include <tracery/model/log_density.h>
#include <tracery/stan/stan_model.h>

#include "helpers/arrays.h"
#include "helpers/errors.h"
#include "helpers/targets.h"

namespace tracery::testing {

inline std::function<void()> stan(const std::string& source, const Data& data = {},
                                  const StanOptions& options = {}) {
  return [model = StanModel::from_text(source, "model.stan", options), data] { model(data); };
}

// With the parameters at these values.
inline Trace sites_at(const std::function<void()>& model, const Values& parameters = {}) {
  const Seed seed(1);
  const Substitute given(parameters);
  return trace(model);
}

// The variables of a compiled model, one after another.
inline Array values_at(const Target& target, const Array& position, std::uint64_t seed = 0) {
  std::int64_t count = 0;
  for (const Variable& variable : target.variables()) count += variable.shape.elements();
  std::vector<double> values(count);
  target.evaluator()->generate(position.reals(), seed, values);
  return array(values);
}

}  // namespace tracery::testing
