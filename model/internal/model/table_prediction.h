// Prediction for a table that is taken to be a new one, and may lack the response.
#pragma once

#include <tracery/data/data.h>
#include <tracery/model/predictive.h>

#include <functional>

namespace tracery::detail::inline model {

using DataModel = std::function<void(const Data&)>;

struct TablePrediction {
  const Fit* fit = nullptr;                      // none for the prior
  Data fit_data{};                               // for the labels that the fit lacks
  int chains = PriorPredictiveOptions().chains;  // of the prior's draws
  int draws = PriorPredictiveOptions().draws;
  PosteriorPredictiveOptions options{};
};

Fit predict_for_table(const DataModel& model, const Data& data, const TablePrediction& task);

}  // namespace tracery::detail::inline model
