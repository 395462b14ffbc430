// What a program of SVI takes: params, and the random keys and subsamples of one draw.
#pragma once

#include <tracery/handlers/site.h>
#include <tracery/pytree/frozen_dict.h>

#include "compiler/executable.h"
#include "core/staging.h"
#include "mcmc/random_stream.h"

namespace tracery::detail::inline infer {

struct SviParam {
  Array input;
  Array start;  // unconstrained
  Constraint constraint;
};

// Adds inputs to a stage as a model and its guide ask for them. Both share those of a name.
class SviInputs {
 public:
  enum class Data { subsampled, whole };

  SviInputs(Stage& stage, Data data) : stage_(stage), data_(data) {}

  // As a handler's `process`: gives params and subsampled plates their values.
  void supply(Site& site);
  // The unconstrained value.
  Array param(const std::string& name, const Array& start,
              const Constraint& constraint = constraints::real);
  Array key(const std::string& name);
  // For what the model generates.
  Array seed();

  const FrozenDict<SviParam>& params() const { return params_; }
  bool subsamples() const { return !plates_.empty(); }
  // The params, then the keys, then the subsamples, then any seed.
  Leaves all() const;

 private:
  friend class SviCall;
  struct Subsample {
    Array input;
    std::int64_t size;
  };

  Stage& stage_;
  Data data_;
  FrozenDict<SviParam> params_;
  Values keys_;
  FrozenDict<Subsample> plates_;
  Array seed_;
};

// Makes every plate whole.
void forget_subsample(Site& site);

// Calls a program of such inputs, with fresh random ones each time.
class SviCall {
 public:
  // `params` holds them one after another, in their order, and must outlive it.
  SviCall(const Executable& program, const SviInputs& inputs, std::span<const double> params);

  void use_threads(int count) { call_.use_threads(count); }
  void set_result(std::size_t index, void* elements) { call_.set_result(index, elements); }
  void set_seed(std::uint64_t seed) { seed_[0] = static_cast<Word>(seed); }
  void run(mcmc::RandomStream& random);
  // Those of the last run.
  Leaves arguments() const;

 private:
  struct Subsample {
    void draw(mcmc::RandomStream& random);

    std::int64_t size;
    std::vector<std::int64_t> members;
  };

  Invocation call_;
  std::vector<std::pair<Type, const void*>> arguments_;
  std::vector<Word> keys_;
  std::vector<Word> seed_{0};  // on the heap, like the others, so that a move leaves it in place
  std::vector<Subsample> plates_;
};

}  // namespace tracery::detail::inline infer
