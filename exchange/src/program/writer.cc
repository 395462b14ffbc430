#include <proto/program.pb.h>
#include <zlib.h>

#include <algorithm>

#include "core/staging.h"
#include "program/format.h"
#include "program/normaliser.h"

namespace tracery::detail::inline exchange {
namespace {

void write_type(const Type& type, proto::SavedType& out) {
  out.set_element(static_cast<proto::SavedType::Element>(
      std::ranges::find(saved_elements, type.dtype) - saved_elements.begin()));
  out.mutable_shape()->Add(type.shape.begin(), type.shape.end());
}

void write_site(const Variable& variable, proto::SavedSite& out) {
  out.set_name(variable.name);
  write_type({variable.dtype, variable.shape}, *out.mutable_type());
  for (const Dim& dim : variable.dims) {
    proto::SavedSite::Dim& saved = *out.add_dims();
    saved.set_name(dim.name);
    saved.mutable_labels()->Add(dim.labels.begin(), dim.labels.end());
  }
  out.set_deterministic(variable.deterministic);
}

void check_size(std::size_t bytes) {
  if (std::cmp_less(bytes, max_program_bytes)) return;
  throw Error("the program and its data are over the limit of 2 GiB for a saved program");
}

class Writer {
 public:
  explicit Writer(proto::SavedModel& model) : model_(model) {}

  void write(const Program& program, Arrays captures, proto::SavedProgram& out) {
    for (const Type& type : program.types) write_type(type, *out.add_types());
    const auto first_capture = program.inputs.end() - std::ssize(captures);
    out.mutable_inputs()->Add(program.inputs.begin(), first_capture);
    for (std::int64_t i = 0; i < std::ssize(captures); ++i) {
      proto::SavedProgram::Constant& constant = *out.add_constants();
      constant.set_value(first_capture[i]);
      constant.set_array(number_of(captures[i]));
    }
    for (const Equation& equation : program.equations) write(equation, *out.add_equations());
    out.mutable_outputs()->Add(program.outputs.begin(), program.outputs.end());
  }

 private:
  void write(const Equation& equation, proto::SavedEquation& out) {
    if (equation.op == Op::external)
      throw Error(
          "a model that has an ExternalOp, Stan's print or fatal_error, or rows on other ranks, "
          "cannot be saved");
    const OpInfo& op = info(equation.op);
    out.set_op(std::string(op.name));
    const std::vector<Parameter> names = parameters_in(op.operands);
    for (std::size_t i = 0; i < equation.operands.size(); ++i) {
      out.add_operands(equation.operands[i]);
      out.add_operand_names(std::string(names[std::min(i, names.size() - 1)].name));
    }
    write(equation.attributes, out);
    out.mutable_results()->Add(equation.results.begin(), equation.results.end());
    out.set_origin(number_of(equation.origin));
  }

  void write(const Attributes& attributes, proto::SavedEquation& out) {
    for (const AttributeField& field : attributes.fields()) {
      if (field.type == AttributeType::program) continue;
      const std::span<const std::int64_t> words = attributes.words_of(field);
      proto::SavedAttribute& attribute = *out.add_attributes();
      attribute.set_name(std::string(field.name));
      if (field.type == AttributeType::dtype) {
        attribute.set_text(to_string(static_cast<DType>(words[0])));
      } else {
        attribute.mutable_integers()->Add(words.begin(), words.end());
      }
    }
    if (attributes.programs().empty()) return;
    proto::SavedAttribute& nested = *out.add_attributes();
    nested.set_name(std::string(programs_attribute));
    if (++nesting_ > max_program_nesting) {
      throw Error(text("a saved program may nest loops and branches ", max_program_nesting,
                       " deep; choose among so many cases by an index, or with where"));
    }
    for (const auto& program : attributes.programs()) write(*program, {}, *nested.add_programs());
    --nesting_;
  }

  int number_of(const Array& array) {
    for (auto [at, end] = arrays_.equal_range(node_of(array).data); at != end; ++at) {
      if (identical(at->second.first, array)) return at->second.second;
    }
    arrays_.emplace(node_of(array).data, std::pair{array, model_.arrays_size()});
    check_size(least_bytes_ += array.size() * (array.dtype() == DType::f64 ? sizeof(double) : 1));
    proto::SavedArray& out = *model_.add_arrays();
    write_type(type_of(array), *out.mutable_type());
    if (array.dtype() == DType::f64) {
      out.mutable_reals()->Add(array.reals().begin(), array.reals().end());
    } else {
      out.mutable_integers()->Add(array.integers().begin(), array.integers().end());
    }
    return model_.arrays_size() - 1;
  }

  int number_of(const Origin& origin) {
    proto::SavedOrigin saved;
    if (origin.location.file != nullptr) saved.set_file(origin.location.file);
    saved.set_line(origin.location.line);
    if (origin.site) saved.set_site(*origin.site);
    const auto [entry, is_new] = origins_.emplace(saved.SerializeAsString(), origins_.size() + 1);
    if (is_new) *model_.add_origins() = saved;
    return entry->second;
  }

  proto::SavedModel& model_;
  std::multimap<const Word*, std::pair<Array, int>> arrays_;
  std::map<std::string, int> origins_;
  std::size_t least_bytes_ = 0;
  int nesting_ = 0;
};

void write_parts(const WholeProgram& program, Writer& writer, proto::SavedModel& model) {
  for (std::size_t i = 0; i < program.parts.size(); ++i) {
    if (!program.parts[i].valid()) continue;
    proto::SavedPart& out = *model.add_parts();
    out.set_name(std::string(part_names[i]));
    const PartProgram* part = nullptr;
    try {
      part = &program.parts[i].get();
    } catch (const std::exception& error) {
      out.set_why_absent(error.what());
      continue;
    }
    // Only the density and the values are indispensable.
    if (contains_op(*part->closure.program, [](Op op) { return op == Op::external; })) {
      out.set_why_absent("it needs an ExternalOp, which cannot be saved");
      continue;
    }
    for (const Variable& result : part->results) write_site(result, *out.add_results());
    writer.write(*part->closure.program, part->closure.captures, *out.mutable_program());
  }
  model.mutable_remembered()->Add(program.remembered.begin(), program.remembered.end());
  model.mutable_incomparable()->Add(program.incomparable.begin(), program.incomparable.end());
}

std::string serialized(const WholeProgram& program) {
  proto::SavedModel model;
  model.set_name(program.name);
  model.set_dialect(std::string(own_dialect));
  for (const Variable& latent : program.coordinates) write_site(latent, *model.add_coordinates());
  for (const Variable& variable : program.variables) write_site(variable, *model.add_variables());
  Writer writer(model);
  writer.write(*program.density.program, program.density.captures, *model.mutable_density());
  writer.write(*program.values.program, program.values.captures, *model.mutable_values());
  model.set_generates(program.generates());
  write_parts(program, writer, model);

  constexpr std::size_t longest_head = 64;
  check_size(model.ByteSizeLong() + longest_head);
  proto::ProgramFile file;
  file.set_format(std::string(program_format));
  file.set_version(program_version);
  const std::string& body = *file.mutable_model() = model.SerializeAsString();
  file.set_crc32(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
  return file.SerializeAsString();
}

}  // namespace

// The reader is the one statement of what a file may hold.
std::string write_program(const WholeProgram& program) {
  std::string bytes;
  try {
    bytes = serialized(program);
  } catch (const Error& error) {
    // It may be within the limits without its parts.
    WholeProgram bare{ModelProgram(program)};
    for (std::size_t i = 0; i < bare.parts.size(); ++i) {
      bare.set(static_cast<Part>(i), [error]() -> PartProgram { throw Error(error); });
    }
    bytes = serialized(bare);
  }
  try {
    read_program(bytes);
  } catch (const Error& error) {
    throw Error(text("the program is not saved, since it would not load: ", error.what()));
  }
  return bytes;
}

}  // namespace tracery::detail::inline exchange
