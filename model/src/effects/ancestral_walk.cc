#include "effects/ancestral_walk.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/control.h"
#include "core/internal_ops.h"

namespace tracery::detail::inline model {
namespace {

// Computes a program's values as they are asked for. One that needs an input which has no value yet
// has none either.
class LazyValues {
 public:
  LazyValues(const Program& program, std::function<Array(std::size_t input)> input)
      : input_(std::move(input)),
        values_(program.types.size()),
        makers_(program.types.size()),
        inputs_(program.types.size()) {
    for (std::size_t i = 0; i < program.inputs.size(); ++i) inputs_[program.inputs[i]] = i;
    for (const Equation& equation : program.equations) {
      for (const ValueId id : equation.results) makers_[id] = &equation;
    }
  }

  const Equation* maker(ValueId id) const { return makers_[id]; }

  // Without recursion, since a C++ loop may leave a chain of any length.
  Array operator()(ValueId wanted) {
    for (std::vector<ValueId> pending{wanted}; !values_[wanted].has_value();) {
      const Equation* equation = makers_[pending.back()];
      if (equation == nullptr) {
        values_[pending.back()] = input_(inputs_[pending.back()]);
        if (!values_[pending.back()].has_value()) return {};
      } else if (!values_[pending.back()].has_value()) {
        const std::size_t before = pending.size();
        for (const ValueId id : equation->operands) {
          if (!values_[id].has_value()) pending.push_back(id);
        }
        if (pending.size() > before) continue;
        const OriginScope origin(equation->origin);
        const Leaves operands = pick(values_, equation->operands);
        const Call call{equation->op, operands, equation->attributes};
        assign(values_, equation->results,
               is_control(call.op) ? apply_control(call) : Leaves{apply_op(call)});
      }
      pending.pop_back();
    }
    return values_[wanted];
  }

 private:
  std::function<Array(std::size_t)> input_;
  Leaves values_;
  std::vector<const Equation*> makers_;
  std::vector<std::size_t> inputs_;
};

// The side of link `k`, with its elements where those of the latent are that they meet.
Array aligned(const Effect& effect, std::size_t k, Array side) {
  const std::vector<Link>& links = effect.links;
  if (links[k].is_matrix()) return side;
  if (side.size() == 1) return reshape(side, {});
  const int rank = links[k].shape.rank();
  side = reshape(side, side.shape().padded(std::max(rank, side.rank())).last(rank));
  for (std::size_t j = k; j-- > 0;) {
    if (links[j].in_body != links[k].in_body) break;
    if (links[j].op() == Op::transpose) {
      const Shape& axes = links[j].equation->attributes.as<attr::Permutation>().axes;
      Shape back = axes;
      for (int axis = 0; axis < axes.rank(); ++axis) back[axes[axis]] = axis;
      side = transpose(side, back);
    } else if (links[j].shape != links[j + 1].shape) {
      side = reshape(broadcast_to(side, links[j + 1].shape), links[j].shape);
    }
  }
  return side;
}

// Hides that a value may be infinite, for which each product in a loop's gradient would get a
// guard. Where it is, so is the effect.
Array taken_as_finite(const Array& x) {
  if (!x.has_value() || x.dtype() != DType::f64) return x;
  const auto same = [](Arrays, const Array&, Arrays tangent) { return Leaves{tangent[0]}; };
  return with_derivative(x, Leaves{x}, {false, same});
}

class Walk {
 public:
  Walk(const Closure& density, const std::vector<Effect>& effects, Arrays latents,
       const std::vector<Leaves>& arrays, const Visit& visit)
      : program_(*density.program),
        effects_(effects),
        arrays_(arrays),
        visit_(visit),
        inputs_(joined(latents, density.captures)),
        values_(program_, std::bind_front(&Walk::input, this)),
        waits_for_(program_.types.size()),
        results(effects.size()),
        followed(effects.size()),
        is_used(inputs_.size()) {
    for (std::size_t e = 0; e < effects.size(); ++e)
      waits_for_[program_.inputs[effects[e].latent]] = e + 1;
    for (const Equation& equation : program_.equations) {
      // Another process may stand behind an external op, and expect one call for each gradient.
      std::size_t latest = equation.op == Op::external ? SIZE_MAX : 0;
      for (const ValueId id : equation.operands) latest = std::max(latest, waits_for_[id]);
      for (const ValueId id : equation.results) waits_for_[id] = latest;
    }
    std::map<const Equation*, std::vector<std::size_t>> in_scans;
    for (std::size_t e = 0; e < effects.size(); ++e) in_scans[effects[e].scan].push_back(e);
    for (std::size_t e = 0; e < effects.size(); ++e) {
      if (effects[e].scan == nullptr) {
        effects[e].is_series ? visit_steps({e}) : visit_whole(e);
      } else if (in_scans[effects[e].scan][0] == e) {
        visit_steps(in_scans[effects[e].scan]);
      }
    }
  }

 private:
  class Steps;

  Array input(std::size_t k) {
    is_used[k] = true;
    return inputs_[k];
  }

  // Has no value if it depends on that effect or on a later one.
  Array before(std::size_t effect, ValueId id) {
    return waits_for_[id] <= effect ? values_(id) : Array();
  }

  // Of those that come before it.
  Array sum_of_parents(std::size_t e) {
    Array sum;
    for (const auto& [id, scale_id, entries] : effects_[e].parents) {
      const Array table = before(e, id);
      const Array scale = scale_id ? before(e, *scale_id) : Array(1.0);
      if (!table.has_value() || !scale.has_value()) continue;
      const Array term =
          reshape(scale, {}) * (entries.has_value() ? table[entries] : reshape(table, {}));
      sum = sum.has_value() ? sum + term : term;
    }
    return sum;
  }

  void visit_whole(std::size_t e) {
    const Effect& effect = effects_[e];
    AffineView view(inputs_[effect.latent].shape(), effect.axis);
    for (const Link& link : effect.links) {
      const Array side = link.side ? before(e, *link.side) : Array(0.0);
      if (!side.has_value()) break;
      view.follow(link, aligned(effect, followed[e]++, as_real(side)));
    }
    if (const Array sum = sum_of_parents(e); sum.has_value())
      view.add_parents(sum, effect.is_centred);
    results[e] = visit_(e, view, arrays_[e]);
    inputs_[effect.latent] = results[e][0];
  }

  void visit_steps(const std::vector<std::size_t>& members);

  const Program& program_;
  const std::vector<Effect>& effects_;
  const std::vector<Leaves>& arrays_;
  const Visit& visit_;
  Leaves inputs_;
  LazyValues values_;
  std::vector<std::size_t> waits_for_;  // by value, how many effects must come first

 public:
  std::vector<Leaves> results;
  std::vector<std::size_t> followed;  // by effect, the links whose sides could be computed
  Flags is_used;                      // by input, whether a view depends on it
};

// A loop like the model's scan, with just what the views need of it. Densities are computed after a
// scan, from what it stacks, so elementwise work around it is drawn into the step.
class Walk::Steps {
 public:
  Steps(Walk& walk, std::size_t first)
      : walk_(walk),
        first_(first),
        scan_(walk.effects_[first].scan),
        length_(walk.inputs_[walk.effects_[first].latent].shape()[0]),
        loop_(length_, scan_ != nullptr && layout().reverse) {
    if (scan_ != nullptr) body_.emplace(layout().body, std::bind_front(&Steps::body_input, this));
  }

  Leaves visit(std::size_t e) {
    const Effect& effect = walk_.effects_[e];
    const Shape whole = walk_.inputs_[effect.latent].shape();
    AffineView view(whole.drop_first(1), effect.axis);
    std::vector<std::pair<std::size_t, AffineView>> sums;
    for (std::size_t& k = walk_.followed[e]; k < effect.links.size(); ++k) {
      const Link& link = effect.links[k];
      if (link.op() == Op::cumsum) {
        view.add(loop_.carry(0.0));
        sums.emplace_back(carries_.size(), view);
        carries_.emplace_back();
      }
      const Array side = link.side ? side_of(effect, k) : Array(0.0);
      if (!side.has_value()) break;
      view.follow(link, as_real(side));
    }
    Leaves arrays;
    for (const Array& array : walk_.arrays_[e]) arrays.push_back(loop_.element(array));
    const Leaves results = walk_.visit_(e, view, arrays);
    steps_[walk_.program_.inputs[effect.latent]] = results[0];
    for (const auto& [carry, sum] : sums) carries_[carry].next = sum.at(results[0]);
    return results;
  }

  // Nothing if a carry needs what no step can have.
  std::optional<Leaves> finish(Arrays outputs) {
    Leaves next;
    while (next.size() < carries_.size()) {
      const Carry carry = carries_[next.size()];
      next.push_back(carry.next.has_value() ? carry.next : body_output(carry.number));
      if (!next.back().has_value()) return std::nullopt;
    }
    return part(loop_.finish_scan(next, outputs), next.size(), next.size() + outputs.size());
  }

 private:
  struct Carry {
    std::size_t number = 0;  // in the scan
    Array next{};            // of a running sum
  };

  LoopLayout layout() const { return {Op::scan, scan_->attributes}; }
  Array body_output(std::size_t k) { return (*body_)(layout().body.outputs[k]); }

  Array side_of(const Effect& effect, std::size_t k) {
    const Link& link = effect.links[k];
    const Shape& whole = walk_.inputs_[effect.latent].shape();
    if (link.is_matrix() && effect.axis == -whole.rank()) return {};  // it mixes the steps
    const Array side = link.in_body ? (*body_)(*link.side) : walk_.before(first_, *link.side);
    if (side.has_value()) {
      const Array placed = aligned(effect, k, side);
      return link.in_body || link.is_matrix() ? placed : row(placed);
    }
    const bool is_in_place = std::ranges::all_of(part(effect.links, 0, k + 1), [&](const Link& x) {
      return x.shape == whole && x.op() != Op::transpose && !x.is_matrix();
    });
    return !link.in_body && is_in_place ? step_of(*link.side, whole.rank()) : Array();
  }

  Array row(const Array& rows) {
    if (rows.rank() == 0) return rows;
    return rows.shape()[0] == 1 ? reshape(rows, rows.shape().drop_first(1)) : loop_.element(rows);
  }

  Array body_input(std::size_t input) {
    if (input == 0) return loop_.position();
    const ValueId operand = scan_->operands[input - 1];
    const Array known = taken_as_finite(walk_.before(first_, operand));
    if (input > layout().first_constant()) return known;
    if (input > layout().carries) {
      return known.has_value() ? loop_.element(known)
                               : step_of(operand, walk_.program_.types[operand].shape.rank());
    }
    if (!known.has_value()) return {};
    carries_.push_back({input - 1});
    return loop_.carry(known);
  }

  // This step's row of a value of the program, as an array of that rank has it.
  Array step_of(ValueId id, int rank) {
    if (const Array known = walk_.before(first_, id); known.has_value())
      return known.rank() < rank ? known : row(known);
    const Shape& shape = walk_.program_.types[id].shape;
    if (shape.rank() != rank || rank == 0 || shape[0] != length_) return {};
    if (const auto done = steps_.find(id); done != steps_.end()) return done->second;
    const Equation* maker = walk_.values_.maker(id);
    if (maker == nullptr) return {};
    if (maker == scan_) {
      const std::size_t k = std::ranges::find(maker->results, id) - maker->results.begin();
      return k < layout().carries ? Array() : body_output(k);
    }
    const bool is_view = maker->op == Op::reshape || maker->op == Op::broadcast;
    if (!is_view && !is_elementwise(maker->op)) return {};
    Leaves operands;
    for (const ValueId operand : maker->operands) {
      const int seen = maker->op == Op::reshape ? walk_.program_.types[operand].shape.rank() : rank;
      if (!operands.emplace_back(step_of(operand, seen)).has_value()) return {};
    }
    return steps_[id] = maker->op == Op::reshape ? reshape(operands[0], shape.drop_first(1))
                        : is_view                ? broadcast_to(operands[0], shape.drop_first(1))
                                  : apply_op({maker->op, operands, maker->attributes});
  }

  Walk& walk_;
  std::size_t first_;
  const Equation* scan_;  // null for running sums alone
  std::int64_t length_;
  Loop loop_;
  std::optional<LazyValues> body_;
  std::unordered_map<ValueId, Array> steps_;
  std::vector<Carry> carries_;
};

void Walk::visit_steps(const std::vector<std::size_t>& members) {
  Steps steps(*this, members[0]);
  Leaves outputs;
  for (const std::size_t e : members) outputs = joined(outputs, results[e] = steps.visit(e));
  const std::optional<Leaves> stacked = steps.finish(outputs);
  for (std::size_t next = 0; const std::size_t e : members) {
    if (!stacked) {
      followed[e] = 0;
      continue;
    }
    for (Array& result : results[e]) result = (*stacked)[next++];
    inputs_[effects_[e].latent] = results[e][0];
  }
}

}  // namespace

Ancestry in_ancestral_order(const Closure& density, std::vector<Effect> effects) {
  Flags is_free;
  // Leaving one out can split the group of a scan, so it goes on until a walk meets no obstacle.
  for (bool is_settled = effects.empty(); !is_settled;) {
    is_settled = true;
    stage_function(argument_types(density), [&](Arrays latents) {
      std::vector<Leaves> arrays;
      arrays.reserve(effects.size());
      for (const Effect& effect : effects) arrays.push_back({latents[effect.latent]});
      const Visit same = [](std::size_t, const AffineView&, Arrays x) { return Leaves{x[0]}; };
      const Walk walk(density, effects, latents, arrays, same);
      for (std::size_t e = 0; e < effects.size(); ++e) {
        is_settled = is_settled && walk.followed[e] == effects[e].links.size();
        effects[e].shorten(walk.followed[e]);
      }
      is_free = part(walk.is_used, 0, latents.size());
      is_free.flip();
      for (const Effect& effect : effects) is_free[effect.latent] = false;
      return Leaves();
    });
    std::erase_if(effects, [](const Effect& effect) { return !effect.matters(); });
  }
  return {effects, is_free};
}

std::vector<Leaves> walk_effects(const Closure& density, const std::vector<Effect>& effects,
                                 Arrays latents, const std::vector<Leaves>& arrays,
                                 const Visit& visit) {
  return Walk(density, effects, latents, arrays, visit).results;
}

}  // namespace tracery::detail::inline model
