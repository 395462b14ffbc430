// Stages the body of a scan, a while loop or a vmap. Whatever the body uses from outside is
// captured, so rules and passes write loops as ordinary code between construction and `finish_*`.
#pragma once

#include "core/src/primitive.h"
#include "core/src/stage.h"

namespace tracery::detail {

class Loop {
 public:
  explicit Loop(std::int64_t length, bool reverse = false);

  const Array& position() const { return position_; }
  // The state as a step receives it.
  Array carry(const Array& init);
  // This step's row. A series that is too short is padded with zeros.
  Array element(const Array& series);

  // The last carries, then the stacked outputs.
  Leaves finish_scan(Arrays next_carries, Arrays outputs);
  // Repeats while the first carry is true.
  Leaves finish_while(Arrays next_carries);
  // Computes all steps at once. There must be no carries.
  Leaves finish_map(Arrays outputs);

 private:
  Closure close(Arrays outputs);
  // The stacked form of an output that takes no loop to know, or no value.
  Array stacked_outright(const Array& output) const;

  std::int64_t length_;
  bool reverse_;
  StageScope stage_;
  Array position_;
  Leaves inits_, carries_, series_, elements_;
};

// Whether an op takes a number of steps that only running it tells.
inline bool is_unbounded(Op op) { return op == Op::while_loop || op == Op::ode_flow; }

// Batches such an op by a scan over the members.
std::vector<Batched> one_member_at_a_time(const Call& call, const Flags& batched,
                                          std::int64_t size);

// The operands of a scan or while loop are its carries, series and constants. Its body takes the
// position before these, and gives the next carries and then the outputs.
struct LoopLayout {
  LoopLayout(Op op, const Attributes& attributes);

  std::size_t first_constant() const { return carries + series; }

  const Program& body;
  std::size_t carries;
  std::size_t series = 0;
  std::int64_t length = 0;
  bool reverse = false;
};

}  // namespace tracery::detail
