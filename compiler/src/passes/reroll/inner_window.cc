#include "passes/reroll/inner_window.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "core/internal_ops.h"
#include "passes/passes.h"
#include "passes/reroll/entry_accesses.h"
#include "passes/reroll/row_lookup.h"
#include "passes/scan_steps.h"

namespace tracery::detail::inline compiler {
namespace {

struct Window {
  const Equation* inner = nullptr;
  std::size_t carry = 0;
  std::vector<EntryAccess> accesses{};  // with addresses in the window
  Array entries{};  // [outer step, place in the window]: where that is in the array
  std::vector<std::int64_t> written{};  // places in the window
};

// Those of the inner scan's carry, with an axis for the outer steps before their addresses.
std::vector<EntryAccess> accesses_of_all_steps(const Call& outer, const Equation& inner,
                                               std::size_t carry) {
  const LoopLayout layout(outer.op, outer.attributes);
  const KnownSteps known(outer);
  Loop steps(layout.length);
  Leaves values = known.enter(steps);
  Leaves operands;
  Flags is_known;
  for (const ValueId id : inner.operands) {
    const Type& type = layout.body.types[id];
    is_known.push_back(known.has(id));
    operands.push_back(known.has(id) ? Runner().complete(layout.body, values, {&id, 1})[0]
                                     : zeros(type.shape, type.dtype));
  }
  const Call call{inner.op, operands, inner.attributes};
  std::vector<EntryAccess> accesses =
      find_accesses(call, carry, KnownSteps(call, is_known)).value_or(std::vector<EntryAccess>());
  Leaves addresses;
  std::int64_t count = 0;
  for (const EntryAccess& access : accesses)
    count += addresses.emplace_back(access.addresses).size();
  if (accesses.empty() || count * layout.length > most_addresses) return {};
  addresses = steps.finish_map(addresses);
  for (std::size_t k = 0; k < accesses.size(); ++k) accesses[k].addresses = addresses[k];
  return accesses;
}

// Numbers the entries that each outer step uses, in the order of their addresses at the first.
// Returns whether that gives the same numbers at every step.
bool number_entries(Window& window, std::int64_t size) {
  const std::int64_t steps = window.accesses[0].addresses.shape()[0];
  std::set<std::int64_t> used;
  for (const EntryAccess& access : window.accesses) {
    if (any(access.addresses < 0 || access.addresses >= size).item<bool>()) return false;
    const Array first = access.addresses[0];
    used.insert(first.integers().begin(), first.integers().end());
  }
  const std::vector<std::int64_t> sorted(used.begin(), used.end());
  const std::int64_t width = std::ssize(sorted);
  if (2 * width > size) return false;

  std::vector<std::int64_t> entries(steps * width, -1);
  std::set<std::int64_t> written;
  for (EntryAccess& access : window.accesses) {
    const auto addresses = access.addresses.integers();
    std::vector<std::int64_t> places(addresses.size() / steps);
    for (std::size_t k = 0; k < places.size(); ++k) {
      places[k] = std::ranges::lower_bound(sorted, addresses[k]) - sorted.begin();
      if (access.kind != EntryAccess::Kind::read) written.insert(places[k]);
    }
    for (std::size_t k = 0; k < addresses.size(); ++k) {
      std::int64_t& entry = entries[k / places.size() * width + places[k % places.size()]];
      if (entry >= 0 && entry != addresses[k]) return false;
      entry = addresses[k];
    }
    access.addresses = reshape(array(places), access.addresses.shape().drop_first(1));
  }
  std::vector<std::int64_t> last_step(size, -1);
  for (std::int64_t k = 0; k < std::ssize(entries); ++k) {
    if (std::exchange(last_step[entries[k]], k / width) == k / width) return false;
  }
  window.entries = reshape(array(entries), {steps, width});
  window.written.assign(written.begin(), written.end());
  return true;
}

std::optional<Window> find_window(const Call& outer) {
  const LoopLayout layout(outer.op, outer.attributes);
  for (const Equation& inner : layout.body.equations) {
    if (inner.op != Op::scan || layout.length < 2 ||
        LoopLayout(inner.op, inner.attributes).length == 0)
      continue;
    for (std::size_t i = 0; i < LoopLayout(inner.op, inner.attributes).carries; ++i) {
      const std::int64_t size = layout.body.types[inner.operands[i]].shape.elements();
      if (size < shortest_forwarded_array) continue;
      Window window{&inner, i, accesses_of_all_steps(outer, inner, i)};
      if (!window.accesses.empty() && number_entries(window, size)) return window;
    }
  }
  return std::nullopt;
}

// The inner scan, with the window in the place of the array.
Leaves run_inner(const Call& scan, const Window& window) {
  const LoopLayout layout(scan.op, scan.attributes);
  Loop loop(layout.length, layout.reverse);
  Leaves values = environment<Array>(layout.body, enter_scan(loop, scan));
  Leaves versions{std::exchange(values[layout.body.inputs[1 + window.carry]], {})};
  for (const EntryAccess& access : window.accesses) {
    const Array places = loop.element(access.addresses);
    if (access.kind == EntryAccess::Kind::read) {
      values[access.result] =
          reshape(apply_op(Op::gather, {versions[access.after], places}), access.shape);
    } else {
      const Op op = access.kind == EntryAccess::Kind::set ? Op::replace_row : Op::scatter_add;
      versions.push_back(
          apply_op(op, {versions.back(), places, access.stored_lanes(layout.body, values)}));
    }
  }
  values[layout.body.outputs[window.carry]] = versions.back();
  return finish_scan(loop, layout, Runner().complete(layout.body, values, layout.body.outputs));
}

Leaves through_window(const Call& scan, const Window& window, const Array& entries,
                      const Array& written) {
  Leaves operands(scan.operands.begin(), scan.operands.end());
  const Array whole = reshape(scan[window.carry], {-1});
  operands[window.carry] = apply_op(Op::gather, {whole, entries});
  Leaves results = run_inner({scan.op, operands, scan.attributes}, window);
  Array& result = results[window.carry];
  result = reshape(replace_row(whole, written, rows_of(result, window.written)),
                   scan[window.carry].shape());
  return results;
}

}  // namespace

std::optional<Leaves> with_a_window(const Call& outer) {
  const std::optional<Window> window = find_window(outer);
  if (!window) return std::nullopt;
  const LoopLayout layout(outer.op, outer.attributes);
  Loop loop(layout.length, layout.reverse);
  const Array entries = loop.element(window->entries);
  const Array written =
      loop.element(transpose(rows_of(transpose(window->entries), window->written)));
  return restage_steps(
      loop, outer, loop.position(), [&](const Equation& equation, const Call& call) {
        return &equation == window->inner ? through_window(call, *window, entries, written)
                                          : apply_equation(call);
      });
}

}  // namespace tracery::detail::inline compiler
