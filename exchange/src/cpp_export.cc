// Stages a model for export, and puts the C interface around its printed programs.
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <tracery/core/ops.h>
#include <tracery/exchange/cpp_export.h>
#include <tracery/fit/summary.h>

#include "compiler/cpp_source.h"
#include "core/interpreter.h"
#include "core/staging.h"
#include "data/entries.h"
#include "model/model_program.h"
#include "model/staged_model.h"
#include "support/files.h"

namespace tracery {
namespace detail::inline exchange {
namespace {

using DataModel = std::function<void(const Data&)>;

constexpr const char* heading =
    R"(// A model, exported by Tracery $version. This file needs C++17 and the standard library alone.
// Compile it without -ffast-math. Any number of threads may call its functions at once.
//
$layout
extern "C" {

// The length of a position: the unconstrained coordinates of the latent sites.
int $prefix_dimension(void);
// Returns the log density, Jacobians included, and writes its gradient, which must not overlap the
// position. All are NaN if the model uses an index that is out of range.
double $prefix_log_density$given($dataconst double* position, double* gradient);

// The number of parameters: the elements of the latent and deterministic sites.
int $prefix_parameter_count(void);
// Writes the parameters at a position and returns 0; for a bad index, writes NaN and returns 1.
int $prefix_constrain$given($dataconst double* position, double* parameters);
$declare_generate
// Null if there is no such element.
const char* $prefix_coordinate_name(int index);
const char* $prefix_parameter_name(int index);

}  // extern "C"

)";

constexpr const char* interface = R"(
int $prefix_dimension(void) { return $dimension; }

int $prefix_parameter_count(void) { return $count; }

double $prefix_log_density$given($dataconst double* position, double* gradient) {
  double density = 0.0;
  if ($prefix_model::log_density($arraysposition, &density, gradient)) return density;
  std::fill_n(gradient, $dimension, std::nan(""));
  return std::nan("");
}

int $prefix_constrain$given($dataconst double* position, double* parameters) {
$zero  if ($prefix_model::constrain($arraysposition, $first_seedparameters)) return 0;
  std::fill_n(parameters, $count, std::nan(""));
  return 1;
}
$define_generate
const char* $prefix_coordinate_name(int index) {
  return index >= 0 && index < $prefix_dimension() ? $prefix_model::coordinate_names[index]
                                                   : nullptr;
}

const char* $prefix_parameter_name(int index) {
  return index >= 0 && index < $prefix_parameter_count() ? $prefix_model::parameter_names[index]
                                                         : nullptr;
}
)";

constexpr const char* generate_declaration =
    R"(// Likewise, with the random parameters drawn from the seed. The function above takes seed 0.
int $prefix_generate$given($dataconst double* position, unsigned long long seed, double* parameters);
)";

constexpr const char* generate_definition = R"(
int $prefix_generate$given($dataconst double* position, unsigned long long seed, double* parameters) {
  const auto word = static_cast<std::int64_t>(seed);
  if ($prefix_model::constrain($arraysposition, &word, parameters)) return 0;
  std::fill_n(parameters, $count, std::nan(""));
  return 1;
}
)";

// Both programs take the data that is passed in, then the coordinates. The values may take a seed.
struct Programs {
  ModelProgram model{};
  std::vector<Type> passed{};
  Closure gradient{};
  Closure values{};
};

Programs with_data_embedded(const StagedModel& staged) {
  const ModelProgram model = program_of(staged);
  return {model, {}, gradient_program(model.density, switches_for_cpp()), model.values};
}

Programs with_data_passed(const DataModel& model, Data data, const std::vector<std::string>& keys) {
  Programs programs;
  const StageScope stage;
  Leaves inputs;
  for (const std::string& key : keys) {
    const Array sample = data[key];
    if (!sample.is_concrete()) fail("'", key, "' is named twice");
    programs.passed.push_back({std::max(sample.dtype(), DType::i64), sample.shape()});
    inputs.push_back(stage->add_input(programs.passed.back()));
    DataEntry& entry = DataAccess::entry(data, key);
    entry.value = astype(inputs.back(), sample.dtype());
    entry.as_categories = {};
  }
  const StagedModel staged([&] { model(data); }, {.inside_stage = true});
  programs.model = program_of(staged);
  Leaves coordinates;
  for (const Type& type : staged.coordinate_types()) coordinates.push_back(stage->add_input(type));
  const auto with_inputs = [&](const Closure& closure) {
    return stage->program(joined(inputs, coordinates),
                          run(*closure.program, joined(coordinates, closure.captures)));
  };
  programs.gradient = with_inputs(
      gradient_program(programs.model.density, switches_for_cpp().without(Pass::compress_squares)));
  if (programs.model.generates()) coordinates.push_back(stage->add_input({DType::i64, {}}));
  programs.values = with_inputs(programs.model.values);
  return programs;
}

// Variables, one after another in an array.
struct Layout {
  Layout(const std::string& pointer, const std::vector<Variable>& variables) {
    for (const Variable& variable : variables) {
      const std::int64_t size = variable.shape.elements();
      const std::int64_t start = std::ssize(names);
      places.push_back({pointer, start});
      const VariableSummary named{variable};
      for (std::int64_t i = 0; i < size; ++i) names.push_back(named.element_name(i));
      if (size == 0) continue;
      std::string range =
          text(pointer, "[", start, size > 1 ? text("..", start + size - 1) : "", "]");
      range.resize(std::max<std::size_t>(range.size(), 24), ' ');
      comment += text("//   ", range, " ", site_label(variable.name),
                      variable.shape.empty() ? "" : text(", of shape ", variable.shape), "\n");
    }
  }

  std::vector<CppPlace> places;
  std::vector<std::string> names;  // of the elements
  std::string comment;
};

std::string print(const Programs& programs, const CppOptions& options) {
  CppSignature common;
  std::string arrays;
  std::string data_comment;
  for (std::size_t i = 0; i < programs.passed.size(); ++i) {
    const auto& [dtype, shape] = programs.passed[i];
    const std::string type = text("const ", cpp_type(dtype), "*");
    common.parameters.emplace_back(type, text("given", i));
    common.arguments.push_back({text("given", i)});
    arrays += text("\n      static_cast<", type, ">(data[", i, "]), ");
    data_comment += text("//   data[", i, "] points to ", site_label(options.pass_data[i]), ": ",
                         cpp_type(dtype), ", of shape ", shape, ", row-major\n");
  }
  const Layout position("position", programs.model.coordinates);
  const Layout parameters("parameters", programs.model.variables);
  common.parameters.emplace_back("const double*", "position");
  common.arguments = joined(common.arguments, position.places);

  CppSignature density = common;
  density.name = "log_density";
  density.parameters.insert(density.parameters.end(),
                            {{"double*", "density"}, {"double*", "gradient"}});
  density.results = {{"density"}};
  for (const CppPlace& place : position.places)
    density.results.push_back({"gradient", place.offset});
  CppSignature constrain = common;
  constrain.name = "constrain";
  const bool generates = programs.model.generates();
  if (generates) {
    constrain.parameters.emplace_back("const std::int64_t*", "seed");
    constrain.arguments.push_back({"seed"});
  }
  constrain.parameters.emplace_back("double*", "parameters");
  constrain.results = parameters.places;

  CppSource source;
  source.add_strings("coordinate_names", position.names);
  source.add_strings("parameter_names", parameters.names);
  source.add_function("The log density and its gradient. Comments name the site of each value.",
                      density, programs.gradient);
  source.add_function("The latent and deterministic sites at a position.", constrain,
                      programs.values);

  const std::string prefix = options.prefix.substr(0, options.prefix.find_last_not_of('_') + 1);
  const bool passes = !programs.passed.empty();
  std::vector<std::pair<std::string, std::string>> words{
      {"$version", TRACERY_VERSION},
      {"$layout", absl::StrCat(position.comment, "//\n", parameters.comment, passes ? "//\n" : "",
                               data_comment)},
      {"$prefix", prefix},
      {"$given", passes ? "_given" : ""},
      {"$data", passes ? "const void* const* data, " : ""},
      {"$arrays", arrays},
      {"$zero", generates ? "  const std::int64_t seed = 0;\n" : ""},
      {"$first_seed", generates ? "&seed, " : ""},
      {"$dimension", text(position.names.size())},
      {"$count", text(parameters.names.size())}};
  words.emplace_back("$declare_generate",
                     generates ? absl::StrReplaceAll(generate_declaration, words) : "");
  words.emplace_back("$define_generate",
                     generates ? absl::StrReplaceAll(generate_definition, words) : "");
  return absl::StrCat(absl::StrReplaceAll(heading, words), source.finish(prefix + "_model"),
                      absl::StrReplaceAll(interface, words));
}

}  // namespace
}  // namespace detail::inline exchange

void CppOptions::validate() const {
  const auto allowed = [](char letter) { return absl::ascii_isalnum(letter) || letter == '_'; };
  if (!absl::ascii_isalpha(prefix[0]) || !std::ranges::all_of(prefix, allowed) ||
      prefix.find("__") != std::string::npos) {
    throw Error(
        "the prefix must be an ASCII letter followed by letters, digits and single "
        "underscores, not " +
        detail::cpp_string(prefix));
  }
}

std::string export_cpp(const std::function<void()>& model, const CppOptions& options) {
  if (!options.pass_data.empty()) {
    throw Error("export_cpp: pass_data needs a model that takes a Data, and the data");
  }
  return export_cpp([&](const Data&) { model(); }, {}, options);
}

std::string export_cpp(const std::function<void(const Data&)>& model, const Data& data,
                       const CppOptions& options) {
  options.validate();
  // This also checks the data, which it cannot once they are passed in.
  const detail::StagedModel staged([&] { model(data); });
  if (options.pass_data.empty()) return print(detail::with_data_embedded(staged), options);
  try {
    return print(detail::with_data_passed(model, data, options.pass_data), options);
  } catch (const Error& error) {
    throw Error(detail::text("cannot pass these data in: ", error.what(),
                             "\nOnly entries whose values the model does not need while it is "
                             "staged can be passed in: not sizes, nor masks of missing values"));
  }
}

void write_cpp(const std::string& path, const std::function<void()>& model,
               const CppOptions& options) {
  detail::replace_file(path, export_cpp(model, options));
}

void write_cpp(const std::string& path, const std::function<void(const Data&)>& model,
               const Data& data, const CppOptions& options) {
  detail::replace_file(path, export_cpp(model, data, options));
}

}  // namespace tracery
