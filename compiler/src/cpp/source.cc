#include "compiler/cpp_source.h"

#include <absl/strings/str_cat.h>

#include "core/staging.h"
#include "cpp/printer.h"
#include "cpp/snippets.h"
#include "cpp/spelling.h"
#include "cpp/tidy.h"
#include "loops/lowering.h"
#include "passes/passes.h"

namespace tracery::detail::inline compiler {
namespace {

constexpr std::array headers{"algorithm", "cmath",  "cstdint", "cstring",
                             "limits",    "memory", "utility", "vector"};

// C++ has no empty arrays.
template <class Item>
std::string table(const std::string& declaration, std::int64_t size, const Item& item) {
  std::string out = text("static ", declaration, "[", std::max<std::int64_t>(size, 1), "] = {");
  std::size_t column = line_width;
  for (std::int64_t i = 0; i < size; ++i) {
    const std::string word = ' ' + item(i) + ',';
    if (column + word.size() > line_width) {
      out += "\n   ";
      column = 3;
    }
    out += word;
    column += word.size();
  }
  return out + "\n};\n\n";
}

}  // namespace

Switches switches_for_cpp() {
  return Switches::all_but(
      "tile_segments expand_gamma expand_normal_tail unroll_axes block_recurrences simplify_sums "
      "multiply_logs");
}

void CppSource::add_function(const std::string& comment, const CppSignature& signature,
                             const Closure& closure) {
  const Closure prepared = prepare_for_loops(closure, switches_for_cpp());
  LoopProgram loops = lower(*prepared.program, switches_for_cpp());
  const auto capture = [&](const Buffer& buffer) {
    const std::int64_t index = buffer.slot - std::ssize(signature.arguments);
    return buffer.kind == Buffer::Kind::input && index >= 0 ? &prepared.captures[index] : nullptr;
  };
  std::map<BufferId, std::int64_t> scalars;
  for (BufferId id = 0; id < std::ssize(loops.buffers); ++id) {
    const Array* array = capture(loops.buffers[id]);
    if (array != nullptr && array->size() == 1) scalars[id] = *packed_words(*array);
  }
  tidy(loops, scalars);
  note_ops(loops, loops.body);
  const auto locate = [&](const Buffer& buffer, const std::string* site) {
    if (const Array* array = capture(buffer)) return CppPlace{embed(*array, site)};
    return (buffer.kind == Buffer::Kind::input ? signature.arguments
                                               : signature.results)[buffer.slot];
  };
  absl::StrAppend(&code_, "// ", comment, "\n", print_cpp(loops, signature, locate), "\n");
}

void CppSource::note_ops(const LoopProgram& loops, const Block& block) {
  for (const Statement& statement : block) {
    using enum Statement::Kind;
    if (statement.kind == apply || statement.kind == accumulate) {
      const DType last = loops.registers[statement.operands.back()];
      computes_integers_ = computes_integers_ || last == DType::i64 || last == DType::u32;
    }
    ops_.insert(statement.op);
    note_ops(loops, statement.body);
    note_ops(loops, statement.otherwise);
  }
}

std::string CppSource::embed(const Array& array, const std::string* site) {
  const auto known =
      std::ranges::find_if(embedded_, [&](const Array& other) { return identical(array, other); });
  std::string name = text("data", known - embedded_.begin());
  if (known != embedded_.end()) return name;
  embedded_.push_back(array);
  const Word* words = packed_words(array);
  tables_ += text("// ", type_of(array), site != nullptr ? ", for " + site_label(*site) : "", "\n");
  tables_ += table(text("const ", cpp_type(array.dtype()), " ", name), array.size(),
                   [&](std::int64_t i) { return cpp_number(array.dtype(), words[i]); });
  return name;
}

void CppSource::add_strings(const std::string& name, const std::vector<std::string>& strings) {
  strings_ += table("const char* const " + name, std::ssize(strings),
                    [&](std::int64_t i) { return cpp_string(strings[i]); });
}

std::string CppSource::finish(const std::string& space) const {
  std::string out;
  for (const char* header : headers) absl::StrAppend(&out, "#include <", header, ">\n");
  absl::StrAppend(&out, "\nnamespace ", space, " {\n\n", helpers_for(ops_, computes_integers_),
                  strings_, tables_, code_, "}  // namespace ", space, "\n");
  return out;
}

}  // namespace tracery::detail::inline compiler
