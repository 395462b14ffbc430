// The C interface's functions of a position.
#include <tracery/core/ops.h>

#include <algorithm>

#include "errors.h"
#include "loaded_model.h"

namespace tracery::detail::inline capi {
namespace {

void write_position(const WholeProgram& program, const Leaves& latents, double* position) {
  const Leaves coordinates = program[Part::coordinates](latents);
  for (std::size_t i = 0; i < coordinates.size(); ++i) {
    if (!all(isfinite(coordinates[i])).item<bool>()) {
      throw Error(
          text("the value of '", program.coordinates[i].name, "' is not inside its support"));
    }
    position = std::ranges::copy(coordinates[i].reals(), position).out;
  }
}

}  // namespace

}  // namespace tracery::detail::inline capi

using namespace tracery;
using namespace tracery::detail;

int tracery_log_density(const tracery_model* model, bool jacobian, const double* position,
                        double* log_density, double* gradient, char** error_msg) {
  return guarded(error_msg, [&] {
    SharedTarget& shared = given(model, "model")->target(jacobian);
    const std::size_t size = shared.target().dimension();
    // Machine code needs its arguments and its results apart.
    std::vector<double> apart(gradient == nullptr || gradient == position ? size : 0);
    shared.with_evaluator([&](Evaluator& evaluator) {
      *given(log_density, "log_density") = evaluator.log_density(
          {given(position, "position"), size}, {apart.empty() ? gradient : apart.data(), size});
    });
    if (gradient != nullptr) std::ranges::copy(apart, gradient);
  });
}

int tracery_hessian_vector_product(const tracery_model* model, bool jacobian,
                                   const double* position, const double* vector,
                                   double* log_density, double* product, char** error_msg) {
  return guarded(error_msg, [&] {
    const std::size_t size = given(model, "model")->description().info.dimension;
    const Leaves found =
        model->hessian_product(jacobian)(Leaves{array(std::span(given(position, "position"), size)),
                                                array(std::span(given(vector, "vector"), size))});
    *given(log_density, "log_density") = found[0].item();
    std::ranges::copy(found[1].reals(), given(product, "product"));
  });
}

int tracery_constrain(const tracery_model* model, bool deterministic, const double* position,
                      double* values, char** error_msg) {
  return guarded(error_msg, [&] {
    const Description& description = given(model, "model")->description();
    model->write_values(description.values(deterministic, deterministic), position, 0, values);
  });
}

int tracery_generate(const tracery_model* model, const double* position, uint64_t seed,
                     double* values, char** error_msg) {
  return guarded(error_msg, [&] {
    const Description& description = given(model, "model")->description();
    model->write_values(description.values(true, true), position, seed, values);
  });
}

int tracery_unconstrain(const tracery_model* model, const double* latents, double* position,
                        char** error_msg) {
  return guarded(error_msg, [&] {
    const WholeProgram& program = given(model, "model")->program();
    const double* next = given(latents, "latents");
    Leaves values;
    for (const Variable& latent : program.latents()) {
      Shape by_column;
      for (int axis = latent.shape.rank(); axis-- > 0;) by_column.push_back(latent.shape[axis]);
      const auto size = static_cast<std::size_t>(by_column.elements());
      values.push_back(transpose(reshape(array(std::span(next, size)), by_column)));
      next += size;
    }
    write_position(program, values, given(position, "position"));
  });
}

int tracery_unconstrain_json(const tracery_model* model, const char* latents, double* position,
                             char** error_msg) {
  return guarded(error_msg, [&] {
    const WholeProgram& program = given(model, "model")->program();
    const Data by_name = Data::from_json(given(latents, "latents"));
    Leaves values;
    for (const Variable& latent : program.latents()) {
      values.push_back(astype(by_name.at(latent.name, latent.shape), DType::f64));
    }
    write_position(program, values, given(position, "position"));
  });
}
