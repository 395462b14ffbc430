// A monthly series with a trend, a season and gaps. The Kalman filter integrates its states out.
#include <tracery/tracery.h>

#include <cmath>

#include "simulate.h"
using namespace tracery;

void seasonal_trend(const Data& data) {
  Array level_sd = sample("level_sd", HalfNormal(1));
  Array slope_sd = sample("slope_sd", HalfNormal(0.1));
  Array season_sd = sample("season_sd", HalfNormal(0.3));
  StateSpace model = components::trend(level_sd, slope_sd, array({10.0, 0.5})) +
                     components::seasonal(12, 2, season_sd, 3);
  model.observation_noise = sample("sigma", HalfNormal(1));

  Array y = data["y"];  // NaN in the gaps
  sample("y", LinearGaussianStateSpace(model, y.size()), {.obs = y});
  deterministic("level", transpose(kalman_smoother(model, y).mean)[0]);
  const Distribution next_year = kalman_forecast(model, y, 12);
  deterministic("forecast", next_year.mean());
  deterministic("forecast_sd", sqrt(next_year.variance()));
}

int main(int argc, char** argv) {
  const int months = 240;
  CliOptions options = simulating(
      seasonal_trend, "A trend and a yearly season. Data: y[T], with NA where it is missing.",
      {{"y", zeros({months})}}, "y",
      {{"level_sd", 0.4}, {"slope_sd", 0.03}, {"season_sd", 0.1}, {"sigma", 0.6}});
  options.default_data = [whole = options.default_data]() -> Data {
    Array month = arange(months);
    return {{"y", where(month % 17 == 5 || (month >= 100 && month < 110), NAN, whole()["y"])}};
  };
  return run_cli(seasonal_trend, argc, argv, options);
}
