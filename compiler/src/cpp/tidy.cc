#include "cpp/tidy.h"

#include <limits>
#include <numeric>
#include <ranges>

namespace tracery::detail::inline compiler {
namespace {

using Kind = Statement::Kind;

bool is_check(const Statement& statement) {
  return statement.kind == Kind::apply && statement.op == Op::check_index;
}

template <class Visit>
void for_each_use(Statement& statement, const Visit& visit) {
  for (Register& operand : statement.operands) visit(operand);
  for (auto& term : statement.index.terms) visit(term.first);
  for (auto& array : statement.arrays) {
    for (auto& term : array.second.terms) visit(term.first);
  }
}

// Points every use of a register at the first one that holds the same value.
class Merger {
 public:
  Merger(LoopProgram& program, const std::map<BufferId, std::int64_t>& scalars)
      : program_(program),
        scalars_(scalars),
        first_(program.registers.size()),
        is_one_(program.registers.size()),
        homes_(program.buffers.size()),
        writes_(program.buffers.size()) {
    std::iota(first_.begin(), first_.end(), 0);
    find_homes(program.body);
  }

  void merge(Block& block) {
    std::vector<Known::iterator> added;
    ++stretch_;
    for (Statement& statement : block) {
      for_each_use(statement, [&](Register& reg) { reg = first_[reg]; });
      if (statement.kind == Kind::load && scalars_.contains(statement.buffer)) {
        statement = {.result = statement.result, .number = scalars_.at(statement.buffer)};
      }
      note_write(statement);
      if (!statement.body.empty()) merge(statement.body);
      if (!statement.otherwise.empty()) merge(statement.otherwise);
      if (!is_value(statement)) continue;
      const auto [known, is_new] = known_.emplace(key_of(statement), simplified(statement));
      if (is_new) added.push_back(known);
      first_[statement.result] = known->second;
      if (!is_check(statement)) continue;
      statement.result = -1;
      if (!is_new) statement.op = Op::stop_gradient;  // and so is dead
    }
    ++stretch_;
    for (const auto known : added) known_.erase(known);
  }

 private:
  using Known = std::map<std::vector<std::int64_t>, Register>;

  static bool is_value(const Statement& statement) {
    return statement.kind == Kind::constant || statement.kind == Kind::apply ||
           statement.kind == Kind::load;
  }

  // A local buffer keeps its home, the block that declares it, if only that block writes to it, by
  // stores to fixed places. Its elements are then registers.
  void find_homes(Block& block) {
    for (Statement& statement : block) {
      if (statement.buffer >= 0) {
        const Buffer& buffer = program_.buffers[statement.buffer];
        if (buffer.size == 1) statement.index = {};
        if (statement.kind == Kind::declare && buffer.kind == Buffer::Kind::local) {
          homes_[statement.buffer] = &block;
        }
      }
      const BufferId written = written_by(statement);
      if (written >= 0 && (statement.kind != Kind::store || !statement.index.terms.empty() ||
                           homes_[written] != &block)) {
        homes_[written] = nullptr;
      }
      find_homes(statement.body);
      find_homes(statement.otherwise);
    }
  }

  void note_write(const Statement& statement) {
    const BufferId buffer = written_by(statement);
    if (buffer < 0) return;
    ++writes_[buffer];
    if (homes_[buffer] != nullptr)
      stored_[{buffer, statement.index.offset}] = statement.operands[0];
  }

  Register simplified(const Statement& statement) {
    const std::vector<Register>& in = statement.operands;
    const DType dtype = program_.registers[statement.result];
    if (statement.kind == Kind::constant) {
      is_one_[statement.result] =
          statement.number == (dtype == DType::f64 ? std::bit_cast<std::int64_t>(1.0) : 1);
    } else if (statement.kind == Kind::load) {
      const auto stored = stored_.find({statement.buffer, statement.index.offset});
      if (stored != stored_.end() && statement.index.terms.empty()) return stored->second;
    } else if (statement.op == Op::multiply || statement.op == Op::guarded_multiply) {
      if (is_one_[in[0]] || is_one_[in[1]]) return in[is_one_[in[0]] ? 1 : 0];
    } else if (statement.op == Op::gamma_draw) {
      return in[1];
    } else if (statement.op == Op::stop_gradient || is_check(statement) ||
               (statement.op == Op::divide && is_one_[in[1]]) ||
               (statement.op == Op::relabel && program_.registers[in[0]] != DType::boolean)) {
      return in[0];
    }
    return statement.result;
  }

  std::vector<std::int64_t> key_of(const Statement& statement) const {
    std::vector<std::int64_t> key{static_cast<int>(statement.kind),
                                  static_cast<int>(statement.op),
                                  static_cast<int>(program_.registers[statement.result]),
                                  statement.number,
                                  statement.buffer,
                                  statement.index.offset};
    key.insert(key.end(), statement.operands.begin(), statement.operands.end());
    for (const auto& [reg, factor] : statement.index.terms) key.insert(key.end(), {reg, factor});
    if (statement.kind == Kind::load &&
        program_.buffers[statement.buffer].kind != Buffer::Kind::input) {
      key.insert(key.end(), {writes_[statement.buffer], stretch_});
    }
    return key;
  }

  LoopProgram& program_;
  const std::map<BufferId, std::int64_t>& scalars_;
  std::vector<Register> first_;
  Flags is_one_;
  std::vector<const Block*> homes_;
  std::vector<std::int64_t> writes_;  // to each buffer so far
  std::int64_t stretch_ = 0;          // counts the runs of code without a jump
  std::map<std::pair<BufferId, std::int64_t>, Register> stored_;
  Known known_;
};

class Sweeper {
 public:
  explicit Sweeper(LoopProgram& program)
      : registers_(program.registers.size()), buffers_(program.buffers.size()) {
    for (std::size_t id = 0; id < buffers_.size(); ++id) {
      buffers_[id] = program.buffers[id].kind == Buffer::Kind::output;
    }
    // What a loop carries is needed by statements that come before it.
    Flags before;
    do {
      before = buffers_;
      mark(program.body);
    } while (before != buffers_);
  }

  void sweep(Block& block) {
    for (Statement& statement : block) {
      sweep(statement.body);
      sweep(statement.otherwise);
      if (statement.kind == Kind::loop && !registers_[statement.result] &&
          statement.number == std::numeric_limits<std::int64_t>::max()) {
        statement.result = -1;
      }
    }
    std::erase_if(block, [&](const Statement& statement) {
      return statement.body.empty() && statement.otherwise.empty() && !is_needed(statement);
    });
  }

 private:
  // For its own sake, and not for that of the statements inside it.
  bool is_needed(const Statement& statement) const {
    if (statement.kind == Kind::leave_unless || is_check(statement)) return true;
    if (statement.kind == Kind::declare) return buffers_[statement.buffer];
    if (const BufferId written = written_by(statement); written >= 0) return buffers_[written];
    return statement.result >= 0 && registers_[statement.result];
  }

  // Whether any statement is needed.
  bool mark(Block& block) {
    bool any = false;
    for (Statement& statement : block | std::views::reverse) {
      const bool in_body = mark(statement.body);
      if (!mark(statement.otherwise) && !in_body && !is_needed(statement)) continue;
      any = true;
      for_each_use(statement, [&](Register reg) { registers_[reg] = true; });
      if (statement.kind == Kind::load) buffers_[statement.buffer] = true;
      for (const auto& array : statement.arrays) buffers_[array.first] = true;
    }
    return any;
  }

  Flags registers_;
  Flags buffers_;
};

}  // namespace

BufferId written_by(const Statement& statement) {
  if (statement.kind == Kind::call) return statement.arrays.back().first;
  const bool writes = statement.kind == Kind::store || statement.kind == Kind::accumulate;
  return writes ? statement.buffer : -1;
}

void tidy(LoopProgram& program, const std::map<BufferId, std::int64_t>& scalars) {
  Merger(program, scalars).merge(program.body);
  Sweeper(program).sweep(program.body);
}

}  // namespace tracery::detail::inline compiler
