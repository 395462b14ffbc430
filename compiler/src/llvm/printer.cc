#include "llvm/printer.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <optional>
#include <unordered_map>

#include "llvm/exp_log.h"
#include "llvm/memory.h"
#include "llvm/open_numbers.h"
#include "llvm/overlap.h"
#include "llvm/random_draws.h"
#include "llvm/totals.h"
#include "loops/strip_mining.h"
#include "thresholds.h"

namespace tracery::detail::inline compiler {
namespace {

using Kind = Statement::Kind;

// The values that a loop's parts pass on take half of a first-level cache at most.
constexpr std::int64_t strip_words = 2048;
constexpr std::int64_t shortest_strip = 32;
constexpr std::int64_t longest_strip = 256;

IrValue integer(std::int64_t number) { return IrText::constant(DType::i64, number); }

class Printer {
 public:
  Printer(const LoopProgram& program, const Machine& machine, Switches switches)
      : program_(program),
        switches_(switches),
        full_width_(2 * machine.lanes),  // two registers hide the latency of a running sum
        operations_(text_, machine),
        values_(program.registers.size()),
        inputs_(std::ranges::count(program.buffers, Buffer::Kind::input, &Buffer::kind)),
        numbers_(text_, inputs_, switches.has(Pass::open_sizes)),
        memory_(text_, numbers_, program.buffers, values_) {}

  LlvmModule print() {
    print(program_.body);
    const std::string status = text_.named("zext ", operations_.failed().typed(), " to i64");
    text_.line("ret i64 ", status);
    // A number that is safe to read anywhere can be read again, where it would have been spilled.
    const std::int64_t bytes = 8 * (inputs_ + std::ssize(numbers_.table()));
    return {text_.module(text("i64 @run(ptr align 8 ",
                              bytes > 0 ? text("dereferenceable(", bytes, ")") : "",
                              " %inputs, ptr %outputs, ptr noalias %scratch)")),
            numbers_.table()};
  }

 private:
  IrValue operand(const Statement& statement, std::size_t k) {
    return text_.splat(values_[statement.operands[k]], lanes_.width);
  }

  void combine_into(const std::string& pointer, Op op, const IrValue& term) {
    text_.store(pointer, operations_.apply(combining(op), term.dtype,
                                           {text_.load(pointer, term.dtype, term.width), term}));
  }

  void print(const Block& block) {
    for (const Statement& statement : block) print(statement);
  }

  void print(const Statement& statement) {
    switch (statement.kind) {
      case Kind::declare:
        return;
      case Kind::constant:
        values_[statement.result] =
            numbers_.constant(program_.registers[statement.result], statement.number);
        return;
      case Kind::apply:
        return print_apply(statement);
      case Kind::load:
        return print_load(statement);
      case Kind::store:
      case Kind::accumulate:
        return print_write(statement);
      case Kind::loop:
        return print_loop(statement);
      case Kind::parallel_loop:
      case Kind::outer_loop:
        return print_nest(statement);
      case Kind::leave_unless:
        return print_leave(statement);
      case Kind::call:
        return print_call(statement);
      case Kind::branch:
        return print_branch(statement);
    }
  }

  void print_apply(const Statement& statement) {
    std::vector<IrValue> operands;
    operands.reserve(statement.operands.size());
    for (std::size_t k = 0; k < statement.operands.size(); ++k) {
      operands.push_back(operand(statement, k));
    }
    if (in_long_loop_ && switches_.has(Pass::inline_random)) {
      if (const auto drawn = inline_random(text_, operations_, statement.op, operands)) {
        values_[statement.result] = *drawn;
        return;
      }
    }
    IrValue& result = values_[statement.result];
    if (in_long_loop_ && statement.op == Op::exp && switches_.has(Pass::inline_exp)) {
      result = inline_exp(text_, operations_, operands[0]);
    } else if (in_long_loop_ && is_logarithm(statement.op) && switches_.has(Pass::inline_log)) {
      result = inline_log(text_, operations_, statement.op, operands[0]);
    } else {
      result = operations_.apply(statement.op, program_.registers[statement.result], operands);
    }
  }

  void print_load(const Statement& statement) {
    const Buffer& buffer = program_.buffers[statement.buffer];
    std::vector<IrValue> parts;
    memory_.for_each_run(
        statement, lanes_, [&](const std::string& pointer, int /*first*/, int lanes) {
          parts.push_back(
              text_.load(pointer, buffer.dtype, lanes, buffer.kind == Buffer::Kind::input));
        });
    const IrValue whole = text_.join(parts, lanes_.width);
    values_[statement.result] = overlap_ ? overlap_->loaded(whole) : whole;
  }

  void print_write(const Statement& statement) {
    IrValue term = operand(statement, 0);
    if (const auto partial = partials_.find(&statement); partial != partials_.end()) {
      PartialTotals& totals = partial->second;
      return totals.add(overlap_ ? overlap_->term(term, totals.neutral()) : term);
    }
    if (statement.kind == Kind::accumulate && is_logarithm(statement.op)) {
      term = operations_.apply(statement.op, term.dtype, {term});
    }
    if (statement.kind == Kind::accumulate && overlap_) {
      const std::int64_t neutral = identity_bits(combining(statement.op), term.dtype);
      term = overlap_->term(term, IrText::constant(term.dtype, neutral, term.width));
    }
    memory_.for_each_run(statement, lanes_, [&](const std::string& pointer, int first, int lanes) {
      const IrValue run = text_.lanes(term, first, lanes);
      if (statement.kind == Kind::accumulate) return combine_into(pointer, statement.op, run);
      text_.store(pointer, overlap_ ? overlap_->stored(run, pointer, first) : run);
    });
  }

  void print_loop(const Statement& loop) {
    count_up(loop.result, integer(0), numbers_.constant(DType::i64, loop.number), 1,
             [&] { print(loop.body); });
  }

  // Runs at least once.
  void count_up(Register counter, const IrValue& begin, const IrValue& end, std::int64_t step,
                const std::function<void()>& body) {
    const std::string slot = text_.reserve("i64");
    const std::string head = text_.new_label();
    exits_.push_back(text_.new_label());
    text_.store(slot, begin);
    text_.line("br label %", head);
    text_.label(head);
    values_[counter] = text_.load(slot, DType::i64, 1);
    const IrValue next =
        text_.value(DType::i64, 1, "add nsw ", values_[counter].typed(), ", ", step);
    body();
    text_.store(slot, next);
    const std::string more = text_.named("icmp slt ", next.typed(), ", ", end.name);
    text_.line("br i1 ", more, ", label %", head, ", label %", exits_.back());
    text_.label(exits_.back());
    exits_.pop_back();
  }

  // Keeps partial totals from the outermost loop in which their place does not change.
  void print_nest(const Statement& loop) {
    const Statement* inner = &loop;
    while (inner->kind == Kind::outer_loop) inner = &inner->body.back();
    const auto width = static_cast<int>(
        std::bit_ceil<std::uint64_t>(std::min<std::int64_t>(inner->number, full_width_)));
    std::vector<const Statement*> totals;
    for (const Statement& statement : inner->body) {
      if (statement.kind != Kind::accumulate || partials_.contains(&statement) ||
          varies_in(loop, statement.index))
        continue;
      partials_.try_emplace(&statement, text_, operations_, statement.op,
                            program_.buffers[statement.buffer].dtype, width);
      totals.push_back(&statement);
    }
    if (loop.kind == Kind::outer_loop) {
      print_loop(loop);
    } else if (numbers_.is_open(loop.number) &&
               (exits_.empty() || loop.number >= shortest_overlapped_inner_loop)) {
      print_overlapped_loop(loop);
    } else {
      print_parallel_loop(loop);
    }
    for (const Statement* total : totals) {
      const IrValue sum = partials_.at(total).finish();
      combine_into(memory_.address(total->buffer, total->index), total->op, sum);
      partials_.erase(total);
    }
  }

  // Whole vectors in a loop, then the rest as one narrower vector.
  void print_parallel_loop(const Statement& loop) {
    const std::int64_t whole = loop.number / full_width_ * full_width_;
    lanes_ = {loop.result, full_width_};
    if (whole > lanes_.width) {
      in_long_loop_ = whole >= shortest_long_loop;
      print_vectors(loop, numbers_.integer(whole));
      in_long_loop_ = false;
    } else if (whole > 0) {
      print_at(loop, 0);
    }
    lanes_.width = static_cast<int>(loop.number - whole);
    if (lanes_.width > 0) print_at(loop, whole);
    lanes_ = {};
  }

  // Whole vectors in a loop, then one more that ends at the last step.
  void print_overlapped_loop(const Statement& loop) {
    const auto apply = [&](Op op, const IrValue& x, const IrValue& y) {
      return operations_.apply(op, DType::i64, {x, y});
    };
    const IrValue count = numbers_.integer(loop.number);
    const IrValue whole =
        apply(Op::bitwise_and, apply(Op::subtract, count, integer(1)), integer(-full_width_));
    lanes_ = {loop.result, full_width_};
    in_long_loop_ = true;
    print_vectors(loop, whole);
    values_[loop.result] = apply(Op::subtract, count, integer(full_width_));
    overlap_.emplace(text_, loop.body, apply(Op::subtract, whole, values_[loop.result]),
                     full_width_);
    print(loop.body);
    overlap_.reset();
    in_long_loop_ = false;
    lanes_ = {};
  }

  void print_vectors(const Statement& loop, const IrValue& count) {
    if (!print_strip_mined(loop, count))
      count_up(loop.result, integer(0), count, lanes_.width, [&] { print(loop.body); });
  }

  // Does nothing, and says so, if the loop is better left whole.
  bool print_strip_mined(const Statement& loop, const IrValue& count) {
    if (!switches_.has(Pass::cut_phases) || !in_long_loop_) return false;
    const std::vector<StripLoop> parts = strip_mine(loop.body);
    std::unordered_map<Register, std::int64_t> rows;  // of the strip's memory
    for (const StripLoop& part : parts) {
      for (const Register reg : part.passed) rows.emplace(reg, std::ssize(rows));
    }
    if (rows.empty() || std::ssize(rows) > strip_words / shortest_strip) return false;
    const std::int64_t length =
        std::min(strip_words / std::ssize(rows) / shortest_strip * shortest_strip, longest_strip);
    if (strip_.empty())
      strip_ = text_.reserve("[" + std::to_string(strip_words) + " x i64], align 64");

    count_up(loop.result, integer(0), count, length, [&] {
      const IrValue begin = values_[loop.result];
      const IrValue end = operations_.apply(
          Op::minimum, DType::i64,
          {operations_.apply(Op::add, DType::i64, {begin, integer(length)}), count});
      for (const StripLoop& part : parts) {
        count_up(loop.result, begin, end, lanes_.width, [&] {
          const std::string column = text_.offset(
              strip_, text_.named("sub ", values_[loop.result].typed(), ", ", begin.name));
          const auto place = [&](Register reg) {
            return text_.offset(column, std::to_string(rows.at(reg) * length));
          };
          for (const Register reg : part.received)
            values_[reg] = text_.load(place(reg), program_.registers[reg], lanes_.width);
          for (const Statement* statement : part.statements) print(*statement);
          for (const Register reg : part.passed) text_.store(place(reg), values_[reg]);
        });
      }
    });
    return true;
  }

  void print_at(const Statement& loop, std::int64_t position) {
    values_[loop.result] = numbers_.integer(position);
    print(loop.body);
  }

  static bool defines(const Statement& statement, Register reg) {
    return statement.result == reg ||
           std::ranges::any_of(statement.body,
                               [&](const Statement& inner) { return defines(inner, reg); });
  }

  static bool varies_in(const Statement& loop, const Index& index) {
    return std::ranges::any_of(index.terms,
                               [&](const auto& term) { return defines(loop, term.first); });
  }

  // After a bad index the condition means nothing, and might never turn false.
  void print_leave(const Statement& statement) {
    const IrValue goes_on = text_.select(operations_.failed(), IrText::constant(DType::boolean, 0),
                                         operand(statement, 0));
    const std::string next = text_.new_label();
    text_.line("br ", goes_on.typed(), ", label %", next, ", label %", exits_.back());
    text_.label(next);
  }

  void print_call(const Statement& statement) {
    std::vector<std::string> pointers;
    pointers.reserve(statement.arrays.size());
    for (const auto& [buffer, start] : statement.arrays)
      pointers.push_back("ptr " + memory_.address(buffer, start));
    const std::string out = pointers.back();
    pointers.pop_back();
    const auto [batch, rows, inner, columns] = statement.plan.sizes;
    const auto size = [&](std::int64_t number) { return numbers_.integer(number).typed(); };
    const std::string sizes = text_.table({size(batch), size(rows), size(inner), size(columns)});
    const std::string operands = text_.table(pointers);
    text_.line("call void ", IrText::address_of(statement.plan.function), "(ptr ", sizes, ", ptr ",
               operands, ", ", out, ") nounwind");
  }

  void print_branch(const Statement& statement) {
    const std::array labels{text_.new_label(), text_.new_label(), text_.new_label()};
    text_.line("br ", operand(statement, 0).typed(), ", label %", labels[0], ", label %",
               labels[1]);
    for (const int side : {0, 1}) {
      text_.label(labels[side]);
      print(side == 0 ? statement.body : statement.otherwise);
      text_.line("br label %", labels[2]);
    }
    text_.label(labels[2]);
  }

  const LoopProgram& program_;
  Switches switches_;
  int full_width_;
  IrText text_;
  Operations operations_;
  std::vector<IrValue> values_;  // by register
  std::int64_t inputs_;
  OpenNumbers numbers_;
  Memory memory_;
  std::string strip_;               // memory for what parts pass on
  std::vector<std::string> exits_;  // of the open loops

  Lanes lanes_;
  bool in_long_loop_ = false;
  std::optional<Overlap> overlap_;
  std::unordered_map<const Statement*, PartialTotals> partials_;
};

}  // namespace

LlvmModule print_llvm(const LoopProgram& program, const Machine& machine, Switches switches) {
  return Printer(program, machine, switches).print();
}

}  // namespace tracery::detail::inline compiler
