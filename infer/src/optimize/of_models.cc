// The optimisers on a model. They stand alone so that those on a Target do not link the compiler.
#include "infer/starts.h"
#include "model/initial_values.h"
#include "model/model_program.h"
#include "optimize/methods.h"

namespace tracery {
namespace {

using Method = decltype(&detail::find_mode);

Fit run_on_model(Method method, const std::function<void()>& model, const OptimizeOptions& options,
                 const detail::StagingOptions& staging, int starts) {
  options.validate();
  const detail::StagedModel staged(model, staging);
  const std::unique_ptr<Target> target = compile_staged(staged);
  const detail::StartPlan plan{.caller = staging.method, .given = options.init_values};
  return method(*target, options,
                find_starts(model, staged.latents(), *target, plan, starts, options.seed));
}

}  // namespace

Fit optimize(const std::function<void()>& model, const OptimizeOptions& options) {
  return run_on_model(
      detail::find_mode, model, options,
      {.method = "optimize", .jacobians = options.jacobian, .params_are_latent = true}, 1);
}

Fit laplace(const std::function<void()>& model, const OptimizeOptions& options) {
  return run_on_model(detail::run_laplace, model, options, {.method = "laplace"}, 1);
}

Fit pathfinder(const std::function<void()>& model, const OptimizeOptions& options) {
  return run_on_model(detail::run_pathfinder, model, options, {.method = "pathfinder"},
                      options.paths);
}

}  // namespace tracery
