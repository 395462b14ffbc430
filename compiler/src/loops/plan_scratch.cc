#include <algorithm>
#include <map>
#include <unordered_map>

#include "loops/loop_ir.h"

namespace tracery::detail::inline compiler {
namespace {

class Planner {
 public:
  Planner(LoopProgram& program, bool large)
      : program_(program), large_(large), start_(program.scratch_words) {}

  // A buffer lives from its declaration to the last statement of that block that touches it, and
  // so through the whole of any loop that uses it.
  void plan(const Block& block) {
    std::unordered_map<BufferId, std::size_t> last_use;
    for (std::size_t i = 0; i < block.size(); ++i) {
      if (declares_scratch(block[i])) last_use[block[i].buffer] = i;
      note_uses(block[i], i, last_use);
    }
    std::vector<std::vector<BufferId>> dying(block.size());
    for (const auto& [id, position] : last_use) dying[position].push_back(id);

    for (std::size_t i = 0; i < block.size(); ++i) {
      if (declares_scratch(block[i])) place(program_.buffers[block[i].buffer]);
      plan(block[i].body);
      plan(block[i].otherwise);
      for (const BufferId id : dying[i]) taken_.erase(program_.buffers[id].slot);
    }
  }

 private:
  bool declares_scratch(const Statement& statement) const {
    if (statement.kind != Statement::Kind::declare) return false;
    const Buffer& buffer = program_.buffers[statement.buffer];
    return buffer.kind == Buffer::Kind::scratch && buffer.is_large() == large_;
  }

  static void note_uses(const Statement& statement, std::size_t position,
                        std::unordered_map<BufferId, std::size_t>& last_use) {
    const auto note = [&](BufferId buffer) {
      if (const auto found = last_use.find(buffer); found != last_use.end())
        found->second = position;
    };
    note(statement.buffer);
    for (const auto& array : statement.arrays) note(array.first);
    for (const Statement& inner : statement.body) note_uses(inner, position, last_use);
    for (const Statement& inner : statement.otherwise) note_uses(inner, position, last_use);
  }

  // In the first gap that fits.
  void place(Buffer& buffer) {
    const std::int64_t words = (buffer.size / cache_line_words + 1) * cache_line_words;
    buffer.slot = start_;
    for (const auto& [begin, end] : taken_) {
      if (buffer.slot + words <= begin) break;
      buffer.slot = end;
    }
    taken_[buffer.slot] = buffer.slot + words;
    program_.scratch_words = std::max(program_.scratch_words, buffer.slot + words);
  }

  LoopProgram& program_;
  bool large_;
  std::int64_t start_;
  std::map<std::int64_t, std::int64_t> taken_;  // from begin to end
};

}  // namespace

void plan_scratch(LoopProgram& program) {
  for (const bool large : {false, true}) Planner(program, large).plan(program.body);
}

}  // namespace tracery::detail::inline compiler
