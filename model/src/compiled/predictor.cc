#include "model/predictions.h"

#include <new>

#include "fit/draws.h"
#include "predict/forward_model.h"
#include "support/thread_pool.h"

namespace tracery::detail::inline model {

Predictor::Predictor(const Prediction& prediction, const Shape& layout)
    : model_(prediction.model_),
      variables_(prediction.variables_),
      executable_(within_limit(prediction.closure_, layout)) {}

const Closure& Predictor::within_limit(const Closure& closure, const Shape& layout) const {
  if (static_cast<double>(values_per_draw(variables_)) * layout.elements() > Array::max_size) {
    fail_on_size(layout, text("are past the limit of ", Array::max_size, " elements"));
  }
  return closure;  // NOLINT(bugprone-return-const-ref-from-parameter): it outlives the call
}

void Predictor::fail_on_size(const Shape& layout, const std::string& why) const {
  throw Error(text(model_->caller(), ": ", layout.elements(), " draws, each of ",
                   values_per_draw(variables_), " values, ", why,
                   "; ask for fewer draws or `sites`"));
}

std::vector<NewArray> Predictor::allocate(const Shape& layout) const {
  std::vector<NewArray> arrays;
  arrays.reserve(variables_.size());
  try {
    for (const Variable& variable : variables_) {
      arrays.emplace_back(Type{variable.dtype, layout + variable.shape});
    }
  } catch (const std::bad_alloc&) {
    fail_on_size(layout, "do not fit in memory");
  }
  return arrays;
}

void Predictor::run_rows(const DrawBlock& block, Arrays latents,
                         const std::vector<NewArray>& results, std::int64_t begin,
                         std::int64_t end) const {
  Invocation call(executable_);
  std::int64_t chain = 0;
  std::int64_t draw = 0;
  Word valid = 0;
  call.set_argument(ForwardModel::seed_counter, &model_->seed());
  call.set_argument(ForwardModel::chain_counter, &chain);
  call.set_argument(ForwardModel::draw_counter, &draw);
  call.set_result(results.size(), &valid);
  for (std::int64_t row = begin; row < end; ++row) {
    chain = block.first_chain + row / block.layout[1];
    draw = block.first_draw + row % block.layout[1];
    for (std::size_t i = 0; i < latents.size(); ++i) {
      const std::int64_t rows = latents[i].shape()[0] * latents[i].shape()[1];
      call.set_argument(ForwardModel::counters + i,
                        packed_words(latents[i]) + row % rows * (latents[i].size() / rows));
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
      call.set_result(i, results[i].words + row * variables_[i].shape.elements());
    }
    call.run();
    if (valid == 0) model_->explain_invalid(block, row);
  }
}

Leaves Predictor::operator()(const DrawBlock& block, int threads) const {
  const std::vector<NewArray> results = allocate(block.layout);
  const Leaves latents = model_->latents(block);
  const std::int64_t rows = block.layout.elements();
  // A thread takes longer to start than a small prediction does.
  constexpr double least_shared_work = 1e6;
  if (count_operations(*executable_.closure().program) * static_cast<double>(rows) <
      least_shared_work)
    threads = 1;
  for (const Array& draws : latents) packed_words(draws);  // packs them, once
  parallel_for(
      rows, rows / threads_or_processors(threads) + 1, threads,
      [&](std::int64_t begin, std::int64_t end) { run_rows(block, latents, results, begin, end); });

  Leaves arrays;
  arrays.reserve(results.size());
  for (const NewArray& result : results) arrays.push_back(result.array);
  return arrays;
}

}  // namespace tracery::detail::inline model
