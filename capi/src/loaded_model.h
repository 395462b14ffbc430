// A model with its data. All that follows from them is made when it is first asked for.
#pragma once

#include <tracery/c_api.h>

#include <array>
#include <future>
#include <mutex>

#include "compiler/executable.h"
#include "exchange/model_source.h"

namespace tracery::detail::inline capi {

// A target that any thread may call, since each call borrows an evaluator.
class SharedTarget {
 public:
  explicit SharedTarget(std::unique_ptr<Target> target) : target_(std::move(target)) {}

  const Target& target() const { return *target_; }

  template <class Work>
  void with_evaluator(const Work& work) {
    std::unique_ptr<Evaluator> evaluator = borrow();
    work(*evaluator);
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(evaluator));
  }

 private:
  std::unique_ptr<Evaluator> borrow();

  std::unique_ptr<Target> target_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Evaluator>> idle_;
};

// Some of a model's values, in Stan's order.
struct ValueList {
  std::string names{};
  std::vector<std::size_t> places{};  // of each value, among those that a target gives
};

struct Description {
  // The latents, and then the deterministic sites that are not generated, and those that are.
  const ValueList& values(bool transformed, bool generated) const {
    return lists[(transformed ? 1 : 0) + (generated ? 2 : 0)];
  }

  tracery_info info{};
  std::string coordinate_names{};
  std::array<ValueList, 4> lists{};
};

class LoadedModel {
 public:
  LoadedModel(ModelSource from, Data given_data);
  LoadedModel(const LoadedModel&) = delete;
  LoadedModel& operator=(const LoadedModel&) = delete;

  const WholeProgram& program() const { return *program_.get(); }
  const Description& description() const { return *description_.get(); }
  SharedTarget& target(bool jacobian) const { return *targets_[jacobian ? 1 : 0].get(); }
  void write_values(const ValueList& list, const double* position, std::uint64_t seed,
                    double* values) const;
  // From a position and a vector, to the log density and the product.
  const Executable& hessian_product(bool jacobian) const {
    return products_[jacobian ? 1 : 0].get();
  }

  const ModelSource source;
  const Data data;

 private:
  std::shared_future<std::shared_ptr<const WholeProgram>> program_;
  std::shared_future<std::unique_ptr<Description>> description_;
  std::array<std::shared_future<std::unique_ptr<SharedTarget>>, 2> targets_;
  std::array<std::shared_future<Executable>, 2> products_;
};

// JSON text or the path of a file, either of which may be null or empty.
Data data_in(const char* text_or_path);

}  // namespace tracery::detail::inline capi

// NOLINTNEXTLINE(readability-identifier-naming): a name of the C interface
struct tracery_model : tracery::detail::LoadedModel {
  using LoadedModel::LoadedModel;
};
