// The values of a program as it is staged anew, some alone and some as rows of their pack's array.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/interpreter.h"
#include "passes/reroll/packs.h"

namespace tracery::detail::inline compiler {

class PackValues {
 public:
  PackValues(const Program& program, const Packs& packs, Arrays inputs);

  const Packs& packs() const { return packs_; }
  const Type& type(ValueId id) const { return program_.types[id]; }

  Array one(ValueId id);
  // With an axis for them, unless they are all the same.
  Batched many(std::span<const ValueId> ids);
  // The starts of nodes that are slices, likewise; no value for other nodes, or if they are equal.
  Batched starts(std::span<const int> nodes) const;

  // Stages nodes of one pack whose operands are known.
  void compute(std::span<const int> nodes);
  // The op of a node on `count` sets of operands. Those of a slice may end with its starts.
  Batched apply(const PackNode& node, const std::vector<Batched>& operands,
                std::int64_t count) const;
  // Each node's value is that row of the array. A negative node leaves its row unused.
  void place(std::span<const int> nodes, const Array& rows, std::size_t result = 0);

 private:
  struct Home {
    int array = -1;
    std::int64_t row = 0;
  };

  void compute_scans(std::span<const int> nodes, const std::vector<Batched>& operands);
  void compute_alone(const PackNode& node);
  Array totals(std::span<const int> nodes);
  Array total(const PackNode& node);
  Array join(const PackNode& node);
  Array stacked(std::span<const ValueId> ids) { return many(ids).with_axis(std::ssize(ids)); }

  const Program& program_;
  const Packs& packs_;
  Leaves alone_;  // by value, as is the next
  std::vector<Home> homes_;
  Leaves arrays_;
};

}  // namespace tracery::detail::inline compiler
