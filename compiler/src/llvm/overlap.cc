#include "llvm/overlap.h"

#include <algorithm>
#include <set>
#include <vector>

namespace tracery::detail::inline compiler {

Overlap::Overlap(IrText& text, const Block& body, const IrValue& done, int width) : text_(text) {
  std::string lanes;
  for (int lane = 0; lane < width; ++lane)
    lanes += (lane == 0 ? "i64 " : ", i64 ") + std::to_string(lane);
  const IrValue bound = text.splat(done, width);
  fresh_ = text.value(DType::boolean, width, "icmp sle ", bound.typed(), ", <", lanes, ">");

  std::set<BufferId> read;
  for (const Statement& statement : body) {
    if (statement.kind == Statement::Kind::load) read.insert(statement.buffer);
  }
  updates_in_place_ = std::ranges::any_of(body, [&](const Statement& statement) {
    return statement.kind != Statement::Kind::load && read.contains(statement.buffer);
  });
}

// What has been updated once could be a bad index the second time, so those lanes copy the last.
IrValue Overlap::loaded(const IrValue& value) const {
  if (!updates_in_place_) return value;
  return text_.select(fresh_, value,
                      text_.shuffle(value, value, std::vector<int>(value.width, value.width - 1)));
}

IrValue Overlap::term(const IrValue& value, const IrValue& neutral) const {
  return text_.select(fresh_, value, neutral);
}

IrValue Overlap::stored(const IrValue& value, const std::string& pointer, int first) const {
  if (!updates_in_place_) return value;
  const IrValue fresh = text_.lanes(fresh_, first, value.width);
  return text_.select(fresh, value, text_.load(pointer, value.dtype, value.width));
}

}  // namespace tracery::detail::inline compiler
