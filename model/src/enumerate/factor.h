// The terms of a log density as tables over the discrete states that they depend on.
#pragma once

#include <optional>
#include <string>

#include "model/enumeration.h"

namespace tracery::detail::inline model {

using Indices = std::vector<std::int64_t>;

// An axis of a table: in each row, it runs over the states of one element of a site, or of none.
struct Slot {
  std::size_t site = 0;
  Indices elements{};
};

// A sum of rows. Its table has an axis for each slot, and then one for the rows. That may be
// shorter than `rows`, and then repeats.
struct Factor {
  std::vector<Slot> slots{};
  std::int64_t rows = 0;
  Array table{};
};

// The rows in which the same slots have an element, and the same ones share it.
struct RowGroup {
  std::vector<int> axes{};    // for each old slot, the new one, or -1
  std::vector<Slot> slots{};  // for these rows alone
  Indices rows{};
};
std::vector<RowGroup> group_rows(const std::vector<Slot>& slots, std::int64_t rows);

// Factors of the same sum, in which every slot has an element of its own in every row.
std::vector<Factor> split_factor(const Factor& factor);

std::vector<std::size_t> sites_of(const std::vector<Slot>& slots);
// The extents of the slots' axes.
Shape extents_of(const std::vector<Slot>& slots, EnumeratedSites sites);
// Throws if a table over these sites' states would be too large.
void check_table_size(const std::vector<std::size_t>& axes, std::int64_t rows,
                      EnumeratedSites sites);
[[noreturn]] void refuse_to_enumerate(std::vector<std::size_t> involved, EnumeratedSites sites,
                                      const std::string& cause);

// The table with its rows repeated up to this number.
Array with_rows(const Array& table, std::int64_t rows);

// Finds the slots of a table whose row `targets[i]` takes row i of several factors.
class JointSlots {
 public:
  explicit JointSlots(std::int64_t rows) : rows_(rows) {}

  // The slot's place, apart from those that are `taken`. Nothing if it has different elements in
  // rows with one target.
  std::optional<int> add(const Slot& slot, const Indices& targets, const std::vector<int>& taken);
  const std::vector<Slot>& slots() const { return slots_; }

 private:
  std::int64_t rows_;
  std::vector<Slot> slots_;
};

// The sum of factors as one table, whose rows may repeat.
class TableSum {
 public:
  TableSum(const Shape& extents, std::int64_t rows) : extents_(extents), rows_(rows) {}

  // Adds row i to row `targets[i]`. Slot k goes to axis `axes[k]`.
  void add(const Factor& factor, const std::vector<int>& axes, const Indices& targets);
  Array table() const;

 private:
  Shape extents_;
  std::int64_t rows_;
  Array total_ = Array(0.0);
};

// The same numbers, for which a state that is impossible adds nothing to any gradient.
Array guard_impossible(const Array& log_weights);

}  // namespace tracery::detail::inline model
