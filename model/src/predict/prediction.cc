#include <tracery/core/ops.h>

#include <cmath>

#include "core/interpreter.h"
#include "model/predictions.h"
#include "predict/forward_model.h"

namespace tracery::detail::inline model {

Prediction::Prediction(std::shared_ptr<const ForwardModel> model, const Report& report)
    : model_(std::move(model)) {
  closure_ = model_->stage([&](const Trace& sites, const Array& is_valid) {
    Leaves outputs;
    for (const auto& [name, result] : report(sites)) {
      variables_.push_back(result.variable);
      variables_.back().name = name;
      outputs.push_back(result.value);
    }
    outputs.push_back(is_valid);
    return outputs;
  });
  model_->check_latents(closure_);
}

Leaves Prediction::at(const Array& seed, const Values& draw) const {
  Leaves results = run(*closure_.program, joined(model_->arguments(seed, draw), closure_.captures));
  const Array is_valid = results.back();
  results.pop_back();
  for (Array& result : results) {
    if (result.dtype() == DType::f64 && !is_valid.is_concrete() && !result.is_concrete())
      result = where(is_valid, result, NAN);
  }
  return results;
}

}  // namespace tracery::detail::inline model
