// One line that makes a model's source into a shared object:
//
//   TRACERY_EXPORT_MODEL(eight_schools);
//
// `tracery sample`, the C interface and the Python package load it with any data. It also has the
// functions of BridgeStan 2, so whatever takes a Stan model's library takes this one.
#pragma once

#include <tracery/c_api.h>
#include <tracery/exchange/shared_model.h>

#pragma GCC visibility push(default)
namespace tracery::detail::inline capi::bridgestan {

struct Rng;

// Those of its functions that are more than ours by another name. Any failure is -1.
tracery_model* construct(const SharedModel& shared, const char* data, char** error_msg);
const tracery_info& info(const tracery_model* model);
const char* names(const tracery_model* model, bool transformed, bool generated);
int count(const tracery_model* model, bool transformed, bool generated);
Rng* construct_rng(unsigned seed, char** error_msg);
void destruct_rng(Rng* rng);
int constrain(const tracery_model* model, bool transformed, bool generated, const double* position,
              double* values, Rng* rng, char** error_msg);
const char* model_info();
int hessian(const tracery_model* model, bool jacobian, const double* position, double* log_density,
            double* gradient, double* hessian, char** error_msg);
inline int status(int code) { return code == TRACERY_OK ? 0 : -1; }

}  // namespace tracery::detail::inline capi::bridgestan
#pragma GCC visibility pop

// A model draws nothing as it is constructed and prints nothing, so it needs no seed or stream.
// The density always has its constants, whatever `propto` is.
// clang-format off
#define TRACERY_EXPORT_MODEL(...)                                                                   \
  _Pragma("GCC visibility push(default)")                                                           \
  extern "C" const ::tracery::detail::SharedModel* tracery_shared_model() {                         \
    static const auto shared = ::tracery::detail::shared_model(#__VA_ARGS__, __VA_ARGS__);          \
    return &shared;                                                                                 \
  }                                                                                                 \
  namespace tracery::detail::inline capi::bridgestan { extern "C" {                                 \
  extern const int bs_major_version = 2, bs_minor_version = 7, bs_patch_version = 0;                \
  tracery_model* bs_model_construct(const char* data, unsigned, char** error) {                     \
    return construct(*::tracery_shared_model(), data, error);                                       \
  }                                                                                                 \
  void bs_model_destruct(tracery_model* m) { tracery_free_model(m); }                               \
  void bs_free_error_msg(char* error) { tracery_free_error_msg(error); }                            \
  const char* bs_name(const tracery_model* m) { return info(m).name; }                              \
  const char* bs_model_info(const tracery_model*) { return model_info(); }                          \
  const char* bs_param_names(const tracery_model* m, bool tp, bool gq) {                            \
    return names(m, tp, gq);                                                                        \
  }                                                                                                 \
  int bs_param_num(const tracery_model* m, bool tp, bool gq) {                                      \
    return count(m, tp, gq);                                                                        \
  }                                                                                                 \
  const char* bs_param_unc_names(const tracery_model* m) { return info(m).coordinate_names; }       \
  int bs_param_unc_num(const tracery_model* m) { return static_cast<int>(info(m).dimension); }      \
  int bs_param_constrain(const tracery_model* m, bool tp, bool gq, const double* at,                \
                         double* values, Rng* rng, char** error) {                                  \
    return constrain(m, tp, gq, at, values, rng, error);                                            \
  }                                                                                                 \
  int bs_param_unconstrain(const tracery_model* m, const double* values, double* at, char** error) {\
    return status(tracery_unconstrain(m, values, at, error));                                       \
  }                                                                                                 \
  int bs_param_unconstrain_json(const tracery_model* m, const char* json, double* at, char** error) {\
    return status(tracery_unconstrain_json(m, json, at, error));                                    \
  }                                                                                                 \
  int bs_log_density(const tracery_model* m, bool, bool jacobian, const double* at, double* lp,     \
                     char** error) {                                                                \
    return status(tracery_log_density(m, jacobian, at, lp, nullptr, error));                        \
  }                                                                                                 \
  int bs_log_density_gradient(const tracery_model* m, bool, bool jacobian, const double* at,        \
                              double* lp, double* slope, char** error) {                            \
    return status(tracery_log_density(m, jacobian, at, lp, slope, error));                          \
  }                                                                                                 \
  int bs_log_density_hessian(const tracery_model* m, bool, bool jacobian, const double* at,         \
                             double* lp, double* slope, double* matrix, char** error) {             \
    return hessian(m, jacobian, at, lp, slope, matrix, error);                                      \
  }                                                                                                 \
  int bs_log_density_hessian_vector_product(const tracery_model* m, bool, bool jacobian,            \
      const double* at, const double* vector, double* lp, double* product, char** error) {          \
    return status(tracery_hessian_vector_product(m, jacobian, at, vector, lp, product, error));     \
  }                                                                                                 \
  Rng* bs_rng_construct(unsigned seed, char** error) { return construct_rng(seed, error); }         \
  void bs_rng_destruct(Rng* rng) { destruct_rng(rng); }                                             \
  int bs_set_print_callback(void (*)(const char*, size_t), char**) { return 0; }                    \
  } }                                                                                               \
  _Pragma("GCC visibility pop")                                                                     \
  static_assert(true)
// clang-format on
