#include "loaded_model.h"

#include <absl/strings/ascii.h>
#include <tracery/core/transforms.h>

#include <algorithm>

#include "arrays.h"
#include "core/interpreter.h"
#include "errors.h"
#include "model/flat_vector.h"

namespace tracery::detail::inline capi {
namespace {

template <class Make>
auto later(Make make) {
  return std::async(std::launch::deferred, std::move(make)).share();
}

// Adds "name.1.2" for the element at this place in row-major order.
void add_name(std::string& names, const Variable& variable, std::int64_t place) {
  std::string name = variable.name;
  std::ranges::replace(name, ',', ';');
  names.append(names.empty() ? "" : ",").append(name);
  for (int axis = 0; axis < variable.shape.rank(); ++axis) {
    const std::int64_t stride = variable.shape.drop_first(axis + 1).elements();
    names.append(".").append(std::to_string(place / stride % variable.shape[axis] + 1));
  }
}

enum class Block { latent, transformed, generated };

ValueList list_of(const WholeProgram& program, std::initializer_list<Block> blocks) {
  const Flags is_generated = program.generated();
  ValueList list;
  for (const Block block : blocks) {
    std::size_t first = 0;
    for (std::size_t i = 0; i < program.variables.size(); ++i) {
      const Variable& variable = program.variables[i];
      const std::int64_t size = variable.shape.elements();
      const Block own = !variable.deterministic ? Block::latent
                        : is_generated[i]       ? Block::generated
                                                : Block::transformed;
      if (own == block) {
        const Array by_column = transpose(reshape(arange(size), variable.shape));
        for (const std::int64_t place : by_column.integers()) {
          add_name(list.names, variable, place);
          list.places.push_back(first + place);
        }
      }
      first += size;
    }
  }
  return list;
}

StanOptions converted(const tracery_stan_options& given) {
  StanOptions options{.seed = given.seed};
  for (const char* const* path = given.include_paths; path != nullptr && *path != nullptr; ++path) {
    options.include_paths.emplace_back(*path);
  }
  if (given.print != nullptr) {
    options.print = [given](std::string_view line) {
      given.print(line.data(), line.size(), given.user_data);
    };
  }
  return options;
}

std::unique_ptr<Description> describe(const WholeProgram& program, const std::string& name) {
  auto whole = std::make_unique<Description>();
  auto& [info, coordinate_names, lists] = *whole;
  for (const Variable& latent : program.coordinates) {
    for (std::int64_t i = 0; i < latent.shape.elements(); ++i)
      add_name(coordinate_names, latent, i);
    info.dimension += latent.shape.elements();
  }
  lists = {list_of(program, {Block::latent}), list_of(program, {Block::latent, Block::transformed}),
           list_of(program, {Block::latent, Block::generated}),
           list_of(program, {Block::latent, Block::transformed, Block::generated})};
  const ValueList& latents = whole->values(false, false);
  const ValueList& all = whole->values(true, true);
  info = {name.c_str(),
          info.dimension,
          coordinate_names.c_str(),
          latents.places.size(),
          latents.names.c_str(),
          all.places.size(),
          all.names.c_str(),
          whole->values(false, true).places.size() - latents.places.size()};
  return whole;
}

Executable compile_hessian_product(const Closure& density) {
  const std::vector<Type> types = argument_types(density);
  Type vector{DType::f64, {0}};
  for (const Type& type : types) vector.shape[0] += type.shape.elements();
  const auto at = [&](Array position) {
    return run(*density.program, joined(cut(position, types), density.captures))[0];
  };
  return Executable(stage_function(std::array{vector, vector}, [&](Arrays given) {
    const auto [found, change] = tracery::jvp(tracery::value_and_grad(at), given[0], given[1]);
    return Leaves{found.first, change.second};
  }));
}

}  // namespace

std::unique_ptr<Evaluator> SharedTarget::borrow() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) return target_->evaluator();
  std::unique_ptr<Evaluator> evaluator = std::move(idle_.back());
  idle_.pop_back();
  return evaluator;
}

LoadedModel::LoadedModel(ModelSource from, Data given_data)
    : source(std::move(from)), data(std::move(given_data)) {
  if (!source.takes_data && !data.empty()) {
    throw BadArgument(source.saved ? "a saved program holds its data, and takes no other"
                                   : "this model takes no data");
  }
  program_ = later([this] {
    return source.saved ? source.saved
                        : std::make_shared<const WholeProgram>(whole_program_of(source.on(data)));
  });
  description_ = later([this] { return describe(program(), source.name); });
  targets_ = {
      later([this] {
        return std::make_unique<SharedTarget>(compile_saved_program(program().without_jacobians()));
      }),
      later([this] { return std::make_unique<SharedTarget>(compile_from(source, data)); })};
  products_ = {
      later([this] { return compile_hessian_product(program().without_jacobians().density); }),
      later([this] { return compile_hessian_product(program().density); })};
}

void LoadedModel::write_values(const ValueList& list, const double* position, std::uint64_t seed,
                               double* values) const {
  const tracery_info& info = description().info;
  std::vector<double> all(info.value_count);
  if (info.dimension > 0) given(position, "position");
  target(true).with_evaluator(
      [&](Evaluator& evaluator) { evaluator.generate({position, info.dimension}, seed, all); });
  given(values, "values");
  for (const std::size_t place : list.places) *values++ = all[place];
}

Data data_in(const char* text_or_path) {
  const std::string words = text_or_path != nullptr ? text_or_path : "";
  const auto start = absl::StripLeadingAsciiWhitespace(words);
  if (start.empty()) return {};
  return start.front() == '{' ? Data::from_json(words) : Data::read(words);
}

}  // namespace tracery::detail::inline capi

using namespace tracery;
using namespace tracery::detail;

int tracery_load(const char* path, const char* data, const tracery_arrays* arrays,
                 tracery_model** model, char** error_msg) {
  return tracery_load_with(path, data, arrays, nullptr, model, error_msg);
}

int tracery_load_with(const char* path, const char* data, const tracery_arrays* arrays,
                      const tracery_stan_options* options, tracery_model** model,
                      char** error_msg) {
  return guarded(error_msg, [&] {
    *given(model, "model") = nullptr;
    ModelSource source = load_model_file(given(path, "path"),
                                         options != nullptr ? converted(*options) : StanOptions());
    Data all = data_in(data);
    if (arrays != nullptr && arrays->count > 0) all.merge(data_of(*arrays));
    *model = new tracery_model(std::move(source), std::move(all));
  });
}

int tracery_load_program(const void* bytes, size_t size, tracery_model** model, char** error_msg) {
  return guarded(error_msg, [&] {
    *given(model, "model") = nullptr;
    const std::string_view file(static_cast<const char*>(given(bytes, "bytes")), size);
    *model = new tracery_model(source_of(read_program_bytes(file)), Data());
  });
}

void tracery_free_model(tracery_model* model) { delete model; }

int tracery_describe(const tracery_model* model, const tracery_info** info, char** error_msg) {
  return guarded(error_msg,
                 [&] { *given(info, "info") = &given(model, "model")->description().info; });
}

int tracery_compile(const tracery_model* model, char** error_msg) {
  return guarded(error_msg, [&] { given(model, "model")->target(true); });
}
