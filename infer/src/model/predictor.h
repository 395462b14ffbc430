// Machine code for some arrays of a model's trace, run for each draw of a block.
#pragma once

#include "compiler/src/executable.h"
#include "infer/src/model/forward_model.h"

namespace tracery::detail {

class Predictor {
 public:
  struct Result {
    Variable variable;  // takes its name from the key
    Array value;
  };
  using Results = FrozenDict<Result>;
  using Report = std::function<Results(const Trace&)>;

  // `layout` is the [chain, draw] of all the draws to come, as far as is known.
  Predictor(ForwardModel model, const Report& report, const Shape& layout);

  const std::vector<Variable>& variables() const { return variables_; }
  // An array of shape [chain, draw, ...] for each variable. May run on several threads at once.
  Leaves operator()(const DrawBlock& block) const;

 private:
  Closure stage(const Report& report, const Shape& layout);
  std::vector<NewArray> allocate(const Shape& layout) const;
  [[noreturn]] void fail_on_size(const Shape& layout, const std::string& why) const;

  ForwardModel model_;
  std::vector<Variable> variables_;
  Executable executable_;
};

}  // namespace tracery::detail
