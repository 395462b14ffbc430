// A logistic regression with an intercept for each group, whose rows may be spread over ranks:
//
//   mpirun -n 4 sharded_regression --shards rows.csv
#include <tracery/tracery.h>

#include "simulate.h"
using namespace tracery;

void sharded_regression(const Data& data) {
  const auto groups = data.contains("J") ? data.integer("J") : std::ssize(data.labels("group"));
  Array slope = sample("slope", Normal(0, 2));
  Array alpha = plate("group", groups, [] { return sample("alpha", Normal(0, 2)); });

  Plate rows("row", data["y"].size(), {.sharded = true});  // the size of this rank's share
  sample("y", Bernoulli::logits(alpha[data["group"]] + slope * data["x"]), {.obs = data["y"]});
}

int main(int argc, char** argv) {
  const int rows = 2000;
  return run_cli(sharded_regression, argc, argv,
                 simulating(sharded_regression,
                            "A logistic regression. Columns: y (0 or 1), x, and group (labels, or "
                            "from 0 if J is given).",
                            {{"J", 4},
                             {"group", arange(rows) % 4},
                             {"x", rng::normal(rng::key(0), {rows})},
                             {"y", zeros({rows})}},
                            "y", {{"slope", 0.8}, {"alpha", array({-1.0, 0.0, 0.5, 1.0})}}));
}
