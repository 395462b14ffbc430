// All that is known of a model with its data, as programs. A saved program is one of these.
#pragma once

#include <array>
#include <functional>
#include <future>
#include <set>
#include <string>
#include <string_view>

#include "model/model_program.h"

namespace tracery::detail::inline exchange {

// As program.proto describes them.
enum class Part {
  density_without_jacobians,
  coordinates,
  log_likelihood,
  observed_data,
  predictive
};
inline constexpr std::array<std::string_view, 5> part_names{
    "density_without_jacobians", "coordinates", "log_likelihood", "observed_data", "predictive"};

struct PartProgram {
  std::vector<Variable> results{};
  Closure closure{};

  Leaves operator()(Arrays arguments) const;
};

struct WholeProgram : ModelProgram {
  // Each is staged when it is first asked for, since most runs need few.
  std::array<std::shared_future<PartProgram>, part_names.size()> parts{};
  std::set<std::string> remembered{};
  std::set<std::string> incomparable{};

  // Throws an Error that says why, if the model has no such part.
  const PartProgram& operator[](Part part) const;
  void set(Part part, std::function<PartProgram()> stage);

  // The variables that are not deterministic.
  std::vector<Variable> latents() const;
  // With the density of the latents themselves, in place of that of their coordinates.
  ModelProgram without_jacobians() const;
};

std::vector<Type> types_of(const std::vector<Variable>& variables);

// The model must stay valid for as long as parts are asked for.
WholeProgram whole_program_of(const std::function<void()>& model, const Coords& coords = {});

// For a program without its model: a density that is not finite is explained by its equations.
std::unique_ptr<Target> compile_saved_program(const ModelProgram& program);

WholeProgram read_program_file(const std::string& path);
// Its errors do not name a file.
WholeProgram read_program_bytes(std::string_view bytes);

}  // namespace tracery::detail::inline exchange
