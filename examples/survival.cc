// Proportional hazards with censoring, and a spline for the baseline hazard.
#include <tracery/tracery.h>
using namespace tracery;

void survival(const Data& data) {
  Array hazards = mspline_basis(data["time"], data["knots"]);
  Array shape = sample("shape", Dirichlet(ones({hazards.shape()[1]})));
  Array level = sample("level", Normal(0, 2));  // of the cumulative hazard at the last knot
  Array beta = sample("beta", Normal(0, 1).expand({data["x"].shape()[1]}));

  Plate patients("patient", data["time"].size());
  Array log_risk = level + matmul(data["x"], beta);
  Array log_hazard = log_risk + log(matmul(hazards, shape));
  Array cumulative = exp(log_risk) * matmul(ispline_basis(data["time"], data["knots"]), shape);
  // A censored patient is only known to have survived so long.
  factor("y", where(data["event"], log_hazard, 0) - cumulative);
}

// The true cumulative hazard is (t / 4)^1.5, so the level is 0.33.
Data trial() {
  const int patients = 600;
  Array keys = rng::split(rng::key(0), 4);
  Array x = stack({rng::uniform(keys[0], {patients}) < 0.5, rng::normal(keys[1], {patients})}, 1);
  Array death = Weibull(4 * exp(-matmul(x, array({-0.6, 0.4})) / 1.5), 1.5).sample(keys[2]);
  Array last_visit = minimum(Exponential(0.1).sample(keys[3], {patients}), 5);
  return {{"x", x},
          {"time", minimum(death, last_visit)},
          {"event", death <= last_visit},
          {"knots", array({0.0, 1.0, 2.5, 5.0})}};
}

int main(int argc, char** argv) {
  return run_cli(
      survival, argc, argv,
      {.description =
           "Survival with a spline hazard. Data: time[N], event[N] (0 if censored), x[N, K], and "
           "knots from 0 to the last time.",
       .default_data = trial,
       .default_data_note = "No --data given: using a simulated trial, with beta = (-0.6, 0.4)."});
}
