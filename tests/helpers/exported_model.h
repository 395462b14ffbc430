// An exported model against the same model in the JIT.
#pragma once

#include <tracery/model/compile_model.h>

#include "helpers/arrays.h"
#include "helpers/cpp_library.h"

namespace tracery::testing {

// At seeded positions. `data` is for a model that has data passed in.
inline void expect_same_model(const CppLibrary& library, const std::string& prefix,
                              const Target& target, const void* const* data = nullptr) {
  SCOPED_TRACE(prefix);
  const int dimension = library.call<int>(prefix + "_dimension");
  ASSERT_EQ(dimension, target.dimension());
  std::int64_t count = 0;
  for (const Variable& variable : target.variables()) count += variable.shape.elements();
  ASSERT_EQ(library.call<int>(prefix + "_parameter_count"), count);
  const auto evaluator = target.evaluator();
  for (const int seed : {1, 2, 3}) {
    const std::vector<double> position = seeded(seed, {dimension}).to_vector();
    const auto call = [&]<class Result>(const std::string& name, Result& result, double* out) {
      result = data != nullptr
                   ? library.call<Result>(prefix + name + "_given", data, position.data(), out)
                   : library.call<Result>(prefix + name, position.data(), out);
    };
    std::vector<double> found(dimension);
    std::vector<double> expected(dimension);
    double density = 0;
    call("_log_density", density, found.data());
    EXPECT_TRUE(std::isfinite(density));
    EXPECT_TRUE(close(density, evaluator->log_density(position, expected), 1e-10, 1e-10));
    EXPECT_TRUE(close(Array(found, {dimension}), Array(expected, {dimension}), 1e-10, 1e-10));

    found.resize(count);
    expected.resize(count);
    int status = 1;
    call("_constrain", status, found.data());
    evaluator->constrain(position, expected);
    EXPECT_EQ(status, 0);
    EXPECT_TRUE(close(Array(found, {count}), Array(expected, {count}), 1e-10, 1e-10));
  }
}

}  // namespace tracery::testing
