// Patients' scores by dose, with an intercept and a slope for each clinic, from a table.
//
//   varying_slopes --data trial.csv --netcdf fit.nc
//   varying_slopes predict --fit fit.nc --data new.csv    # of known clinics and of new ones
#include <tracery/tracery.h>

#include <sstream>
using namespace tracery;

void varying_slopes(const Data& data) {
  const Design design("term", data,
                      {"dose", Term::standardized("age"), "sex", Term::interaction("dose", "sex")});
  Array intercept = sample("intercept", Normal(0, 10));
  Array beta = plate("term", design.size(), [] { return sample("beta", Normal(0, 5)); });
  Array spread = sample("spread", HalfNormal(2).expand({2}));
  Array correlation = sample("correlation", LKJCholesky(2, 2));
  Array sigma = sample("sigma", HalfNormal(2));
  Array effect = plate("clinic", std::ssize(data.labels("clinic")), [&] {
    return sample("effect",
                  MultivariateNormal::scale_tril(0, expand_dims(spread, 1) * correlation));
  });

  Array own = transpose(effect[data["clinic"]]);
  Plate patients("patient", data["dose"].size());
  sample("score",
         Normal(intercept + matmul(design.matrix(), beta) + own[0] + own[1] * data["dose"], sigma),
         {.obs = data["score"]});
}

Data trial() {
  const int clinics = 40;
  const int patients = 1200;
  Array keys = rng::split(rng::key(0), 5);
  Array clinic = arange(patients) % clinics;
  Array dose = rng::randint(keys[0], {patients}, -2, 3);
  Array age = rng::randint(keys[1], {patients}, 20, 81);
  Array is_male = rng::uniform(keys[2], {patients}) < 0.5;
  Array own = transpose(MultivariateNormal(0, array({{2.25, 0.45}, {0.45, 0.36}}))
                            .sample(keys[3], {clinics})[clinic]);
  Array score = 5 + own[0] + (1 + own[1] - 0.3 * is_male) * dose +
                0.5 * (age - mean(age)) / stddev(age) + 0.8 * is_male +
                rng::normal(keys[4], {patients});
  std::ostringstream table;
  table << "clinic,dose,age,sex,score\n";
  for (int i = 0; i < patients; ++i) {
    table << "clinic " << clinic[i].item() << ',' << dose[i].item() << ',' << age[i].item() << ','
          << (is_male[i].item<bool>() ? "male" : "female") << ',' << score[i].item() << '\n';
  }
  return Data::from_csv(table.str());
}

int main(int argc, char** argv) {
  return run_cli(
      varying_slopes, argc, argv,
      {.description =
           "Varying intercepts and slopes. Data: a table of clinic, dose, age, sex and score.",
       .default_data = trial,
       .default_data_note = "No --data given: using a simulated table, with beta = (1, 0.5, 0.8, "
                            "-0.3), spread = (1.5, 0.6) and sigma = 1."});
}
