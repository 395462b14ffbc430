/* Tracery's C interface, for C99 and for other languages. docs/c-interface.md is its guide.
 *
 * A function that can fail returns TRACERY_OK or a negative code, and then sets *error_msg, unless
 * that is NULL, to a message that tracery_free_error_msg frees. No exception crosses it. Several
 * threads may use one model at once. Later releases only add to this file. */
#ifndef TRACERY_C_API_H
#define TRACERY_C_API_H

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

enum {
  TRACERY_OK = 0,
  TRACERY_FAILED = -1,       /* a fault in the model, its data or a file */
  TRACERY_BAD_ARGUMENT = -2, /* such as a null pointer or an unknown option */
  TRACERY_OUT_OF_MEMORY = -3
};

const char* tracery_version(void);
void tracery_free_error_msg(char* error_msg);

/* Arrays: data on the way in, and draws on the way out. */

enum {
  TRACERY_REAL = 0,    /* double */
  TRACERY_INTEGER = 1, /* int64_t */
  TRACERY_FLAG = 2,    /* int64_t, 0 or 1 */
  TRACERY_TEXT = 3     /* const char*, in UTF-8; such an array has one axis */
};

/* Data need only a name, a type, a rank, a shape and values. */
typedef struct tracery_array {
  const char* name;
  int type;
  int rank;
  const int64_t* shape;
  const void* values;            /* in row-major order */
  const char* group;             /* such as "posterior" */
  const char* const* dims;       /* the name of each axis */
  const char* const* attributes; /* a name, its value, and so on, up to a NULL */
} tracery_array;

/* A result has the groups, arrays and attributes of a netCDF file. */
typedef struct tracery_arrays {
  size_t count;
  const tracery_array* arrays;
  const char* const* attributes;
} tracery_arrays;

/* NULL if there is none. */
const tracery_array* tracery_find(const tracery_arrays* arrays, const char* group,
                                  const char* name);
/* For a result. Until then its values are the sampler's own memory, and no copy. */
void tracery_free_arrays(const tracery_arrays* result);

/* Models. */

typedef struct tracery_model tracery_model;

/* Loads a Stan program, whose name ends in .stan, a model's shared object, whose name ends in .so,
 * or else a saved program, which has its own data. `data` is JSON text or the path of a data file.
 * `arrays` are further data, and are copied. Either may be NULL. */
int tracery_load(const char* path, const char* data, const tracery_arrays* arrays,
                 tracery_model** model, char** error_msg);

typedef struct tracery_stan_options {
  uint64_t seed;                    /* of the draws in transformed data */
  const char* const* include_paths; /* up to a NULL; may be NULL */
  /* Takes each line that the program prints, from any thread, while the model lives. May be NULL.
   */
  void (*print)(const char* line, size_t size, void* user_data);
  void* user_data;
} tracery_stan_options;

/* The same, with options that matter if it is a Stan program. They may be NULL. */
int tracery_load_with(const char* path, const char* data, const tracery_arrays* arrays,
                      const tracery_stan_options* options, tracery_model** model, char** error_msg);
/* A saved program from memory. */
int tracery_load_program(const void* bytes, size_t size, tracery_model** model, char** error_msg);
void tracery_free_model(tracery_model* model);

/* Names are as in "mu,theta.1,theta.2". The strings live as long as the model. */
typedef struct tracery_info {
  const char* name;
  size_t dimension; /* of a position, whose coordinates are unconstrained */
  const char* coordinate_names;
  size_t latent_count; /* of values; those of a matrix go column by column, as in Stan */
  const char* latent_names;
  size_t value_count; /* the latents, and then the deterministic sites */
  const char* value_names;
  size_t generated_count; /* the last of the values, which depend on prng_key() */
} tracery_info;

int tracery_describe(const tracery_model* model, const tracery_info** info, char** error_msg);
/* Otherwise the first call that needs the machine code waits for it. */
int tracery_compile(const tracery_model* model, char** error_msg);

/* With all constants, and with `jacobian` that of the coordinates. It is no failure if the result
 * is not finite. `gradient` may be NULL. */
int tracery_log_density(const tracery_model* model, bool jacobian, const double* position,
                        double* log_density, double* gradient, char** error_msg);
int tracery_hessian_vector_product(const tracery_model* model, bool jacobian,
                                   const double* position, const double* vector,
                                   double* log_density, double* product, char** error_msg);
/* Writes `latent_count` values, or with `deterministic` all `value_count`. */
int tracery_constrain(const tracery_model* model, bool deterministic, const double* position,
                      double* values, char** error_msg);
/* Writes all `value_count`, with the generated ones drawn from the seed. tracery_constrain gives
 * those of seed 0. */
int tracery_generate(const tracery_model* model, const double* position, uint64_t seed,
                     double* values, char** error_msg);
int tracery_unconstrain(const tracery_model* model, const double* latents, double* position,
                        char** error_msg);
/* From a JSON object with every latent by name. */
int tracery_unconstrain_json(const tracery_model* model, const char* latents, double* position,
                             char** error_msg);

/* Methods. Options are a JSON object, such as {"chains": 2, "seed": 1}, or NULL. */

typedef struct tracery_progress {
  int64_t done; /* transitions, of warm-up and sampling together */
  int64_t total;
  int64_t divergences;
  bool warming_up;
} tracery_progress;

/* Called on the caller's thread, about ten times a second and at the end, with an entry for each
 * chain of NUTS. If it returns true, the run stops, and its result has the draws so far. */
typedef bool (*tracery_callback)(const tracery_progress* chains, int count, void* user_data);

/* `method` is "nuts", "svi", "map", "laplace" or "pathfinder". `callback` may be NULL. */
int tracery_run(const tracery_model* model, const char* method, const char* options,
                tracery_callback callback, void* user_data, const tracery_arrays** result,
                char** error_msg);
/* From the group "posterior" of `fit` or, if that is NULL, from the prior. */
int tracery_predict(const tracery_model* model, const tracery_arrays* fit, const char* options,
                    const tracery_arrays** result, char** error_msg);
/* Writes an HTML page. `model` may be NULL. */
int tracery_report(const tracery_model* model, const tracery_arrays* fit, const char* path,
                   const char* options, char** error_msg);
/* From a netCDF file, or Stan CSV files. */
int tracery_read_fit(const char* path, const tracery_arrays** result, char** error_msg);

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop
/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

#endif
