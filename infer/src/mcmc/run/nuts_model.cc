// NUTS on a model. It stands alone so that sampling a Target does not link the compiler.
#include <tracery/infer/compile_model.h>
#include <tracery/infer/nuts.h>

namespace tracery {

Fit nuts(const std::function<void()>& model, const NutsOptions& options) {
  options.validate();
  return nuts(*compile_model(model), options);
}

}  // namespace tracery
