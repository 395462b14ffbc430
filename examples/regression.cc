// A straight line through the columns x and y of a table, which may have missing values.
#include <tracery/tracery.h>

#include <cmath>
using namespace tracery;

void regression(const Data& data) {
  Array y = data["y"];
  Array x = data.at("x", y.shape());
  Array complete = !isnan(x) && !isnan(y);
  // Flat priors suit any units, but need data to make a proper posterior.
  if (sum(complete).item() < 3) throw Error("regression needs three rows with both x and y");

  Array intercept = sample("intercept", Flat());
  Array slope = sample("slope", Flat());
  Array sigma = sample("sigma", HalfCauchy(5));
  Plate rows("row", y.size());
  Mask only(complete);
  sample("y", Normal(intercept + slope * x, sigma), {.obs = y});
}

Data simulated() {
  Array normal = rng::normal(rng::key(0), {3, 200});
  Array y = 1 + 2 * normal[0] + 0.5 * normal[1];
  return {{"x", normal[0]}, {"y", where(normal[2] > 1.5, NAN, y)}};
}

int main(int argc, char** argv) {
  return run_cli(
      regression, argc, argv,
      {.description = "Linear regression. Data: a table with the columns x and y.",
       .default_data = simulated,
       .default_data_note =
           "No --data given: using data simulated with intercept 1, slope 2 and sigma 0.5."});
}
