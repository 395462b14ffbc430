// NUTS on a model. It stands alone so that sampling a Target does not link the compiler.
#include <tracery/infer/nuts.h>
#include <tracery/model/compile_model.h>

#include "infer/run.h"
#include "model/initial_values.h"

namespace tracery {

Fit nuts(const std::function<void()>& model, const NutsOptions& options) {
  options.validate();
  const std::unique_ptr<Target> target = compile_model(model);
  return mcmc::run_nuts(*target, options, mcmc::find_starts(model, *target, options));
}

}  // namespace tracery
