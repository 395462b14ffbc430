#include "netcdf/fit_groups.h"

#include <tracery/core/ops.h>

#include <algorithm>

#include "fit/draws.h"
#include "model/predictions.h"
#include "model/sites.h"
#include "netcdf/layout.h"
#include "netcdf/observed_rows.h"
#include "netcdf/records.h"
#include "netcdf/root.h"

namespace tracery::detail::inline io::netcdf {
namespace {

// The contents of a group.
struct Named {
  std::vector<Variable> variables{};
  Leaves arrays{};
};

// What the model adds to a fit. No fault in that is a reason to lose the posterior.
class ModelGroups {
 public:
  ModelGroups(const Fit& fit, const NetcdfOptions& options, int threads, Attributes& root)
      : fit_(fit), options_(options), threads_(threads), root_(root) {}

  void add_likelihood() {
    std::optional<ScoredModel> scored;
    attempt(likelihood_group, [&] {
      scored.emplace(options_.model, fit_, LogLikelihoodOptions{.seed = options_.seed});
      likelihood = computed(scored->compile_log_likelihood());
    });
    if (!scored) return;
    attempt("observed_data",
            [&] { std::tie(observed.variables, observed.arrays) = scored->observed_data(fit_); });
  }

  void add_replicates() {
    attempt("posterior_predictive", [&] {
      replicated = computed(compile_posterior_predictive(
          options_.model, fit_, {.seed = options_.seed}, StoredSites::left_out));
    });
  }

  Named observed;
  Named likelihood;
  Named replicated;

 private:
  void attempt(const std::string& group, const std::function<void()>& make) {
    try {
      make();
    } catch (const Error& error) {
      root_["why_no_" + group] = error.what();
    }
  }

  Named computed(const Predictor& predictor) {
    const double size = 8e-9 * static_cast<double>(DrawBlock(fit_).layout.elements()) *
                        static_cast<double>(values_per_draw(predictor.variables()));
    if (gigabytes_ + size > options_.max_pointwise_gb) {
      throw Error(
          text("it would take ", size, " GB, and max_pointwise_gb is ", options_.max_pointwise_gb));
    }
    gigabytes_ += size;
    return {predictor.variables(), predictor(fit_, threads_)};
  }

  const Fit& fit_;
  const NetcdfOptions& options_;
  int threads_;
  Attributes& root_;
  double gigabytes_ = 0;
};

}  // namespace

Leaves draws_of(const Fit& fit, const std::vector<Variable>& variables) {
  Leaves arrays;
  arrays.reserve(variables.size());
  for (const Variable& variable : variables) {
    arrays.push_back(astype(fit[variable.name], variable.dtype));
  }
  return arrays;
}

Group with_values(Group group, const Leaves& arrays) {
  for (std::size_t i = 0; i < arrays.size(); ++i) group.fields[i].values = arrays[i];
  return group;
}

void flag_counted(const Array& log_likelihoods, std::vector<bool>& flags) {
  const std::span<const double> values = log_likelihoods.reals();
  for (std::size_t entry = 0; entry < flags.size(); ++entry) {
    for (std::size_t i = entry; !flags[entry] && i < values.size(); i += flags.size()) {
      flags[entry] = values[i] != 0;
    }
  }
}

void add_surplus(Groups& groups, const Fit& run, const std::vector<Variable>& variables,
                 GroupMaker& maker) {
  for (std::size_t i = 0; i < run.surplus().size(); ++i) {
    const Fit& rest = run.surplus()[i];
    const std::string prefix = prefix_of_surplus(i);
    groups.push_back(
        with_values(maker.make(prefix + posterior_group, variables, DrawBlock(rest).layout),
                    draws_of(rest, variables)));
    add_records(groups, prefix, rest);
  }
}

Groups groups_in_memory(const Fit& fit, const NetcdfOptions& options, bool predicts, int threads) {
  Attributes root = to_attributes({options.model_name, fit.stop_reason(), RunNotes::of(fit)});
  ModelGroups model(fit, options, threads, root);
  if (options.model && fit.draws_per_chain() > 0) {
    model.add_likelihood();
    if (predicts) model.add_replicates();
  }
  Named own{fit.variables(), draws_of(fit, fit.variables())};
  Named estimates;
  for (const auto& [name, value] :
       fit.approximation() ? fit.approximation()->estimates : Values()) {
    estimates.variables.push_back({name, value.shape(), value.dtype()});
    estimates.arrays.push_back(value);
  }

  // A plate has the same labels in every group.
  Coords coords = options.coords;
  for (const Variable& variable : own.variables) {
    for (const Dim& dim : variable.dims) {
      if (!dim.labels.empty()) coords.emplace(dim.name, dim.labels);
    }
  }
  std::vector<std::string> sites;
  for (Named* each : {&own, &estimates, &model.observed, &model.likelihood, &model.replicated}) {
    attach_labels(each->variables, coords);
    sites = joined(sites, names_of(each->variables));
  }
  GroupMaker maker(sites);
  const Shape layout = DrawBlock(fit).layout;
  const auto group_of = [&](const std::string& name, const Named& each, const Shape& front) {
    if (each.variables.empty()) return Group();
    return with_values(maker.make(name, each.variables, front), each.arrays);
  };
  Groups groups{{.attributes = root}, group_of(options.group, own, layout)};
  if (options.group == posterior_group) add_records(groups, "", fit);

  RowGroups rows{group_of("observed_data", model.observed, {}),
                 group_of(likelihood_group, model.likelihood, layout),
                 group_of("posterior_predictive", model.replicated, layout),
                 {predictions_group}};
  std::vector<std::vector<bool>> counted;
  for (const Array& site : model.likelihood.arrays) {
    flag_counted(site, counted.emplace_back(site.shape().drop_first(2).elements()));
  }
  keep_counted_rows(rows, counted, maker);
  groups.insert(groups.end(), {rows.observed, rows.likelihood, rows.replicated, rows.unobserved,
                               group_of("estimates", estimates, {})});
  add_surplus(groups, fit, own.variables, maker);
  groups.erase(std::remove_if(groups.begin() + 1, groups.end(),
                              [](const Group& group) { return group.fields.empty(); }),
               groups.end());
  return groups;
}

}  // namespace tracery::detail::inline io::netcdf
