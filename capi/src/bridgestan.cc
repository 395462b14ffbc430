#include <tracery/capi/export_model.h>

#include <vector>

#include "errors.h"
#include "loaded_model.h"
#include "model/draw_seed.h"

namespace tracery::detail::inline capi::bridgestan {

struct Rng {
  std::uint64_t seed;
  std::uint64_t draws = 0;
};

tracery_model* construct(const SharedModel& shared, const char* data, char** error_msg) {
  tracery_model* made = nullptr;
  guarded(error_msg, [&] {
    auto model = std::make_unique<tracery_model>(
        ModelSource{shared.name, shared.model, shared.takes_data}, data_in(data));
    model->description();  // which later calls have no way to fail on
    made = model.release();
  });
  return made;
}

const tracery_info& info(const tracery_model* model) { return model->description().info; }

const char* names(const tracery_model* model, bool transformed, bool generated) {
  return model->description().values(transformed, generated).names.c_str();
}

int count(const tracery_model* model, bool transformed, bool generated) {
  return static_cast<int>(model->description().values(transformed, generated).places.size());
}

Rng* construct_rng(unsigned seed, char** error_msg) {
  Rng* made = nullptr;
  guarded(error_msg, [&] { made = new Rng{seed}; });
  return made;
}

void destruct_rng(Rng* rng) { delete rng; }

int constrain(const tracery_model* model, bool transformed, bool generated, const double* position,
              double* values, Rng* rng, char** error_msg) {
  return status(guarded(error_msg, [&] {
    const Description& description = given(model, "model")->description();
    std::uint64_t seed = 0;
    if (generated && description.info.generated_count > 0) {
      Rng& stream = *given(rng, "rng");
      seed = draw_seed(stream.seed, 0, stream.draws++);
    }
    model->write_values(description.values(transformed, generated), position, seed, values);
  }));
}

// Samplers look for the last line before they call a model from several threads.
const char* model_info() { return "Tracery version: " TRACERY_VERSION "\nSTAN_THREADS=true\n"; }

int hessian(const tracery_model* model, bool jacobian, const double* position, double* log_density,
            double* gradient, double* hessian, char** error_msg) {
  int code = tracery_log_density(model, jacobian, position, log_density, gradient, error_msg);
  if (code != TRACERY_OK) return -1;
  const int own_code = guarded(error_msg, [&] {
    const std::size_t size = info(model).dimension;
    std::vector<double> axis(size);
    for (std::size_t i = 0; i < size && code == TRACERY_OK; ++i) {
      axis[i] = 1;
      code = tracery_hessian_vector_product(model, jacobian, position, axis.data(), log_density,
                                            given(hessian, "hessian") + i * size, error_msg);
      axis[i] = 0;
    }
  });
  return status(code != TRACERY_OK ? code : own_code);
}

}  // namespace tracery::detail::inline capi::bridgestan
