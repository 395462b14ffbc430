#include "jax/lowering.h"

#include <tracery/core/shaping.h>

#include <algorithm>

#include "jax/rules.h"

namespace tracery::detail::inline exchange {

std::optional<Leaves> lower_jax(const NamedCall& call, std::int64_t longest_scan) {
  const auto is_empty = [](const Type& type) { return type.shape.elements() == 0; };
  if (std::ranges::all_of(call.result_types, is_empty)) {
    Leaves results;
    for (const auto& [dtype, shape] : call.result_types) results.push_back(zeros(shape, dtype));
    return results;
  }
  for (const auto lower : {jax::lower_elementwise, jax::lower_shaping, jax::lower_along_axes,
                           jax::lower_indexing, jax::lower_linalg, jax::lower_bits,
                           jax::lower_fourier, jax::lower_random, jax::lower_function}) {
    if (jax::Lowered results = lower(call)) return results;
  }
  return jax::lower_control(call, longest_scan);
}

}  // namespace tracery::detail::inline exchange
