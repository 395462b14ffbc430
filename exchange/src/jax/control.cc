// JAX's loops and branches.
#include <tracery/core/ops.h>

#include <algorithm>

#include "core/control.h"
#include "core/effects.h"
#include "jax/rules.h"

namespace tracery::detail::inline exchange::jax {
namespace {

void expect_types(Arrays arrays, std::span<const Type> types) {
  const auto is_of = [](const Array& x, const Type& type) { return type_of(x) == type; };
  require(std::ranges::equal(arrays, types, is_of),
          "the types of its results and of its nested program's do not agree");
}

// The frame tells indexing that a branch which is not taken may hold any index.
Leaves branch_on(const Array& predicate, const std::function<Leaves(bool side)>& branch) {
  if (predicate.is_concrete()) return branch(predicate.item<bool>());
  return choose_branch(predicate, [&](bool side) {
    const FrameScope frame({.kind = FrameKind::branch, .predicate = side ? predicate : !predicate});
    return branch(side);
  });
}

// The operands are the constants, the carries, then the series.
Leaves scan(const NamedCall& call, std::int64_t longest) {
  const std::int64_t count = std::ssize(call.operands);
  const std::int64_t constants = count_in(call, "num_consts", count);
  const std::int64_t carries = count_in(call, "num_carry", count - constants);
  const std::int64_t length = count_in(call, "length", longest);
  require(carries <= std::ssize(call.result_types), "it has fewer results than carries");
  std::vector<Type> step_types = call.result_types;
  expect_types(part(call.operands, constants, constants + carries), part(step_types, 0, carries));
  const auto row_of = [&](const Shape& shape) {
    require(!shape.empty() && shape[0] == length, "shape ", shape, " does not have ", length,
            " rows");
    return shape.drop_first(1);
  };
  for (Type& output : std::span(step_types).subspan(carries)) output.shape = row_of(output.shape);

  Loop loop(length, flag(call, "reverse"));
  Leaves inputs = call.operands;
  for (Array& carry : std::span(inputs).subspan(constants, carries)) carry = loop.carry(carry);
  for (Array& series : std::span(inputs).subspan(constants + carries)) {
    row_of(series.shape());
    series = loop.element(series);
  }
  const Leaves outputs = call.body("jaxpr").run(inputs);
  expect_types(outputs, step_types);
  return loop.finish_scan(Arrays(outputs).first(carries), Arrays(outputs).subspan(carries));
}

// The condition is staged once, inside the loop, lest nested loops double the program at each
// level.
Leaves while_loop(const NamedCall& call) {
  const std::int64_t count = std::ssize(call.operands);
  const std::int64_t first_of_body = count_in(call, "cond_nconsts", count);
  const std::int64_t first_carry =
      first_of_body + count_in(call, "body_nconsts", count - first_of_body);
  Leaves state = part(call.operands, first_carry, count);
  expect_types(state, call.result_types);

  // Under vmap, each member of the batch has a flag, and keeps its state once that is false.
  Array flags;
  const auto goes_on = [&] {
    const Leaves found =
        call.body("cond_jaxpr").run(joined(part(call.operands, 0, first_of_body), state));
    require(found.size() == 1 && found[0].dtype() == DType::boolean,
            "its condition is not boolean");
    flags = found[0];
    return any(flags);
  };
  const auto step = [&] {
    Leaves next =
        call.body("body_jaxpr").run(joined(part(call.operands, first_of_body, first_carry), state));
    expect_types(next, call.result_types);
    for (std::size_t i = 0; i < next.size() && flags.rank() > 0; ++i) {
      const int rank = next[i].rank();
      require(rank >= flags.rank() && next[i].shape().first(flags.rank()) == flags.shape(),
              "its condition does not fit its state");
      const Shape members = flags.shape() + Shape().padded(rank - flags.rank());
      next[i] = astype(where(reshape(flags, members), next[i], state[i]), next[i].dtype());
    }
    return next;
  };

  if (all_concrete(call.operands)) {
    constexpr int most_steps = 100'000;
    for (int steps = 0; goes_on().item<bool>(); ++steps) {
      require(steps < most_steps, "a loop over data alone is past the limit of ", most_steps,
              " steps");
      state = step();
    }
    return state;
  }
  Loop loop(0);
  loop.carry(true);
  for (Array& carry : state) carry = loop.carry(carry);
  const Array again = goes_on();
  const Leaves next = branch_on(again, [&](bool side) { return side ? step() : state; });
  const Leaves last = loop.finish_while(joined(Leaves{again}, next));
  return part(last, 1, last.size());
}

// The branch among those from `begin` to before `end` that is nearest the index.
Leaves bisect_branches(const NamedCall& call, std::size_t begin, std::size_t end) {
  if (end - begin <= 1) {
    Leaves results = call.body("branches", begin).run(Arrays(call.operands).subspan(1));
    expect_types(results, call.result_types);
    return results;
  }
  const std::size_t middle = (begin + end) / 2;
  return branch_on(call[0] >= middle, [&](bool side) {
    return side ? bisect_branches(call, middle, end) : bisect_branches(call, begin, middle);
  });
}

Leaves cond(const NamedCall& call) {
  require(call[0].rank() == 0, "the index is ", type_of(call[0]), ", not a scalar");
  return bisect_branches(call, 0, call.attribute("branches").bodies.size());
}

// Which branch of a cond is meant for a CPU: one that says so, or else the last, which is for all.
Leaves platform_index(const NamedCall& call) {
  std::int64_t branch = 0;
  for (; has(call, text("platforms.", branch, ".0")); ++branch) {
    for (int k = 0; has(call, text("platforms.", branch, ".", k)); ++k) {
      if (call.text(text("platforms.", branch, ".", k)) == "cpu") return {branch};
    }
  }
  return {branch};
}

}  // namespace

Lowered lower_control(const NamedCall& call, std::int64_t longest_scan) {
  if (call.op == "scan") return scan(call, longest_scan);
  static const Rules<Leaves> rules{
      {"cond", cond}, {"platform_index", platform_index}, {"while", while_loop}};
  return apply_rule(rules, call.op, call);
}

}  // namespace tracery::detail::inline exchange::jax
