// scan, while_loop, fori_loop and vmap as users call them: on pytrees, and with sites.
#include "control/user_loops.h"

#include <tracery/core/control_flow.h>
#include <tracery/core/ops.h>
#include <tracery/core/transforms.h>

#include "core/control.h"
#include "core/effects.h"

namespace tracery::detail::inline core {
namespace {

std::string leaf_name(const char* root, const Flat& tree, std::size_t leaf) {
  return root + to_string(tree.def.paths()[leaf]);
}

Frame frame_of(FrameKind kind, Loop& loop, std::int64_t length) {
  return {.kind = kind,
          .length = length,
          .position = loop.position(),
          .element = [&loop](const Array& series) { return loop.element(series); }};
}

// Checks that every leaf has `length` rows, or finds that length.
void agree_on_length(const char* op, const Flat& series, std::optional<std::int64_t>& length) {
  for (std::size_t i = 0; i < series.leaves.size(); ++i) {
    const Shape& shape = series.leaves[i].shape();
    if (shape.empty()) {
      fail(op, ": ", leaf_name("input", series, i), " is a scalar, but needs an axis to run along");
    }
    if (length && shape[0] != *length) {
      fail(op, ": ", leaf_name("input", series, i), " has ", shape[0], " rows, but the length is ",
           *length);
    }
    length = shape[0];
  }
}

// Gives the next carry the types of the first. Where it is the first that has the narrower type,
// as when a sum of reals starts from 0, widens that and returns false: the body is staged again.
bool settle_types(const char* op, Flat& init, Flat& next) {
  if (init.def != next.def) {
    fail(op, ": the carry changes its structure: ", tree::describe_mismatch(init.def, next.def));
  }
  bool settled = true;
  for (std::size_t i = 0; i < init.leaves.size(); ++i) {
    Array& first = init.leaves[i];
    if (first.shape() != next.leaves[i].shape()) {
      fail(op, ": ", leaf_name("carry", init, i), " changes shape: it enters the step as ",
           type_of(first), " and leaves as ", type_of(next.leaves[i]));
    }
    const DType dtype = std::max(first.dtype(), next.leaves[i].dtype());
    settled = settled && first.dtype() == dtype;
    first = astype(first, dtype);
    next.leaves[i] = astype(next.leaves[i], dtype);
  }
  return settled;
}

Leaves carries_of(Loop& loop, const Flat& init) {
  Leaves carries;
  for (const Array& leaf : init.leaves) carries.push_back(loop.carry(leaf));
  return carries;
}

Array goes_on(const FlatFunction& condition, const Leaves& state) {
  const Flat result = condition(state);
  if (result.leaves.size() != 1) fail("while_loop: the condition must return one boolean");
  const Array flag = as_condition("while_loop: the condition", result.leaves[0]);
  // In a branch that is not taken, the loop might never end.
  const Array taken = branches_taken();
  return taken.has_value() ? flag && taken : flag;
}

}  // namespace

Array as_condition(const char* what, const Array& value) {
  if (value.size() != 1) {
    fail(what, " must be one boolean, not ", type_of(value), "; reduce it with all or any, or ",
         "choose element by element with where");
  }
  return astype(reshape(value, {}), DType::boolean);
}

std::pair<Flat, Flat> scan(const ScanStep& step, const Flat& init, const Flat& inputs,
                           const ScanOptions& options) {
  std::optional<std::int64_t> length = options.length;
  if (length && *length < 0) fail("scan: the length is ", *length, ", but must not be negative");
  agree_on_length("scan", inputs, length);
  if (!length) fail("scan: without inputs, give the length, as in {.length = 100}");
  const Origin origin = current_origin();
  for (Flat first = init;;) {
    Loop loop(*length, options.reverse);
    FrameScope frame(frame_of(FrameKind::scan, loop, *length));
    const Leaves carries = carries_of(loop, first);
    Leaves rows;
    for (const Array& leaf : inputs.leaves) rows.push_back(loop.element(leaf));
    auto [next, output] = step(carries, rows);
    const OriginScope at_the_call(origin);
    if (!settle_types("scan", first, next)) continue;

    const Leaves results = loop.finish_scan(next.leaves, joined(output.leaves, frame.close()));
    const std::size_t sites = carries.size() + output.leaves.size();
    frame.restore(Arrays(results).subspan(sites));
    frame.deliver();
    return {{part(results, 0, carries.size()), init.def},
            {part(results, carries.size(), sites), output.def}};
  }
}

Flat while_loop(const FlatFunction& condition, const FlatFunction& body, const Flat& init) {
  const Origin origin = current_origin();
  for (Flat first = init;;) {
    Array starts;
    {
      // Sites in the condition belong to the loop, also before its first step.
      const FrameScope frame(Frame{.kind = FrameKind::while_loop, .position = -1});
      starts = goes_on(condition, first.leaves);
    }
    Loop loop(0);
    FrameScope frame(Frame{.kind = FrameKind::while_loop, .position = loop.position()});
    loop.carry(starts);
    Flat next = body(carries_of(loop, first));
    const OriginScope at_the_call(origin);
    if (!settle_types("while_loop", first, next)) continue;

    const Array again = goes_on(condition, next.leaves);
    frame.close();
    const Leaves results = loop.finish_while(joined(Leaves{again}, next.leaves));
    frame.restore({});
    frame.deliver();
    return {part(results, 1, results.size()), init.def};
  }
}

Flat fori_loop(const Array& lower, const Array& upper, const FlatFunction& body, const Flat& init) {
  for (const Array& bound : {lower, upper}) {
    if (bound.rank() != 0 || bound.dtype() == DType::f64) {
      fail("fori_loop: the bounds must be integers, not ", type_of(bound));
    }
  }
  const Array start = astype(lower, DType::i64);
  if (lower.is_concrete() && upper.is_concrete()) {
    const ScanStep step = [&](const Leaves& state, const Leaves&) {
      return std::pair{body(joined(Leaves{start + open_frames().back()->position}, state)),
                       flat(none)};
    };
    return scan(step, init, flat(none), {maximum(upper - lower, 0).item<std::int64_t>()}).first;
  }
  const auto counted = [&](const Array& index, const Flat& state) {
    if (state.def != init.def) {
      fail("fori_loop: the carry changes its structure: ",
           tree::describe_mismatch(init.def, state.def));
    }
    return flat(joined(Leaves{index}, state.leaves));
  };
  const Leaves last =
      detail::while_loop(
          FlatFunction([&](const Leaves& state) { return flat(state[0] < upper); }),
          FlatFunction([&](const Leaves& state) { return counted(state[0] + 1, body(state)); }),
          counted(start, init))
          .leaves;
  return {part(last, 1, last.size()), init.def};
}

Flat vmap(const FlatFunction& f, const std::vector<Flat>& arguments, const VmapOptions& options) {
  if (!options.in_axes.empty() && options.in_axes.size() != arguments.size()) {
    fail("vmap: in_axes has ", options.in_axes.size(), " entries for ", arguments.size(),
         " arguments");
  }
  std::optional<std::int64_t> size;
  Leaves leaves;
  Flags mapped;
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const std::optional<int> axis = options.in_axes.empty() ? 0 : options.in_axes[k];
    Flat argument = arguments[k];
    if (axis && *axis != 0) {
      for (Array& leaf : argument.leaves) leaf = moveaxis(leaf, *axis, 0);
    }
    if (axis) agree_on_length("vmap", argument, size);
    leaves = joined(leaves, argument.leaves);
    mapped.resize(leaves.size(), axis.has_value());
  }
  if (!size) fail("vmap: there is no array to map over");

  Loop members(*size);
  FrameScope frame(frame_of(FrameKind::vmap, members, *size));
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    if (mapped[i]) leaves[i] = members.element(leaves[i]);
  }
  const Flat result = f(leaves);
  const Leaves stacked = members.finish_map(joined(result.leaves, frame.close()));
  frame.restore(Arrays(stacked).subspan(result.leaves.size()));
  frame.deliver();
  return {part(stacked, 0, result.leaves.size()), result.def};
}

}  // namespace tracery::detail::inline core
