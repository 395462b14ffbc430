#include "cpp/printer.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <set>

#include "cpp/spelling.h"
#include "cpp/tidy.h"

namespace tracery::detail::inline compiler {
namespace {

using Kind = Statement::Kind;
using absl::StrCat;

// Past this, even small arrays go to scratch memory.
constexpr std::int64_t most_stack_words = 2048;
constexpr std::size_t comment_column = 64;

const char* scratch_name(DType dtype) {
  return dtype == DType::f64 ? "reals" : dtype == DType::boolean ? "flags" : "integers";
}

class Printer {
 public:
  Printer(const LoopProgram& program, const LocateBuffer& locate)
      : program_(program),
        locate_(locate),
        values_(program.registers.size()),
        is_natural_(program.registers.size()),
        places_(program.buffers.size()),
        writes_to_come_(program.buffers.size()),
        spilled_end_(program.scratch_words) {
    count_writes(program.body);
  }

  std::string print(const CppSignature& signature) {
    print(program_.body);
    std::string out = StrCat("static bool ", signature.name, "(");
    std::vector<std::string> parameters;
    parameters.reserve(signature.parameters.size());
    for (const auto& [type, name] : signature.parameters) {
      parameters.push_back(
          StrCat(used_.contains(name) ? "" : "[[maybe_unused]] ", type, " ", name));
    }
    const bool fits = out.size() + absl::StrJoin(parameters, ", ").size() + 3 <= line_width;
    out += absl::StrJoin(parameters, fits ? ", " : ",\n" + std::string(out.size(), ' ')) + ") {\n";
    for (const auto& [dtype, size] : scratch_sizes_) {
      absl::StrAppend(&out, "  thread_local const auto ", scratch_name(dtype),
                      " = std::make_unique<", cpp_type(dtype), "[]>(", size, ");\n");
    }
    return StrCat(out, body_, "  return true;\n}\n");
  }

 private:
  void count_writes(const Block& block) {
    for (const Statement& statement : block) {
      if (const BufferId buffer = written_by(statement); buffer >= 0) ++writes_to_come_[buffer];
      count_writes(statement.body);
      count_writes(statement.otherwise);
    }
  }

  void line(const std::string& code, const std::string* site = nullptr) {
    std::string whole = std::string(2 * depth_, ' ') + code;
    if (site != nullptr) {
      whole.resize(std::max(whole.size() + 2, comment_column), ' ');
      absl::StrAppend(&whole, "// ", site_label(*site));
    }
    absl::StrAppend(&body_, whole, "\n");
  }

  std::string new_name(const char* letter) { return StrCat(letter, ++names_); }

  bool is_scalar(BufferId id) const {
    return program_.buffers[id].kind == Buffer::Kind::local && program_.buffers[id].size == 1;
  }

  std::string element(BufferId id, const Index& index, const std::string* site) {
    CppPlace& place = places_[id];
    if (place.pointer.empty()) {
      place = locate_(program_.buffers[id], site);
      used_.insert(place.pointer);
    }
    if (is_scalar(id)) return place.pointer;
    const std::int64_t offset = place.offset + index.offset;
    std::string sum = offset != 0 || index.terms.empty() ? StrCat(offset) : "";
    for (const auto& [reg, factor] : index.terms) {
      if (factor < 0 || !sum.empty()) sum += sum.empty() ? "0 - " : factor < 0 ? " - " : " + ";
      absl::StrAppend(&sum, std::abs(factor) == 1 ? "" : StrCat(std::abs(factor), " * "),
                      values_[reg]);
    }
    return StrCat(place.pointer, "[", sum, "]");
  }

  std::string element(const Statement& statement) {
    return element(statement.buffer, statement.index, statement.site);
  }

  void define(const Statement& statement, const std::string& expression) {
    const std::string& name = values_[statement.result] = new_name("v");
    line(StrCat("const ", cpp_type(program_.registers[statement.result]), " ", name, " = ",
                expression, ";"),
         statement.site);
  }

  void print(const Block& block) {
    for (const Statement& statement : block) {
      print(statement);
      if (const BufferId buffer = written_by(statement); buffer >= 0) --writes_to_come_[buffer];
    }
  }

  void print_inside(const Block& block) {
    ++depth_;
    print(block);
    --depth_;
  }

  void print(const Statement& statement) {
    switch (statement.kind) {
      case Kind::declare:
        return print_declare(statement.buffer);
      case Kind::constant:
        values_[statement.result] =
            cpp_number(program_.registers[statement.result], statement.number);
        is_natural_[statement.result] =
            program_.registers[statement.result] == DType::i64 && statement.number >= 0;
        return;
      case Kind::apply:
        return print_apply(statement);
      case Kind::load:
        return print_load(statement);
      case Kind::store:
        return print_store(statement);
      case Kind::accumulate:
        return print_accumulate(statement);
      case Kind::loop:
      case Kind::parallel_loop:
      case Kind::outer_loop:
        return print_loop(statement);
      case Kind::leave_unless:
        return line(StrCat("if (!", values_[statement.operands[0]], ") break;"));
      case Kind::call:
        return print_call(statement);
      case Kind::branch:
        return print_branch(statement);
    }
  }

  void print_declare(BufferId id) {
    const Buffer& buffer = program_.buffers[id];
    const std::string& name = places_[id].pointer = new_name(is_scalar(id) ? "s" : "a");
    const std::string type = cpp_type(buffer.dtype);
    const std::int64_t size = std::max<std::int64_t>(buffer.size, 1);
    const bool is_local = buffer.kind == Buffer::Kind::local;
    if (is_scalar(id)) {
      const std::size_t begin = body_.size();
      line(StrCat(type, " ", name, " = ", cpp_number(buffer.dtype, 0), ";"));
      declared_ = {id, begin, body_.size()};
    } else if (is_local && stack_words_ + size <= most_stack_words) {
      stack_words_ += size;
      line(StrCat(type, " ", name, "[", size, "] = {};"));
    } else {
      const std::int64_t start =
          is_local ? std::exchange(spilled_end_, spilled_end_ + size) : buffer.slot;
      std::int64_t& end = scratch_sizes_[buffer.dtype == DType::u32 ? DType::i64 : buffer.dtype];
      end = std::max(end, start + size);
      line(StrCat(type, "* const ", name, " = &", scratch_name(buffer.dtype), "[", start, "];"));
    }
  }

  void print_apply(const Statement& statement) {
    const std::vector<Register>& in = statement.operands;
    const std::vector<std::string> operands = pick(values_, in);
    if (statement.op == Op::check_index) {
      return line(StrCat("if (!in_range(", operands[0], ", ", operands[1], ")) return false;"),
                  statement.site);
    }
    const bool cannot_wrap =
        statement.op == Op::subtract && is_natural_[in[0]] && is_natural_[in[1]];
    define(statement, cannot_wrap
                          ? StrCat(operands[0], " - ", operands[1])
                          : cpp_expression(statement.op, program_.registers[in.back()], operands));
  }

  // An element needs no name if it cannot change before its last use. Scratch memory goes to
  // another buffer after the statement, or parallel loop, that last touches it.
  void print_load(const Statement& statement) {
    const bool is_scratch = program_.buffers[statement.buffer].kind == Buffer::Kind::scratch;
    if (writes_to_come_[statement.buffer] > 0 || (is_scratch && !in_parallel_loop_)) {
      return define(statement, element(statement));
    }
    values_[statement.result] = element(statement);
  }

  // One that follows a scalar's declaration takes its place.
  void print_store(const Statement& statement) {
    std::string type;
    if (declared_.buffer == statement.buffer && declared_.end == body_.size()) {
      body_.resize(std::exchange(declared_, {}).begin);
      type = StrCat(cpp_type(program_.buffers[statement.buffer].dtype), " ");
    }
    line(StrCat(type, element(statement), " = ", values_[statement.operands[0]], ";"));
  }

  void print_accumulate(const Statement& statement) {
    const DType dtype = program_.buffers[statement.buffer].dtype;
    const std::string total = element(statement);
    const std::string& term = values_[statement.operands[0]];
    line(statement.op == Op::add && dtype == DType::f64
             ? StrCat(total, " += ", term, ";")
             : StrCat(total, " = ", cpp_expression(statement.op, dtype, {total, term}), ";"),
         statement.site);
  }

  void print_loop(const Statement& loop) {
    if (loop.result < 0) {
      line("while (true) {");
    } else {
      const std::string& i = values_[loop.result] = new_name("i");
      is_natural_[loop.result] = true;
      line(StrCat("for (std::int64_t ", i, " = 0; ", i, " < ", loop.number, "; ++", i, ") {"));
    }
    in_parallel_loop_ = loop.kind == Kind::parallel_loop;
    print_inside(loop.body);
    in_parallel_loop_ = false;
    line("}");
  }

  void print_call(const Statement& call) {
    if (call.op == Op::external)
      fail(
          "a model that has an ExternalOp, Stan's print or fatal_error, or rows on other ranks, "
          "cannot be exported");
    const auto [batch, rows, inner, columns] = call.plan.sizes;
    const bool wraps =
        call.op == Op::cumsum && program_.buffers[call.arrays[0].first].dtype != DType::f64;
    std::string code = text(wraps ? "integer_" : "", info(call.op).name, "({", batch, ", ", rows,
                            ", ", inner, ", ", columns, "}");
    for (const auto& [buffer, start] : call.arrays) {
      absl::StrAppend(&code, ", &", element(buffer, start, call.site));
    }
    constexpr std::array guards{"none", "left", "right", "both"};
    if (call.op == Op::matmul) absl::StrAppend(&code, ", Guard::", guards[call.number]);
    line(code + ");", call.site);
  }

  void print_branch(const Statement& branch) {
    line(StrCat("if (", values_[branch.operands[0]], ") {"));
    print_inside(branch.body);
    line("} else {");
    print_inside(branch.otherwise);
    line("}");
  }

  const LoopProgram& program_;
  const LocateBuffer& locate_;
  std::vector<std::string> values_;  // by register: a name, a number or an element
  Flags is_natural_;                 // by register: known not to be negative
  std::vector<CppPlace> places_;     // by buffer
  std::vector<std::int64_t> writes_to_come_;
  std::set<std::string> used_;  // of the parameters

  std::map<DType, std::int64_t> scratch_sizes_;
  std::int64_t stack_words_ = 0;
  std::int64_t spilled_end_;

  std::string body_;
  struct {
    BufferId buffer = -1;
    std::size_t begin = 0;
    std::size_t end = 0;
  } declared_;  // the latest scalar, and its line in the body
  std::size_t depth_ = 1;
  int names_ = 0;
  bool in_parallel_loop_ = false;
};

}  // namespace

std::string print_cpp(const LoopProgram& program, const CppSignature& signature,
                      const LocateBuffer& locate) {
  return Printer(program, locate).print(signature);
}

}  // namespace tracery::detail::inline compiler
