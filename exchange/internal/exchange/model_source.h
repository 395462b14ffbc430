// A model as a function of its data, or as a saved program, and the methods on either.
#pragma once

#include <tracery/infer/nuts.h>
#include <tracery/infer/optimize.h>
#include <tracery/infer/svi.h>
#include <tracery/stan/stan_model.h>

#include <memory>
#include <string>

#include "exchange/whole_program.h"
#include "infer/run.h"
#include "model/table_prediction.h"

namespace tracery::detail::inline exchange {

struct ModelSource {
  std::string name{};
  // Of a saved program, this has the sites for outputs and predictions, and cannot be fitted.
  DataModel model{};
  bool takes_data = true;
  std::shared_ptr<const WholeProgram> saved{};

  // The data must outlive it.
  std::function<void()> on(const Data& data) const {
    if (!model) return {};
    return [model = model, &data] { model(data); };
  }
};

// A file whose name ends in .so is a model's shared object, whose code is run, and one that ends in
// .stan is a Stan program. Any other is a saved program, so what passes for data never runs.
ModelSource load_model_file(const std::string& path, const StanOptions& stan = {});
ModelSource source_of(WholeProgram program);

enum class Optimiser { map, laplace, pathfinder };

inline std::string_view name_of(Optimiser method) {
  return method == Optimiser::map ? "map" : method == Optimiser::laplace ? "laplace" : "pathfinder";
}

std::unique_ptr<Target> compile_from(const ModelSource& source, const Data& data);
mcmc::Starts starts_from(const ModelSource& source, const Data& data, const Target& target,
                         const NutsOptions& options);
Fit svi_from(const ModelSource& source, const Data& data, const SviOptions& options);
Fit optimize_from(const ModelSource& source, const Data& data, Optimiser method,
                  const OptimizeOptions& options);
Fit predict_from(const ModelSource& source, const Data& data, const TablePrediction& task);

}  // namespace tracery::detail::inline exchange
