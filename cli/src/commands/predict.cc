// The `predict` command: the posterior predictive from a stored fit, or the prior predictive.
#include <tracery/core/ops.h>
#include <tracery/handlers/handler.h>
#include <tracery/model/predictive.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ostream>
#include <set>

#include "commands/commands.h"
#include "data/delimited.h"
#include "data/entries.h"
#include "findings.h"
#include "handlers/hints.h"
#include "inputs.h"
#include "io/stored_fit.h"
#include "model/predictions.h"
#include "outputs.h"
#include "summary_table.h"
#include "support/unicode.h"

namespace tracery::cli {
namespace {

using detail::text;

struct PriorSize {
  int chains = PriorPredictiveOptions().chains;
  int draws = PriorPredictiveOptions().draws;

  void validate() const {
    if (chains < 1) throw Error(text("chains must be at least 1, but is ", chains));
    if (draws < 1) throw Error(text("draws must be at least 1, but is ", draws));
  }
};

struct PredictArguments {
  Inputs inputs;
  PriorSize size;
  OutputFlags outputs;
  std::vector<std::string> fits;
  std::vector<std::string> fit_data;
  std::vector<std::string> redraw;
  bool keep_observed = false;
  bool prior = false;
  bool has_prior_flags = false;
};

Flags flags_of(PredictArguments& arguments) {
  const auto for_prior = [&](Flag flag) {
    flag.take = [take = flag.take, &arguments](const std::string& word) {
      arguments.has_prior_flags = true;
      take(word);
    };
    return flag;
  };
  Flags flags = arguments.inputs.flags();
  flags.insert(flags.end(),
               {
                   paths_flag("--fit", "PATH",
                              "A netCDF file, or Stan CSV files or their folder; may repeat",
                              arguments.fits),
                   paths_flag("--fit-data", "FILE",
                              "The table that was fitted, for labels that the fit lacks",
                              arguments.fit_data),
                   names_flag("--redraw", "Draw these latents from the model, not the fit",
                              arguments.redraw),
                   switch_flag("--keep-observed", "Keep the observations, to forecast from them",
                               arguments.keep_observed),
                   switch_flag("--prior", "Draw from the prior, without a fit", arguments.prior),
                   for_prior(number_flag("--chains", "N", "Chains, with --prior", arguments.size,
                                         &PriorSize::chains)),
                   for_prior(number_flag("--draws", "N", "Draws a chain, with --prior",
                                         arguments.size, &PriorSize::draws)),
               });
  arguments.outputs.add_to(flags);
  return flags;
}

void check_usage(const PredictArguments& arguments) {
  if (arguments.prior != arguments.fits.empty()) {
    throw UsageError("predict needs either --fit DIR_OR_FILE or --prior");
  }
  if (!arguments.prior && arguments.has_prior_flags) {
    throw UsageError("--chains and --draws go with --prior; a fit gives one prediction a draw");
  }
  if (arguments.prior &&
      (arguments.keep_observed || !arguments.redraw.empty() || !arguments.fit_data.empty())) {
    throw UsageError("--redraw, --keep-observed and --fit-data go with --fit, not with --prior");
  }
}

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

// A stored fit, and the table of --fit-data.
struct Fitted {
  Fit fit;
  Data data;
};

struct Prediction {
  Fit draws;
  Observed observed;
};

Prediction predict(const Program& program, const Data& data, const Fitted* fitted,
                   const PredictArguments& arguments) {
  Observed observed;
  const auto model = [&] {
    const NoteObserved note(observed);
    program.model(data);
  };
  const auto fitted_labels = [&](const std::string& column) {
    return fitted->data.contains(column) ? fitted->data.labels(column) : detail::Labels();
  };
  const PriorSize& size = arguments.size;
  const std::uint64_t seed = arguments.inputs.seed;
  const std::vector<std::string>& keep = arguments.outputs.keep;
  const detail::Predictor predictor =
      fitted == nullptr
          ? detail::compile_prior_predictive(model, {size.chains, size.draws, seed, keep})
          : detail::compile_posterior_predictive(
                model, fitted->fit, {seed, keep, arguments.redraw, arguments.keep_observed},
                detail::StoredSites::computed, fitted_labels);
  if (predictor.variables().empty()) {
    throw Error("there is nothing to predict: the model has no observed or deterministic site");
  }

  const detail::DrawBlock block = fitted == nullptr
                                      ? detail::DrawBlock(Shape{size.chains, size.draws})
                                      : detail::DrawBlock(fitted->fit);
  std::vector<ChainRecord> chains(block.layout[0]);
  for (std::size_t i = 0; i < chains.size(); ++i) {
    chains[i].id = fitted == nullptr ? static_cast<int>(i) : fitted->fit.chains()[i].id;
  }
  return {Fit(predictor.variables(), predictor(block, 0), chains).with_coords(data.coords()),
          std::move(observed)};
}

bool are_same(const Array& a, const Array& b) {
  return a.shape() == b.shape() &&
         std::ranges::equal(a.to_vector(), b.to_vector(), [](double x, double y) {
           return x == y || (std::isnan(x) && std::isnan(y));
         });
}

// Whether a site observes this entry of the data, or is named after it.
bool observes(const Prediction& prediction, const std::string& key, const Array& value) {
  const std::string name = detail::folded(key);
  return std::ranges::any_of(prediction.observed, [&](const auto& site) {
    const std::string own = detail::folded(site.first);
    return own == name || own == text(name, detail::observed_suffix) ||
           (site.second.is_concrete() && are_same(site.second, value));
  });
}

// The length that the data's vectors share, if they do.
std::optional<std::int64_t> rows_of(Data data) {
  std::set<std::int64_t> lengths;
  for (const auto& [key, entry] : detail::DataAccess::entries(data)) {
    if (entry.value.has_value() && entry.value.rank() > 0) lengths.insert(entry.value.shape()[0]);
  }
  if (lengths.size() != 1) return std::nullopt;
  return *lengths.begin();
}

// A new table has no responses, which the model asks for only to learn their shape. Two different
// stand-ins show that this is all.
Prediction predict_without(const detail::MissingKey& missing, const Program& program, Data data,
                           const Fitted* fit, const PredictArguments& arguments) {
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
      return predict(program, data, fit, arguments);
    } catch (const Error& error) {
      throw refuse(text(advice, ". With a stand-in for it: ", error.what()));
    }
  };
  const Array counting = arange(*rows) + 2;
  Prediction first = with(counting * 0 + 1);
  const Prediction second = with(counting);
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

void run_predict(const Program& program, const PredictArguments& arguments, std::ostream& out) {
  check_usage(arguments);
  const Data data = arguments.inputs.load(program, out);
  std::optional<Fitted> stored;
  if (!arguments.prior) {
    stored = Fitted{detail::read_stored_fit(arguments.fits).fit, read_merged(arguments.fit_data)};
  }
  Paths paths;
  paths.reads("--data", arguments.inputs.data_files);
  paths.reads("--fit-data", arguments.fit_data);
  paths.reads_fit("--fit", arguments.fits);
  Outputs outputs(arguments.outputs,
                  {.name = program.name,
                   .seed = arguments.inputs.seed,
                   .group = arguments.prior ? "prior_predictive" : "predictions"},
                  paths);

  const Fitted* fit = stored ? &*stored : nullptr;
  const Prediction prediction = [&] {
    try {
      return predict(program, data, fit, arguments);
    } catch (const detail::MissingKey& missing) {
      if (arguments.keep_observed) throw;
      return predict_without(missing, program, data, fit, arguments);
    }
  }();

  out << program.name << ": " << (arguments.prior ? "prior" : "posterior") << " predictive, "
      << size_of(prediction.draws) << ", seed " << arguments.inputs.seed << "\n\n"
      << summary_table(printable_summary(prediction.draws, {}));
  outputs.finish(prediction.draws, {}, out);
  outputs.throw_failures();
}

}  // namespace

Command predict_command(const Program& program) {
  const auto arguments = std::make_shared<PredictArguments>();
  return {"predict", "Predict from a stored fit, or from the prior", flags_of(*arguments),
          [&program, arguments](const Console& console) {
            run_predict(program, *arguments, console.out);
          }};
}

}  // namespace tracery::cli
