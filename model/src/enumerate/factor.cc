#include "enumerate/factor.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "core/internal_ops.h"
#include "enumerate/element_reach.h"

namespace tracery::detail::inline model {
namespace {

constexpr std::size_t most_axes = 7;
constexpr double most_entries = 1 << 30;

std::vector<int> axes_in_row(const std::vector<Slot>& slots, std::int64_t row) {
  std::vector<int> axes(slots.size(), -1);
  int count = 0;
  for (std::size_t k = 0; k < slots.size(); ++k) {
    const std::int64_t element = slots[k].elements[row];
    if (element == no_element) continue;
    std::size_t twin = 0;
    while (slots[twin].site != slots[k].site || slots[twin].elements[row] != element) ++twin;
    axes[k] = twin < k ? axes[twin] : count++;
  }
  return axes;
}

// Leaves one of two axes, along which both have the same position.
Array along_diagonal(const Array& table, int kept, int dropped) {
  const Array front = moveaxis(moveaxis(table, kept, 0), dropped, 1);
  const std::int64_t size = front.shape()[0];
  const Array flat = reshape(front, Shape{size * size} + front.shape().drop_first(2));
  return moveaxis(slice(flat, {.step = size + 1}), 0, kept);
}

template <class Target>
bool follows(const Indices& targets, const Target& target_of) {
  for (std::int64_t row = 0; row < std::ssize(targets); ++row) {
    if (targets[row] != target_of(row)) return false;
  }
  return true;
}

Array sum_into_rows(const Factor& factor, const Indices& targets, std::int64_t count) {
  const std::int64_t each = factor.rows % count == 0 ? factor.rows / count : 0;
  const bool in_blocks = each > 0 && follows(targets, [&](std::int64_t row) { return row / each; });
  if (in_blocks && each == 1) return factor.table;
  const Array table = with_rows(factor.table, factor.rows);
  const Shape states = table.shape().drop_last(1);
  if (in_blocks) return sum(reshape(table, states + Shape{count, each}), -1);
  if (each > 0 && follows(targets, [&](std::int64_t row) { return row % count; })) {
    return sum(reshape(table, states + Shape{each, count}), -2);
  }
  return moveaxis(scatter_add(zeros(Shape{count} + states), array(targets), moveaxis(table, -1, 0)),
                  0, -1);
}

// With axis k at `axes[k]`, the rows last, and axes of length one between.
Array aligned(const Array& table, const std::vector<int>& axes, int rank) {
  std::vector<std::int64_t> order(axes.size() + 1);
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end() - 1, [&](auto a, auto b) { return axes[a] < axes[b]; });
  Shape shape = table.shape().last(1).padded(rank + 1);
  for (std::size_t k = 0; k < axes.size(); ++k) shape[axes[k]] = table.shape()[k];
  return reshape(transpose(table, order), shape);
}

}  // namespace

std::vector<RowGroup> group_rows(const std::vector<Slot>& slots, std::int64_t rows) {
  std::vector<RowGroup> groups;
  std::map<std::vector<int>, std::size_t> by_axes;
  for (std::int64_t row = 0; row < rows; ++row) {
    const auto [entry, is_new] = by_axes.try_emplace(axes_in_row(slots, row), groups.size());
    if (is_new) groups.push_back({entry->first});
    groups[entry->second].rows.push_back(row);
  }
  for (RowGroup& group : groups) {
    for (std::size_t k = 0; k < slots.size(); ++k) {
      if (group.axes[k] != std::ssize(group.slots)) continue;
      Slot& slot = group.slots.emplace_back(Slot{slots[k].site});
      for (const std::int64_t row : group.rows) slot.elements.push_back(slots[k].elements[row]);
    }
  }
  return groups;
}

std::vector<Factor> split_factor(const Factor& factor) {
  std::vector<Factor> parts;
  for (RowGroup& group : group_rows(factor.slots, factor.rows)) {
    Array table = factor.table;
    if (std::ssize(group.rows) < factor.rows) {
      table = take(table, array(group.rows) % table.shape().back(), -1);
    }
    for (auto k = static_cast<int>(group.axes.size()); k-- > 0;) {
      const auto first = std::ranges::find(group.axes, group.axes[k]) - group.axes.begin();
      if (group.axes[k] < 0) {
        table = squeeze(slice(table, {.stop = 1, .axis = k}), k);
      } else if (first < k) {
        table = along_diagonal(table, static_cast<int>(first), k);
      }
    }
    parts.push_back({std::move(group.slots), std::ssize(group.rows), table});
  }
  return parts;
}

std::vector<std::size_t> sites_of(const std::vector<Slot>& slots) {
  std::vector<std::size_t> sites;
  sites.reserve(slots.size());
  for (const Slot& slot : slots) sites.push_back(slot.site);
  return sites;
}

Shape extents_of(const std::vector<Slot>& slots, EnumeratedSites sites) {
  Shape extents;
  for (const Slot& slot : slots) extents.push_back(sites[slot.site].states);
  return extents;
}

void check_table_size(const std::vector<std::size_t>& axes, std::int64_t rows,
                      EnumeratedSites sites) {
  auto entries = static_cast<double>(rows);
  for (const std::size_t site : axes) entries *= static_cast<double>(sites[site].states);
  if (axes.size() <= most_axes && entries <= most_entries) return;
  refuse_to_enumerate(
      axes, sites,
      text("it takes a table of ", entries, " numbers over ", axes.size(),
           " states at once, past the limit of 2^30 numbers or ", most_axes, " states"));
}

void refuse_to_enumerate(std::vector<std::size_t> involved, EnumeratedSites sites,
                         const std::string& cause) {
  std::ranges::sort(involved);
  involved.erase(std::unique(involved.begin(), involved.end()), involved.end());
  std::string names;
  for (const std::size_t site : involved) {
    names += text(names.empty() ? "'" : ", '", sites[site].name, "'");
  }
  const OriginScope origin(sites[involved[0]].location, nullptr);
  fail("cannot sum out ", names, ": ", cause);
}

Array with_rows(const Array& table, std::int64_t rows) {
  const std::int64_t period = table.shape().back();
  const Shape states = table.shape().drop_last(1);
  if (period == 1 || period == rows) return broadcast_to(table, states + Shape{rows});
  return tile(table, rows / period, -1);
}

std::optional<int> JointSlots::add(const Slot& slot, const Indices& targets,
                                   const std::vector<int>& taken) {
  const auto agree = [](std::int64_t a, std::int64_t b) {
    return a == b || a == no_element || b == no_element;
  };
  Indices elements(rows_, no_element);
  for (std::size_t row = 0; row < targets.size(); ++row) {
    if (!agree(elements[targets[row]], slot.elements[row])) return std::nullopt;
    elements[targets[row]] = slot.elements[row];
  }
  for (int axis = 0; axis < std::ssize(slots_); ++axis) {
    Indices& known = slots_[axis].elements;
    if (slots_[axis].site != slot.site || std::ranges::count(taken, axis) > 0 ||
        !std::ranges::equal(known, elements, agree)) {
      continue;
    }
    std::ranges::transform(known, elements, known.begin(), std::ranges::max);
    return axis;
  }
  slots_.push_back({slot.site, std::move(elements)});
  return static_cast<int>(slots_.size()) - 1;
}

void TableSum::add(const Factor& factor, const std::vector<int>& axes, const Indices& targets) {
  Array term = aligned(sum_into_rows(factor, targets, rows_), axes, extents_.rank());
  if (is_literal(total_, 0) && total_.rank() == 0) {
    total_ = term;
    return;
  }
  if (!broadcastable(total_.shape(), term.shape())) {
    const std::int64_t period = std::lcm(total_.shape().back(), term.shape().back());
    total_ = with_rows(total_, period);
    term = with_rows(term, period);
  }
  total_ += term;
}

Array TableSum::table() const {
  return broadcast_to(total_, extents_ + total_.shape().padded(1).last(1));
}

Array guard_impossible(const Array& log_weights) {
  constexpr double impossible = -std::numeric_limits<double>::infinity();
  return where(log_weights == impossible, impossible, log_weights);
}

}  // namespace tracery::detail::inline model
