// The addresses of a loop program's buffers and of their elements.
#pragma once

#include "llvm/open_numbers.h"
#include "llvm/text.h"
#include "loops/loop_ir.h"

namespace tracery::detail::inline compiler {

// The steps of a parallel loop that run at once. Its counter stays a scalar: the position of lane
// 0.
struct Lanes {
  Register counter = -1;
  int width = 1;
};

class Memory {
 public:
  using Visit = std::function<void(const std::string& pointer, int first_lane, int lanes)>;

  // `values` holds the registers as they are printed.
  Memory(IrText& text, OpenNumbers& numbers, const std::vector<Buffer>& buffers,
         const std::vector<IrValue>& values);

  // For an index made of scalars.
  std::string address(BufferId buffer, const Index& index);
  // Visits once if the lanes of the access are adjacent, or else once for each.
  void for_each_run(const Statement& access, Lanes lanes, const Visit& visit);

 private:
  std::string pointer_to(const Buffer& buffer);
  std::string advanced(const std::string& pointer, const IrValue& count, std::int64_t factor);

  IrText& text_;
  OpenNumbers& numbers_;
  const std::vector<IrValue>& values_;
  std::vector<std::string> pointers_;  // by buffer
};

}  // namespace tracery::detail::inline compiler
