#include "passes/passes.h"

#include <cstdlib>
#include <map>

#include "core/interpreter.h"

namespace tracery::detail::inline compiler {
namespace {

void verify_if_asked(const Closure& closure, const char* when, std::string_view pass) {
  if (std::getenv("TRACERY_VERIFY") == nullptr) return;
  try {
    verify(*closure.program);
  } catch (const Error& error) {
    throw Error(text("jit: the program is unsound ", when, ' ', pass, ", ", error.what()));
  }
}

}  // namespace

Closure run_pass(std::string_view name, const Closure& closure, Closure (*pass)(const Closure&)) {
  verify_if_asked(closure, "before", name);
  Closure rewritten = pass(closure);
  verify_if_asked(rewritten, "after", name);
  return rewritten;
}

Closure run_pass(Pass pass, const Closure& closure, Switches switches) {
  static const std::map<Pass, Closure (*)(const Closure&)> rewrites{
      {Pass::reroll_loops, reroll_loops},
      {Pass::forward_stores, forward_stores},
      {Pass::drop_identities, drop_identities},
      {Pass::narrow_lookups, narrow_lookups},
      {Pass::trim_scans, trim_scans},
      {Pass::pool_rows, pool_rows},
      {Pass::tabulate_calls, tabulate_calls},
      {Pass::sparse_products, sparse_products},
      {Pass::banded_products, banded_products},
      {Pass::split_scans, split_scans},
      {Pass::compress_squares, compress_squares},
      {Pass::tile_segments, tile_segments},
      {Pass::expand_gamma, expand_gamma},
      {Pass::expand_normal_tail, expand_normal_tail},
      {Pass::unroll_axes, unroll_axes},
      {Pass::block_recurrences, block_recurrences},
      {Pass::simplify_sums, simplify_sums}};
  if (!switches.has(pass)) return closure;
  return run_pass(pass_names[static_cast<std::size_t>(pass)], closure, rewrites.at(pass));
}

Leaves apply_equation(const Call& call) {
  return is_control(call.op) ? apply_control(call) : Leaves{apply_op(call)};
}

Closure stage_equations(const Closure& closure, const Program& program,
                        const std::function<Leaves(std::size_t, const Call&)>& apply) {
  return stage_function(argument_types(closure), [&](Arrays arguments) {
    Leaves values = environment<Array>(program, joined(arguments, closure.captures));
    for (std::size_t i = 0; i < program.equations.size(); ++i) {
      const Equation& equation = program.equations[i];
      const OriginScope origin(equation.origin);
      assign(values, equation.results,
             apply(i, {equation.op, pick(values, equation.operands), equation.attributes}));
    }
    return pick(values, program.outputs);
  });
}

Closure prepare_for_gradient(Closure closure, Switches switches) {
  // Splitting first leaves the derivative little to recompute inside a loop.
  for (const Pass pass :
       {Pass::reroll_loops, Pass::forward_stores, Pass::split_scans, Pass::drop_identities,
        Pass::compress_squares, Pass::narrow_lookups, Pass::trim_scans, Pass::pool_rows,
        Pass::tabulate_calls, Pass::sparse_products, Pass::banded_products, Pass::tile_segments}) {
    closure = run_pass(pass, closure, switches);
  }
  return closure;
}

Closure with_stores_forwarded(const Closure& closure) {
  return run_pass(Pass::forward_stores, closure, Switches::from_environment());
}

Closure prepare_for_loops(Closure closure, Switches switches) {
  for (const Pass pass : {Pass::reroll_loops, Pass::forward_stores, Pass::split_scans,
                          Pass::expand_gamma, Pass::expand_normal_tail}) {
    closure = run_pass(pass, closure, switches);
  }
  closure = run_pass("expand_composites", closure, expand_composites);
  for (const Pass pass : {Pass::unroll_axes, Pass::block_recurrences, Pass::simplify_sums}) {
    closure = run_pass(pass, closure, switches);
  }
  return closure;
}

}  // namespace tracery::detail::inline compiler
