/* Samples a model's shared object from C, and prints the mean of mu. */
#include <stdio.h>
#include <tracery/c_api.h>

int main(int argc, char** argv) {
  tracery_model* model = NULL;
  const tracery_arrays* fit = NULL;
  char* error = NULL;
  if (argc != 3) return 2;
  if (tracery_load(argv[1], argv[2], NULL, &model, &error) != TRACERY_OK ||
      tracery_run(model, "nuts", "{\"seed\": 1}", NULL, NULL, &fit, &error) != TRACERY_OK) {
    fprintf(stderr, "%s\n", error);
    tracery_free_error_msg(error);
    tracery_free_model(model);
    return 1;
  }
  const tracery_array* mu = tracery_find(fit, "posterior", "mu");
  const int64_t count = mu->shape[0] * mu->shape[1];
  double total = 0;
  for (int64_t i = 0; i < count; ++i) total += ((const double*)mu->values)[i];
  printf("mu %.1f\n", total / (double)count);
  tracery_free_arrays(fit);
  tracery_free_model(model);
  return 0;
}
