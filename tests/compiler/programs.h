// Staging and compiling functions with chosen passes, and looking at the outcome.
#pragma once

#include <functional>

#include "compiler/executable.h"
#include "core/interpreter.h"
#include "helpers/arrays.h"
#include "loops/lowering.h"
#include "passes/passes.h"

namespace tracery::testing {

using Function = std::function<Array(Array)>;

inline detail::Closure staged(const Function& f, const Shape& shape) {
  return detail::stage_function(std::vector{detail::Type{DType::f64, shape}},
                                [&](detail::Arrays in) { return detail::Leaves{f(in[0])}; });
}

// The value and gradient of a scalar function, through the passes as a sampler runs them.
inline detail::Closure with_gradient(const Function& f, const Shape& shape,
                                     detail::Switches switches = {}) {
  return detail::with_gradient(prepare_for_gradient(staged(f, shape), switches));
}

// Compiled with the pass and without, the value and gradient are those of the interpreter.
inline void expect_unchanged_by(detail::Pass pass, const Function& f, const Array& at,
                                double tolerance = 1e-11) {
  using namespace detail;
  const Closure plain = with_gradient(f, at.shape(), Switches::none());
  const Leaves expected = run(*plain.program, joined(Leaves{at}, plain.captures));
  for (const Switches switches : {Switches(), Switches().without(pass)}) {
    const Leaves found = Executable(with_gradient(f, at.shape(), switches), switches)({&at, 1});
    for (const int i : {0, 1}) {
      EXPECT_TRUE(close(found[i], expected[i], tolerance, tolerance))
          << (i == 0 ? "the value " : "the gradient ") << (switches.has(pass) ? "with" : "without");
    }
  }
}

inline detail::LoopProgram loops_of(const detail::Closure& closure,
                                    detail::Switches switches = {}) {
  return lower(*prepare_for_loops(closure, switches).program, switches);
}

// Nested statements included.
inline int count(const detail::Block& block,
                 const std::function<bool(const detail::Statement&)>& matches) {
  int found = 0;
  for (const detail::Statement& statement : block) {
    found += (matches(statement) ? 1 : 0) + count(statement.body, matches) +
             count(statement.otherwise, matches);
  }
  return found;
}

inline int count(const detail::LoopProgram& loops, detail::Statement::Kind kind) {
  return count(loops.body,
               [&](const detail::Statement& statement) { return statement.kind == kind; });
}

}  // namespace tracery::testing
