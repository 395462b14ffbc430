#include "io/src/program/jax/lowering.h"

namespace tracery::detail {

std::optional<Leaves> lower_jax(const NamedCall& call) {
  if (call.op == "jit" || call.op == "pjit") return call.body("jaxpr").run(call.operands);
  return std::nullopt;
}

}  // namespace tracery::detail
