#include <google/protobuf/io/coded_stream.h>
#include <proto/program.pb.h>
#include <tracery/core/ops.h>
#include <zlib.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>

#include "core/interpreter.h"
#include "jax/lowering.h"
#include "model/enumeration.h"
#include "program/checked_ops.h"
#include "program/format.h"

namespace tracery::detail::inline exchange {
namespace {

// An error that already says which equation it is of.
struct EquationError : Error {
  using Error::Error;
};

void require_sound(bool holds, const char* what) {
  if (!holds) throw Error(text("it is damaged: ", what, " cannot be right"));
}

bool parse(const std::string& body, proto::SavedModel& model) {
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const std::uint8_t*>(body.data()),
                                                static_cast<int>(body.size()));
  // Each program takes three messages: itself, an equation, and an attribute.
  stream.SetRecursionLimit(3 * (max_program_nesting + 1));
  return model.ParseFromCodedStream(&stream) && stream.ConsumedEntireMessage();
}

proto::SavedModel unpack(std::string_view bytes) {
  proto::ProgramFile file;
  const bool is_whole = std::ssize(bytes) <= max_program_bytes &&
                        file.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
  if (file.format() != program_format) throw Error("it is not a saved program");
  if (file.version() > program_version) {
    throw Error(text("it has format version ", file.version(),
                     ", and this release of Tracery reads up to ", program_version));
  }
  const std::string& body = file.model();
  proto::SavedModel model;
  if (!is_whole || body.empty() ||
      file.crc32() != crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()) ||
      !parse(body, model)) {
    throw Error("it is damaged or cut short");
  }
  return model;
}

// A Location does not own its file's name.
const char* lasting(const std::string& file) {
  static std::mutex mutex;
  static std::set<std::string> files;
  const std::scoped_lock lock(mutex);
  return file.empty() ? nullptr : files.insert(file).first->c_str();
}

class Reader {
 public:
  Reader(std::string_view bytes, const ProgramLimits& limits)
      : model_(unpack(bytes)), limits_(limits), is_own_(model_.dialect() == own_dialect) {
    const proto::SavedModel& model = model_;
    if (!is_own_ && model.dialect() != "jax") {
      throw Error(text("its dialect '", model.dialect(), "' is unknown"));
    }
    for (const proto::SavedArray& array : model.arrays()) arrays_.push_back(read(array));
    for (const proto::SavedOrigin& origin : model.origins()) {
      origins_.push_back({{lasting(origin.file()), origin.line()},
                          origin.site().empty() ? nullptr : &origin.site()});
    }
  }

  std::vector<Variable> read(const google::protobuf::RepeatedPtrField<proto::SavedSite>& sites) {
    std::vector<Variable> variables;
    std::set<std::string_view> names;
    for (const proto::SavedSite& site : sites) {
      require_sound(!site.name().empty() && names.insert(site.name()).second, "the name of a site");
      const Type type = read(site.type());
      Variable variable{site.name(), type.shape, type.dtype, {}, site.deterministic()};
      require_sound(site.dims().empty() || site.dims_size() == type.shape.rank(), "a site's dims");
      for (const proto::SavedSite::Dim& dim : site.dims()) {
        require_sound(dim.labels().empty() || dim.labels_size() == type.shape[variable.dims.size()],
                      "a site's labels");
        variable.dims.push_back({dim.name(), {dim.labels().begin(), dim.labels().end()}});
      }
      variables.push_back(std::move(variable));
    }
    return variables;
  }

  const proto::SavedModel& model() const { return model_; }

  Closure stage(const proto::SavedProgram& program, const std::vector<Type>& types,
                const std::vector<Variable>& results, bool as_reals) {
    return stage_function(types, [&](Arrays inputs) {
      Leaves outputs = run(program, inputs);
      require_sound(std::ranges::equal(outputs, results, {}, &Array::shape, &Variable::shape),
                    "what a program gives");
      for (std::size_t i = 0; i < outputs.size(); ++i)
        outputs[i] = astype(outputs[i], as_reals ? DType::f64 : results[i].dtype);
      return outputs;
    });
  }

  Closure stage_density(const proto::SavedProgram& program, const std::vector<Type>& types) {
    if (model_.enumerated().empty()) return stage(program, types, {Variable()}, true);
    Enumeration sum{{}, {}, {model_.terms().begin(), model_.terms().end()}};
    std::vector<Type> state_types;
    for (const proto::SavedStates& saved : model_.enumerated()) {
      state_types.push_back(sum.sites.emplace_back(read(saved)).type());
    }
    return stage_function(types, [&](Arrays coordinates) {
      const Closure terms = stage_function(state_types, [&](Arrays states) {
        Leaves found = run(program, joined(coordinates, states));
        require_sound(found.size() == sum.names.size(), "the number of terms");
        for (Array& term : found) term = astype(term, DType::f64);
        return found;
      });
      sum.terms = restage(terms, Runner());
      return Leaves{sum.log_total()};
    });
  }

  PartProgram stage(const proto::SavedPart& saved, Part part, const WholeProgram& whole) {
    if (!saved.why_absent().empty()) throw Error(saved.why_absent());
    if (part == Part::density_without_jacobians) {
      return {{{"log_density"}}, stage_density(saved.program(), types_of(whole.coordinates))};
    }
    std::vector<Type> types = types_of(whole.latents());
    if (part == Part::predictive) types.push_back({DType::i64, {}});
    std::vector<Variable> results =
        part == Part::coordinates ? whole.coordinates : read(saved.results());
    Closure closure = stage(saved.program(), types, results, part < Part::observed_data);
    return {std::move(results), std::move(closure)};
  }

 private:
  using Position = std::pair<Location, const std::string*>;

  Position origin_at(std::uint32_t number) const {
    require_sound(number <= origins_.size(), "the number of an origin");
    return number > 0 ? origins_[number - 1] : Position();
  }

  EnumeratedSite read(const proto::SavedStates& saved) const {
    proto::SavedType table;  // of all states of all elements, which must be within the limit
    *table.mutable_shape() = saved.shape();
    table.add_shape(saved.count());
    const Shape shape = read(table).shape.drop_last(1);
    require_sound(saved.count() > 0 && saved.lowest() >= INT32_MIN && saved.lowest() <= INT32_MAX &&
                      !(saved.is_series() && shape.empty()),
                  "the states of a discrete latent");
    return {saved.name(),
            origin_at(saved.origin()).first,
            shape,
            saved.is_series() ? std::optional(0) : std::nullopt,
            saved.lowest(),
            saved.count(),
            1.0};
  }

  Type read(const proto::SavedType& saved) const {
    require_sound(proto::SavedType::Element_IsValid(saved.element()), "an element type");
    const Type type{saved_elements[saved.element()],
                    Shape(std::span(saved.shape().data(), saved.shape().size()))};
    check_extents(type.shape);
    std::int64_t size = 1;  // as if no axis were empty, since a sum may remove that one
    for (const std::int64_t extent : type.shape) size *= std::max<std::int64_t>(extent, 1);
    if (size <= limits_.elements) return type;
    throw Error(
        text("the shape ", type.shape, " is past the limit of ", limits_.elements, " elements"));
  }

  Array read(const proto::SavedArray& saved) const {
    const Type type = read(saved.type());
    const bool is_real = type.dtype == DType::f64;
    require_sound((is_real ? saved.reals_size() : saved.integers_size()) == type.shape.elements(),
                  "the size of an array");
    const NewArray array(type, saved.is_literal() && type.shape.empty());
    if (is_real) {
      std::transform(saved.reals().begin(), saved.reals().end(), array.words,
                     [](double x) { return std::bit_cast<Word>(x); });
      return array.array;
    }
    const Word highest = type.dtype == DType::boolean ? 1 : UINT32_MAX;
    for (const Word x : saved.integers()) {
      require_sound(type.dtype == DType::i64 || (x >= 0 && x <= highest), "an element of an array");
    }
    std::copy(saved.integers().begin(), saved.integers().end(), array.words);
    return array.array;
  }

  Type type_at(const proto::SavedProgram& program, std::uint32_t value) const {
    require_sound(std::cmp_less(value, program.types_size()), "the number of a value");
    return read(program.types(static_cast<int>(value)));
  }

  Leaves run(const proto::SavedProgram& program, Arrays inputs) {
    Leaves values(program.types_size());
    const auto define = [&](std::uint32_t id, const Array& value) {
      const Type declared = type_at(program, id);
      require_sound(!values[id].has_value(), "a second definition of a value");
      if (type_of(value) != declared) fail("a value is ", type_of(value), ", not ", declared);
      values[id] = value;
    };
    const auto used = [&](const auto& ids) {
      Leaves arrays;
      for (const std::uint32_t id : ids) {
        require_sound(id < values.size() && values[id].has_value(), "the use of a value");
        arrays.push_back(values[id]);
      }
      return arrays;
    };

    require_sound(std::ssize(inputs) == program.inputs_size(), "the number of a program's inputs");
    for (int i = 0; i < program.inputs_size(); ++i) define(program.inputs(i), inputs[i]);
    for (const proto::SavedProgram::Constant& constant : program.constants()) {
      require_sound(constant.array() < arrays_.size(), "the number of an array");
      define(constant.value(), arrays_[constant.array()]);
    }
    for (const proto::SavedEquation& equation : program.equations()) {
      if (++equations_ > limits_.equations) {
        throw EquationError(text("it is past the limit of ", limits_.equations, " equations"));
      }
      const auto [location, site] = origin_at(equation.origin());
      const OriginScope origin(location, site);
      try {
        const Leaves results = apply(call_of(program, equation, used(equation.operands())));
        for (int i = 0; i < equation.results_size(); ++i) define(equation.results(i), results[i]);
      } catch (const EquationError&) {
        throw;
      } catch (const Error& error) {
        throw EquationError(text("at '", equation.op(), "': ", error.what()));
      }
    }
    return used(program.outputs());
  }

  NamedCall call_of(const proto::SavedProgram& program, const proto::SavedEquation& equation,
                    Leaves operands) {
    const auto& names = equation.operand_names();
    require_sound(names.empty() || names.size() == std::ssize(operands),
                  "the names of the operands");
    NamedCall call{equation.op(), std::move(operands), {names.begin(), names.end()}};
    for (const proto::SavedAttribute& saved : equation.attributes()) {
      Attribute attribute{{saved.integers().begin(), saved.integers().end()},
                          {saved.reals().begin(), saved.reals().end()},
                          saved.text()};
      for (const proto::SavedProgram& nested : saved.programs()) {
        Body& body = attribute.bodies.emplace_back();
        for (const std::uint32_t id : nested.inputs())
          body.input_types.push_back(type_at(nested, id));
        for (const std::uint32_t id : nested.outputs())
          body.output_types.push_back(type_at(nested, id));
        body.run = [this, &nested](Arrays inputs) { return run(nested, inputs); };
      }
      require_sound(call.attributes.emplace(saved.name(), std::move(attribute)).second,
                    "a second attribute of one name");
    }
    for (const std::uint32_t id : equation.results()) {
      call.result_types.push_back(type_at(program, id));
    }
    return call;
  }

  Leaves apply(const NamedCall& call) const {
    const std::vector<Type>& declared = call.result_types;
    std::optional<Leaves> results = is_own_ ? std::nullopt : lower_jax(call, limits_.elements);
    if (!results) {
      const NormalCall normal = normalise(call, model_.dialect());
      require_sound(is_control(normal.op) || declared.size() == 1, "the number of results");
      results = is_control(normal.op) ? apply_checked_control(normal, limits_.elements)
                                      : Leaves{apply_checked(normal, declared[0])};
    }
    require_sound(results->size() == declared.size(), "the number of results");
    // Others drop the axes that they reduce, and have more element types.
    for (std::size_t i = 0; i < declared.size() && !is_own_; ++i) {
      (*results)[i] = astype(reshape((*results)[i], declared[i].shape), declared[i].dtype);
    }
    return *results;
  }

  const proto::SavedModel model_;
  ProgramLimits limits_;
  bool is_own_;
  Leaves arrays_;
  std::vector<Position> origins_;
  std::atomic<std::int64_t> equations_ = 0;  // parts may be staged on any thread
};

}  // namespace

WholeProgram read_program(std::string_view bytes, const ProgramLimits& limits) {
  const auto reader = std::make_shared<Reader>(bytes, limits);
  const proto::SavedModel& model = reader->model();
  WholeProgram program{{reader->read(model.coordinates()), reader->read(model.variables())}};
  std::vector<Type> types = types_of(program.coordinates);
  program.density = reader->stage_density(model.density(), types);
  if (model.generates()) types.push_back({DType::i64, {}});
  program.values = reader->stage(model.values(), types, program.variables, true);
  program.name = model.name();
  program.remembered = {model.remembered().begin(), model.remembered().end()};
  program.incomparable = {model.incomparable().begin(), model.incomparable().end()};
  const WholeProgram sites{{program.coordinates, program.variables}};
  for (const proto::SavedPart& saved : model.parts()) {
    const auto* const name = std::ranges::find(part_names, saved.name());
    require_sound(name != part_names.end(), "the name of a part");
    const auto part = static_cast<Part>(name - part_names.begin());
    program.set(part, [reader, &saved, part, sites] { return reader->stage(saved, part, sites); });
  }
  return program;
}

}  // namespace tracery::detail::inline exchange
