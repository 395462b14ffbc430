// The numbers that change with the size of the data: long counts, strides and offsets, and reals
// that may have been folded from those. The code reads them from a table, after the pointers to its
// inputs, so that the same model with another number of rows has the same text.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "llvm/text.h"

namespace tracery::detail::inline compiler {

class OpenNumbers {
 public:
  // If it is not enabled, every number is printed as it is.
  OpenNumbers(IrText& text, std::int64_t first_slot, bool enabled)
      : text_(text), first_slot_(first_slot), enabled_(enabled) {}

  bool is_open(std::int64_t number) const;
  // For an address, or the length of a vector loop. In short ones a fixed number makes better code.
  IrValue integer(std::int64_t number);
  // For an operand, or the length of a serial loop.
  IrValue constant(DType dtype, std::int64_t bits);
  // Where a large buffer starts. Which buffers share a place depends on their sizes, so each gets
  // an entry of its own.
  IrValue place(std::int64_t offset);

  const std::vector<Word>& table() const { return table_; }

 private:
  IrValue shared(DType dtype, Word bits);
  IrValue read(DType dtype, std::int64_t entry);

  IrText& text_;
  std::int64_t first_slot_;
  bool enabled_;
  std::vector<Word> table_;
  std::map<std::pair<DType, Word>, std::int64_t> entries_;
};

}  // namespace tracery::detail::inline compiler
