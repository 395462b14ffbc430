// Lets an example run without a data file.
#pragma once

#include <tracery/tracery.h>

#include <string>

// Options that, without --data, fit data drawn from the model itself: `design` with the entry
// `key` replaced by a draw of the site "y", given the true values of the parameters.
inline tracery::CliOptions simulating(void (*model)(const tracery::Data&), std::string description,
                                      tracery::Data design, const std::string& key,
                                      const tracery::Values& truth) {
  using namespace tracery;
  const auto simulate = [=, design = std::move(design)] {
    const Trace drawn = trace([&] {
      Seed seed(1);
      Substitute given(truth);
      Uncondition forget_observations;
      model(design);
    });
    Data data = design;
    data.set(key, drawn["y"].value);
    return data;
  };
  return {.description = std::move(description),
          .default_data = simulate,
          .default_data_note = "No --data given: using data simulated from the model."};
}
