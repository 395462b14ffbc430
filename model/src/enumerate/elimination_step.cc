#include "enumerate/elimination_step.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <numeric>

#include "enumerate/repeats.h"

namespace tracery::detail::inline model {
namespace {

// Where a factor goes in a TableSum.
struct Placement {
  const Factor* factor;
  std::vector<int> axes;
  Indices targets;
};

bool holds(const Factor& factor, std::size_t site) {
  return std::ranges::find(factor.slots, site, &Slot::site) != factor.slots.end();
}

// For each row, the chosen states of its slots as one number.
Array joint_states(const std::vector<Slot>& slots, const Shape& extents, const Leaves& states,
                   std::int64_t rows) {
  Array joint = zeros({rows}, DType::i64);
  for (std::size_t k = 0; k < slots.size(); ++k) {
    joint = joint * extents[k] + take(states[slots[k].site], maximum(array(slots[k].elements), 0));
  }
  return joint;
}

// A site's scale, as from subsampling, counts its whole sum that often, and does not temper it.
Array unscaled(const Array& table, const Array& scale) {
  return table / where(scale > 0, scale, 1.0);
}

// The elements of a site in a scan, by step and by the chain that they are in.
struct Steps {
  explicit Steps(const EnumeratedSite& site)
      : length(site.shape[site.time.value_or(0)]),
        inner(site.shape.drop_first(site.time.value_or(0) + 1).elements()),
        chains(site.shape.elements() / length) {}

  std::int64_t step_of(std::int64_t element) const { return element / inner % length; }
  std::int64_t chain_of(std::int64_t element) const {
    return element / (inner * length) * inner + element % inner;
  }
  Array elements_of(const Array& by_step) const {
    return reshape(swapaxes(reshape(by_step, {length, chains / inner, inner}), 0, 1), {-1});
  }

  std::int64_t length, inner, chains;
};

class ChainRemover {
 public:
  ChainRemover(std::size_t site, EnumeratedSites sites)
      : sites_(sites), steps_(sites[site]), members_{site}, outer_(steps_.chains) {}

  // Whether the factors are those of a Markov chain.
  bool gather(const std::vector<Factor>& factors) {
    std::vector<const Factor*> own;
    for (std::size_t next = 0; next < members_.size(); ++next) {
      for (const Factor& factor : factors) {
        if (!holds(factor, members_[next]) || std::ranges::count(own, &factor) > 0) continue;
        own.push_back(&factor);
        for (const Slot& slot : factor.slots) {
          if (runs_alongside(sites_[slot.site]) && !member(slot.site))
            members_.push_back(slot.site);
        }
      }
    }
    return std::ranges::all_of(own, [&](const Factor* factor) { return place(*factor); }) &&
           order_ > 0;
  }

  EliminationStep remove(Combine combine) const {
    const Array scale = common_scale();
    const MarkovChains chains = tables(scale);
    const Shape extents = extents_of(outer_.slots(), sites_);
    const Array totals = reshape(chains.total(combine) * scale, extents + Shape{steps_.chains});
    const auto choose = [chains, extents, slots = outer_.slots(), members = members_,
                         sites = sites_, count = steps_.chains](Leaves& states, const Array& key) {
      const Array own = joint_states(slots, extents, states, count) * count + arange(count);
      Array path = MarkovChains{take(chains.first, own, -1), take(chains.local, own, -1),
                                take(chains.moves, own, -1)}
                       .path(key);
      for (auto member = members.rbegin(); member != members.rend(); ++member) {
        states[*member] = Steps(sites[*member]).elements_of(path % sites[*member].states);
        path = floor_divide(path, sites[*member].states);
      }
    };
    return {members_, {outer_.slots(), steps_.chains, totals}, choose};
  }

 private:
  // The axes of members count from the end, as -1 - (lag * members + later members).
  struct Placed : Placement {
    std::int64_t deepest_lag = 0;
  };

  bool runs_alongside(const EnumeratedSite& site) const {
    return site.time && Steps(site).length == steps_.length && Steps(site).chains == steps_.chains;
  }

  std::optional<int> member(std::size_t site) const {
    const auto found = std::ranges::find(members_, site);
    return found == members_.end() ? std::nullopt : std::optional<int>(found - members_.begin());
  }

  // A row belongs to its latest step. Each slot must have one lag in all rows.
  bool place(const Factor& factor) {
    Indices times(factor.rows);
    Indices chains(factor.rows, -1);
    for (const Slot& slot : factor.slots) {
      if (!member(slot.site)) continue;
      const Steps steps(sites_[slot.site]);
      for (std::int64_t row = 0; row < factor.rows; ++row) {
        const std::int64_t chain = steps.chain_of(slot.elements[row]);
        if (chains[row] >= 0 && chains[row] != chain) return false;
        chains[row] = chain;
        times[row] = std::max(times[row], steps.step_of(slot.elements[row]));
      }
    }
    Placed placed{{&factor, {}, times}};
    for (const Slot& slot : factor.slots) {
      const std::optional<int> index = member(slot.site);
      const std::optional<int> axis =
          index ? member_axis(slot, *index, placed) : outer_.add(slot, chains, placed.axes);
      if (!axis) return false;
      placed.axes.push_back(*axis);
    }
    for (std::int64_t row = 0; row < factor.rows; ++row) {
      placed.targets[row] =
          (times[row] - std::min<std::int64_t>(placed.deepest_lag, 1)) * steps_.chains +
          chains[row];
    }
    order_ = std::max(order_, placed.deepest_lag);
    placed_.push_back(std::move(placed));
    return true;
  }

  // The targets of `placed` are still the rows' steps.
  std::optional<int> member_axis(const Slot& slot, int index, Placed& placed) const {
    const Steps steps(sites_[slot.site]);
    const std::int64_t lag = placed.targets[0] - steps.step_of(slot.elements[0]);
    for (std::size_t row = 0; row < slot.elements.size(); ++row) {
      if (placed.targets[row] - steps.step_of(slot.elements[row]) != lag) return std::nullopt;
    }
    placed.deepest_lag = std::max(placed.deepest_lag, lag);
    return static_cast<int>(index - (lag + 1) * std::ssize(members_));
  }

  Array common_scale() const {
    const Array& first = sites_[members_[0]].scale;
    for (const std::size_t site : members_) {
      const Array& scale = sites_[site].scale;
      if (scale.is_concrete() && min(scale).item() == max(scale).item() &&
          max(scale).item() == max(first).item()) {
        continue;
      }
      refuse_to_enumerate(members_, sites_, "in a scan, the states need one fixed scale");
    }
    return max(first).item();
  }

  MarkovChains tables(const Array& scale) const {
    std::vector<std::size_t> axes = sites_of(outer_.slots());
    for (std::int64_t lag = 0; lag <= order_; ++lag) axes = joined(axes, members_);
    check_table_size(axes, steps_.length * steps_.chains, sites_);

    const Shape outer = extents_of(outer_.slots(), sites_);
    Shape now;
    for (const std::size_t site : members_) now.push_back(sites_[site].states);
    Shape past;
    for (std::int64_t lag = 0; lag < order_; ++lag) past = past + now;

    TableSum first(outer + now, steps_.chains);
    TableSum local(outer + now, steps_.length * steps_.chains);
    TableSum moves(outer + past + now, (steps_.length - 1) * steps_.chains);
    for (const Placed& placed : placed_) {
      const bool is_move = placed.deepest_lag > 0;
      std::vector<int> places = placed.axes;
      for (int& axis : places) {
        if (axis < 0) axis += outer.rank() + now.rank() + (is_move ? past.rank() : 0);
      }
      TableSum& sum = is_move                                            ? moves
                      : std::ranges::max(placed.targets) < steps_.chains ? first
                                                                         : local;
      sum.add(*placed.factor, places, placed.targets);
    }

    // From [outer, states, step, chain] to [step, states, outer and chain].
    const auto by_step = [&](const Array& table, const Shape& states, std::int64_t length) {
      const Array rows = with_rows(unscaled(table, scale), length * steps_.chains);
      const Shape split{outer.elements(), states.elements(), length, steps_.chains};
      return reshape(transpose(reshape(rows, split), {2, 1, 0, 3}),
                     Shape{length} + states + Shape{outer.elements() * steps_.chains});
    };
    const Shape states{now.elements()};
    const bool moves_repeat = steps_.chains % moves.table().shape().back() == 0;
    return {by_step(first.table(), states, 1)[0], by_step(local.table(), states, steps_.length),
            by_step(moves.table(), Shape{past.elements()} + states,
                    moves_repeat ? 1 : steps_.length - 1)};
  }

  EnumeratedSites sites_;
  Steps steps_;
  std::vector<std::size_t> members_;
  JointSlots outer_;  // the other sites, which have one element for a whole chain
  std::vector<Placed> placed_;
  std::int64_t order_ = 0;
};

}  // namespace

std::optional<EliminationStep> eliminate_independent(std::size_t site,
                                                     const std::vector<Factor>& factors,
                                                     EnumeratedSites sites, Combine combine) {
  const std::int64_t rows = sites[site].shape.elements();
  JointSlots others(rows);
  std::vector<Placement> placements;
  for (const Factor& factor : factors) {
    const auto own = std::ranges::find(factor.slots, site, &Slot::site);
    if (own == factor.slots.end()) continue;
    Placement placed{&factor, {}, own->elements};
    for (const Slot& slot : factor.slots) {
      if (slot.site == site && &slot != &*own) return std::nullopt;
      const auto axis = slot.site == site ? -1 : others.add(slot, own->elements, placed.axes);
      if (!axis) return std::nullopt;
      placed.axes.push_back(*axis);
    }
    for (int& axis : placed.axes) ++axis;
    placements.push_back(std::move(placed));
  }
  check_table_size(joined(std::vector{site}, sites_of(others.slots())), rows, sites);

  const Shape extents = extents_of(others.slots(), sites);
  TableSum sum(Shape{sites[site].states} + extents, rows);
  for (const auto& [factor, axes, targets] : placements) sum.add(*factor, axes, targets);
  Array table = sum.table();
  Array scale = compact(sites[site].scale);
  if (scale.size() > 1) {
    scale = broadcast_to(scale, sites[site].shape);
    table = with_rows(table, rows);
  }
  scale = reshape(scale, scale.size() > 1 ? Shape{rows} : Shape());
  table = unscaled(table, scale);

  const auto choose = [=, slots = others.slots()](Leaves& states, const Array& key) {
    const Array given = reshape(joint_states(slots, extents, states, rows), {1, 1, rows});
    const Array all = reshape(with_rows(table, rows), {table.shape()[0], extents.elements(), rows});
    const Array own = squeeze(take_along_axis(all, given, 1), 1);
    states[site] = argmax(own + choice_noise(key, own.shape()), 0);
  };
  return EliminationStep{
      {site}, {others.slots(), rows, combine_states(table, combine) * scale}, choose};
}

std::optional<EliminationStep> eliminate_chain(std::size_t site, const std::vector<Factor>& factors,
                                               EnumeratedSites sites, Combine combine) {
  if (!sites[site].time) return std::nullopt;
  ChainRemover chain(site, sites);
  return chain.gather(factors) ? std::optional(chain.remove(combine)) : std::nullopt;
}

}  // namespace tracery::detail::inline model
