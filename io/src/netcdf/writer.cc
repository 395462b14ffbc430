#include "netcdf/writer.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "fit/draws.h"
#include "io/stored_fit.h"
#include "model/sites.h"
#include "netcdf/fit_groups.h"
#include "netcdf/layout.h"
#include "netcdf/observed_rows.h"
#include "netcdf/records.h"
#include "support/files.h"

namespace tracery::detail::inline io::netcdf {
namespace {

constexpr double bytes_per_block = 1 << 22;
constexpr double most_draws_per_block = 4096;

// The user asked for this, so no result remarks on it.
constexpr const char* not_kept = "none of its sites is among those kept";

std::string in_words(double bytes) {
  const auto [unit, name] = bytes >= 1e9   ? std::pair(1e9, " GB")
                            : bytes >= 1e6 ? std::pair(1e6, " MB")
                                           : std::pair(1e3, " kB");
  return text(std::round(10 * bytes / unit) / 10, name);
}

// For a file of `size`, and `room` on its disk.
std::error_code reserve(const Spool& spool, double size, double room) {
  if (size > static_cast<double>(file_size_limit())) {
    return make_error_code(std::errc::file_too_large);
  }
  return spool.reserve(room);
}

// Removes the variables that are not shown, and returns the places that the others had.
std::vector<std::size_t> keep_shown(std::vector<Variable>& variables,
                                    const std::vector<std::string>& shown) {
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    if (is_kept(variables[i].name, shown)) places.push_back(i);
  }
  std::erase_if(variables, [&](const Variable& each) { return !is_kept(each.name, shown); });
  return places;
}

Leaves at_places(const Leaves& all, const std::vector<std::size_t>& places) {
  Leaves chosen;
  chosen.reserve(places.size());
  for (const std::size_t place : places) chosen.push_back(all[place]);
  return chosen;
}

}  // namespace

Writer::Writer(const std::string& path, const Fit& fit, NetcdfOptions options,
               std::vector<std::string> shown)
    : path_(path),
      options_(std::move(options)),
      shown_(std::move(shown)),
      posterior_(options_.group, path),
      observed_("observed_data", path),
      likelihood_(likelihood_group, path),
      predictive_("posterior_predictive", path) {
  if (!(options_.max_pointwise_gb >= 0)) throw Error("netCDF: max_pointwise_gb must be at least 0");
  std::vector<Variable> kept =
      Selection(fit.variables(), kept_variables(options_.sites, fit.variables(), options_.model))
          .variables();
  // The plates of the kept variables have the same labels in every group.
  for (const Variable& variable : kept) {
    for (const Dim& dim : variable.dims) {
      if (!dim.labels.empty()) options_.coords.emplace(dim.name, dim.labels);
    }
  }
  if (options_.model) {
    compile(fit);
  } else {
    for (Track* track : std::array<Track*, 3>{&observed_, &likelihood_, &predictive_}) {
      track->drop(not_kept);
    }
  }
  if (scored_) kept = scored_->with_dims(std::move(kept));
  attach_labels(kept, options_.coords);
  posterior_.start(std::move(kept));
}

// No fault in these steps is a reason to lose the posterior.
void Writer::compile(const Fit& fit) {
  try {
    scored_.emplace(options_.model, fit,
                    LogLikelihoodOptions{.seed = options_.seed, .redraw = options_.redraw});
    likelihood_.predictor.emplace(scored_->compile_log_likelihood());
    start(likelihood_, shown_);
    for (const Variable& site : likelihood_.variables())
      counted_.emplace_back(site.shape.elements());
  } catch (const MissingLatent& error) {
    // The predictions would come from that latent's prior.
    likelihood_.drop(error.what());
    predictive_.drop(error.what());
    // A fit from a file does not know that its sites were chosen, but this shows it.
    if (shown_.empty()) shown_ = names_of(fit.variables());
    return;
  } catch (const Error& error) {
    likelihood_.drop(error.what());
  }
  try {
    predictive_.predictor.emplace(
        compile_posterior_predictive(options_.model, fit,
                                     {.seed = options_.seed,
                                      .sites = options_.predicted_sites,
                                      .redraw = options_.redraw,
                                      .keep_observed = options_.keep_observed},
                                     StoredSites::left_out));
    if (predictive_.predictor->variables().empty()) {
      predictive_.drop("the model has nothing to predict");
    }
    start(predictive_, options_.predicted_sites.empty() ? shown_ : options_.predicted_sites);
  } catch (const Error& error) {
    predictive_.drop(error.what());
  }
}

void Writer::start(Computed& track, const std::vector<std::string>& shown) {
  std::vector<Variable> variables = track.predictor->variables();
  track.outputs = keep_shown(variables, shown);
  if (variables.empty()) track.drop(not_kept);
  attach_labels(variables, options_.coords);
  track.start(std::move(variables));
}

// The draws are on the disk twice at the end: in the spool and in the file.
NetcdfResult Writer::settle_size(std::int64_t draws, std::size_t statistics) {
  const double count = static_cast<double>(draws);
  const double own =
      count * (posterior_.bytes_per_draw() + static_cast<double>(statistics * sizeof(double)));
  if (const std::error_code reason = reserve(posterior_.spool(), own, 2 * own)) {
    throw Error(text("cannot write '", path_, "': ", reason.message(), "; its draws take ",
                     in_words(own), ", and twice that while it is written. Choose another disk, ",
                     "or keep fewer draws or sites"));
  }
  NetcdfResult result;
  double pointwise = 0;
  for (Computed* track : {&likelihood_, &predictive_}) {
    if (!track->is_present()) continue;
    const double size = count * track->bytes_per_draw();
    const std::string takes = "it would take " + in_words(size);
    // The run's Stan CSV files and checkpoint come first.
    const double room = 2 * (pointwise + size) + 4 * own;
    if (pointwise + size > 1e9 * options_.max_pointwise_gb) {
      track->drop(takes + ", and " + over_the_limit());
    } else if (const std::error_code reason =
                   reserve(track->spool(), own + pointwise + size, room)) {
      drop_for_room(*track, takes + ", and there is no room for that: " + reason.message());
    } else {
      track->spool().release();
      pointwise += size;
      continue;
    }
    result.absent_groups.push_back(
        text("'", path_, "' will have no group ", track->name(), ": ", track->why_absent()));
  }
  result.lacked_room = lacked_room_;
  return result;
}

std::string Writer::over_the_limit() const {
  return text("the limit for log likelihoods and predictions together is ",
              options_.max_pointwise_gb, " GB. Keep fewer draws, or raise --max-pointwise-gb ",
              "(max_pointwise_gb in C++)");
}

void Writer::drop_for_room(Track& track, const std::string& reason) {
  if (track.is_present()) lacked_room_ = true;
  track.drop(reason);
}

std::int64_t Writer::draws_per_block() const {
  const double bytes =
      1 + posterior_.bytes_per_draw() + likelihood_.bytes_per_draw() + predictive_.bytes_per_draw();
  return static_cast<std::int64_t>(std::clamp(bytes_per_block / bytes, 1.0, most_draws_per_block));
}

void Writer::add(const Fit& block, std::int64_t chain, std::int64_t first_draw) {
  if (!posterior_.is_present()) return;
  const Slab slab{chain, first_draw, block.draws_per_chain()};
  store_posterior(block, slab);
  compute(likelihood_, block, slab);
  compute(predictive_, block, slab);
  // A run that ends at a target or a deadline does not know its length.
  double pointwise = 0;
  for (Computed* track : {&likelihood_, &predictive_}) {
    if (track->is_present()) pointwise += static_cast<double>(track->spool().size());
    if (pointwise > 1e9 * options_.max_pointwise_gb) track->drop(over_the_limit());
  }
  const std::scoped_lock lock(mutex_);
  if (scored_ && (!first_block_ || chain < first_chain_)) {
    first_block_ = block;
    first_chain_ = chain;
  }
}

void Writer::store_posterior(const Fit& block, const Slab& slab) {
  const Leaves draws = draws_of(block, posterior_.variables());
  try {
    return posterior_.add(draws, slab);
  } catch (const Error& error) {
    drop_for_room(likelihood_, error.what());
    drop_for_room(predictive_, error.what());
  }
  try {
    posterior_.add(draws, slab);
  } catch (const Error& error) {
    posterior_.drop(error.what());
  }
}

void Writer::compute(Computed& track, const Fit& block, const Slab& slab) {
  if (!track.is_present()) return;
  Leaves arrays;
  try {
    arrays = at_places((*track.predictor)({block, slab.chain, slab.first_draw}), track.outputs);
  } catch (const std::exception& error) {
    return track.drop(error.what());
  }
  if (&track == &likelihood_) note_counted(arrays);
  try {
    track.add(arrays, slab);
  } catch (const Error& error) {
    drop_for_room(track, error.what());
  }
}

void Writer::note_counted(const Leaves& log_likelihoods) {
  const std::scoped_lock lock(mutex_);
  for (std::size_t site = 0; site < counted_.size(); ++site) {
    flag_counted(log_likelihoods[site], counted_[site]);
  }
}

void Writer::collect_observations() {
  if (!observed_.is_present()) return;
  if (!scored_ || !first_block_) {
    return observed_.drop(scored_ ? "the fit has no draws" : likelihood_.why_absent());
  }
  try {
    auto [variables, values] = scored_->observed_data(*first_block_);
    if (values.empty()) observed_.drop("the model observes nothing");
    observations_ = at_places(values, keep_shown(variables, shown_));
    if (variables.empty()) observed_.drop(not_kept);
    attach_labels(variables, options_.coords);
    observed_.start(std::move(variables));
  } catch (const Error& error) {
    observed_.drop(error.what());
  }
}

Groups Writer::groups_of(const Ending& ending) const {
  Groups groups{
      {.attributes = to_attributes({options_.model_name, ending.run.stop_reason(), ending.notes})}};
  std::vector<std::string> sites;
  for (const Track* track :
       std::array<const Track*, 4>{&posterior_, &observed_, &likelihood_, &predictive_}) {
    for (const Variable& variable : track->variables()) sites.push_back(variable.name);
    if (options_.model && !track->is_present()) {
      groups[0].attributes["why_no_" + track->name()] = track->why_absent();
    }
  }
  GroupMaker maker(sites);
  groups.push_back(posterior_.group(maker, ending.chains, ending.draws));
  add_records(groups, "", ending.run);

  const auto group_of = [&](const Track& track) {
    return track.is_present() ? track.group(maker, ending.chains, ending.draws) : Group();
  };
  RowGroups rows{
      observed_.is_present()
          ? with_values(maker.make(observed_.name(), observed_.variables(), {}), observations_)
          : Group(),
      group_of(likelihood_),
      group_of(predictive_),
      {predictions_group}};
  // Kept observations and a forecast belong together, and are no replicates of the data.
  Group whole;
  if (options_.keep_observed || options_.group == predictions_group)
    std::swap(whole, rows.replicated);
  if (likelihood_.is_present() && ending.draws > 0) keep_counted_rows(rows, counted_, maker);
  for (Group* group :
       {&rows.observed, &rows.likelihood, &rows.replicated, &whole, &rows.unobserved}) {
    if (!group->fields.empty()) groups.push_back(std::move(*group));
  }
  add_surplus(groups, ending.run, posterior_.variables(), maker);
  return groups;
}

NetcdfResult Writer::result_for(const std::string& path) const {
  NetcdfResult result{.written_to = path, .lacked_room = lacked_room_};
  for (const Track* track : std::array<const Track*, 3>{&observed_, &likelihood_, &predictive_}) {
    if (track->is_present() || track->why_absent() == not_kept) continue;
    result.absent_groups.push_back(
        text("'", path, "' has no group ", track->name(), ": ", track->why_absent()));
  }
  return result;
}

NetcdfResult Writer::finish(const Ending& ending) {
  if (!posterior_.is_present()) throw Error(posterior_.why_absent());
  posterior_.spool().release();
  collect_observations();
  const auto counts_none = [](const std::vector<bool>& flags) {
    return std::ranges::count(flags, true) == 0;
  };
  if (ending.draws > 0 && std::ranges::all_of(counted_, counts_none)) {
    likelihood_.drop("it is 0 throughout, so nothing counts as an observation");
  }

  const std::string path =
      was_cut_short(ending.run.stop_reason()) ? path_without_result(path_) : path_;
  const std::array<Track*, 3> dispensable{&predictive_, &likelihood_, &observed_};
  while (true) {
    PendingFile file(path);
    try {
      const Descriptor contents = file.open();
      encode(groups_of(ending), contents, path);
      contents.sync(path);
    } catch (const Error& error) {
      const auto next = std::ranges::find_if(dispensable, &Track::is_present);
      if (next == dispensable.end()) throw;
      drop_for_room(**next, error.what());
      continue;
    }
    file.commit_without_waiting();
    return result_for(path);
  }
}

}  // namespace tracery::detail::inline io::netcdf
