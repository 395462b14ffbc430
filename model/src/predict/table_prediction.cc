#include "model/table_prediction.h"

#include <tracery/core/ops.h>
#include <tracery/handlers/handler.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "data/entries.h"
#include "handlers/hints.h"
#include "model/predictions.h"
#include "support/unicode.h"

namespace tracery::detail::inline model {
namespace {

using Observed = std::map<std::string, Array>;  // by site; may be symbolic

// Sees the observations as the model states them, before prediction takes them away.
class NoteObserved final : public Handler {
 public:
  explicit NoteObserved(Observed& observed) : observed_(observed) {}

  void process(Site& site) override {
    if (site.kind == SiteKind::sample && !site.done && site.observed) {
      observed_[site.name] = site.value;
    }
  }

 private:
  Observed& observed_;
};

struct Predicted {
  Fit draws;
  Observed observed;
};

Predicted predict(const DataModel& of_data, const Data& data, const TablePrediction& task) {
  Observed observed;
  const auto model = [&] {
    const NoteObserved note(observed);
    of_data(data);
  };
  const auto fitted_labels = [&](const std::string& column) {
    return task.fit_data.contains(column) ? task.fit_data.labels(column) : Labels();
  };
  const Fit* const fit = task.fit;
  const Predictor predictor =
      fit == nullptr ? compile_prior_predictive(
                           model, {task.chains, task.draws, task.options.seed, task.options.sites})
                     : compile_posterior_predictive(model, *fit, task.options,
                                                    StoredSites::computed, fitted_labels);
  if (predictor.variables().empty()) {
    throw Error("there is nothing to predict: the model has no observed or deterministic site");
  }

  const DrawBlock block =
      fit == nullptr ? DrawBlock(Shape{task.chains, task.draws}) : DrawBlock(*fit);
  std::vector<ChainRecord> chains(block.layout[0]);
  for (std::size_t i = 0; i < chains.size(); ++i) {
    chains[i].id = fit == nullptr ? static_cast<int>(i) : fit->chains()[i].id;
  }
  return {Fit(predictor.variables(), predictor(block, task.options.threads), chains)
              .with_coords(data.coords()),
          std::move(observed)};
}

bool are_same(const Array& a, const Array& b) {
  return a.shape() == b.shape() &&
         std::ranges::equal(a.to_vector(), b.to_vector(), [](double x, double y) {
           return x == y || (std::isnan(x) && std::isnan(y));
         });
}

// Whether a site observes this entry of the data, or is named after it.
bool observes(const Predicted& prediction, const std::string& key, const Array& value) {
  const std::string name = folded(key);
  return std::ranges::any_of(prediction.observed, [&](const auto& site) {
    const std::string own = folded(site.first);
    return own == name || own == text(name, observed_suffix) ||
           (site.second.is_concrete() && are_same(site.second, value));
  });
}

// The length that the data's vectors share, if they do.
std::optional<std::int64_t> rows_of(Data data) {
  std::set<std::int64_t> lengths;
  for (const auto& [key, entry] : DataAccess::entries(data)) {
    if (entry.value.has_value() && entry.value.rank() > 0) lengths.insert(entry.value.shape()[0]);
  }
  if (lengths.size() != 1) return std::nullopt;
  return *lengths.begin();
}

// A new table has no responses, which the model asks for only to learn their shape. Two different
// stand-ins show that this is all.
Predicted predict_without(const MissingKey& missing, const DataModel& of_data, Data data,
                          const TablePrediction& task) {
  const auto refuse = [&](const std::string& cause) {
    return Error(text(missing.what(), ". ", cause));
  };
  const std::string advice =
      text("If '", missing.key, "' is what you predict, add it to the data with any valid values");
  const std::optional<std::int64_t> rows = rows_of(data);
  if (!rows) throw refuse(advice + ": they give only its shape");
  const auto with = [&](const Array& stand_in) {
    data.set(missing.key, stand_in);
    try {
      return predict(of_data, data, task);
    } catch (const Error& error) {
      throw refuse(text(advice, ". With a stand-in for it: ", error.what()));
    }
  };
  const Array counting = arange(*rows) + 2;
  Predicted first = with(counting * 0 + 1);
  const Predicted second = with(counting);
  if (!observes(second, missing.key, counting)) throw refuse(advice + ": they give only its shape");
  for (const Variable& site : first.draws.variables()) {
    if (second.draws.contains(site.name) &&
        are_same(first.draws[site.name], second.draws[site.name]))
      continue;
    throw refuse(text("The site '", site.name, "' depends on its values, so give them, or leave ",
                      "that site out with --keep"));
  }
  return first;
}

}  // namespace

Fit predict_for_table(const DataModel& model, const Data& data, const TablePrediction& task) {
  try {
    return predict(model, data, task).draws;
  } catch (const MissingKey& missing) {
    if (task.options.keep_observed) throw;
    return predict_without(missing, model, data, task).draws;
  }
}

}  // namespace tracery::detail::inline model
