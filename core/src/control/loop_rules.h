// The rules that scan and while_loop share: both thread carries through a body.
#pragma once

#include "core/control.h"
#include "primitive.h"

namespace tracery::detail::inline core {

// Batches an op with an unbounded number of steps by a scan over the members.
std::vector<Batched> one_member_at_a_time(const Call& call, const Flags& batched,
                                          std::int64_t size);

class LoopRules : public ControlPrimitive {
 public:
  explicit LoopRules(Op op) : op_(op) {}

  std::vector<Type> types(const Call& call) const override;
  Flags needed_operands(const Attributes& attributes, Flags wanted_results) const override;
  Flags dependent_results(const Attributes& attributes, Flags marked_operands,
                          Dependence dependence) const override;
  Leaves restage(const Call& call, const Flags& wanted, const Runner& runner) const override;
  std::pair<Leaves, Leaves> jvp(const Call& call, Arrays tangents) const override;
  std::vector<Batched> batch(const Call& call, const Flags& batched,
                             std::int64_t size) const override;

 protected:
  // The body's inputs in a new loop over these operands; those without a value are left out.
  static Leaves enter(Loop& loop, const LoopLayout& layout, Arrays operands);
  // Ends the loop; entries without a value are left out, and have none in the result.
  Leaves finish(Loop& loop, Arrays next_carries, Arrays outputs) const;

 private:
  Op op_;
};

}  // namespace tracery::detail::inline core
