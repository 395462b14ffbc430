#include "llvm/memory.h"

namespace tracery::detail::inline compiler {

Memory::Memory(IrText& text, OpenNumbers& numbers, const std::vector<Buffer>& buffers,
               const std::vector<IrValue>& values)
    : text_(text), numbers_(numbers), values_(values) {
  for (const Buffer& buffer : buffers) pointers_.push_back(pointer_to(buffer));
}

std::string Memory::pointer_to(const Buffer& buffer) {
  const std::string slot = std::to_string(buffer.slot);
  if (buffer.kind == Buffer::Kind::scratch)
    return text_.offset("%scratch", buffer.is_large() ? numbers_.place(buffer.slot).name : slot);
  if (buffer.kind == Buffer::Kind::local) {
    return text_.reserve("[" + std::to_string(buffer.size) +
                         (buffer.dtype == DType::f64 ? " x double]" : " x i64]"));
  }
  const char* table = buffer.kind == Buffer::Kind::input ? "%inputs" : "%outputs";
  return text_.named("load ptr, ptr ", text_.offset(table, slot), ", !invariant.load !{}");
}

std::string Memory::advanced(const std::string& pointer, const IrValue& count,
                             std::int64_t factor) {
  if (factor == 1) return text_.offset(pointer, count.name);
  const IrValue stride = numbers_.integer(factor);
  return text_.offset(pointer, text_.named("mul ", count.typed(), ", ", stride.name));
}

std::string Memory::address(BufferId buffer, const Index& index) {
  std::string pointer = text_.offset(pointers_[buffer], numbers_.integer(index.offset).name);
  for (const auto& [reg, factor] : index.terms) pointer = advanced(pointer, values_[reg], factor);
  return pointer;
}

void Memory::for_each_run(const Statement& access, Lanes lanes, const Visit& visit) {
  Index shared{access.index.offset};
  Index scattered;
  std::int64_t stride = 0;
  for (const auto& [reg, factor] : access.index.terms) {
    (values_[reg].width > 1 ? scattered : shared).terms.emplace_back(reg, factor);
    if (reg == lanes.counter) stride += factor;
  }
  const std::string first = address(access.buffer, shared);
  if (stride == 1 && scattered.terms.empty()) return visit(first, 0, lanes.width);
  for (int lane = 0; lane < lanes.width; ++lane) {
    std::string pointer = numbers_.is_open(stride)
                              ? advanced(first, IrText::constant(DType::i64, lane), stride)
                              : text_.offset(first, std::to_string(lane * stride));
    for (const auto& [reg, factor] : scattered.terms) {
      pointer = advanced(pointer, text_.lane(values_[reg], lane), factor);
    }
    visit(pointer, lane, 1);
  }
}

}  // namespace tracery::detail::inline compiler
