#include "io/src/netcdf/writer.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <unordered_map>

#include "infer/src/variables.h"
#include "io/src/files.h"
#include "io/src/netcdf/group_maker.h"
#include "io/src/netcdf/layout.h"
#include "io/src/netcdf/library.h"
#include "io/src/netcdf/records.h"
#include "io/src/pending_file.h"
#include "io/src/stored_fit.h"

namespace tracery::detail::netcdf {
namespace {

constexpr std::int64_t values_per_block = 1 << 19;
constexpr std::int64_t most_draws_per_block = 4096;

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

}  // namespace

Writer::Writer(const std::string& path, const Fit& fit, NetcdfOptions options)
    : path_(path), options_(std::move(options)), spool_(path), posterior_{options_.group.c_str()} {
  library();  // so that its lack shows before the run
  std::vector<Variable> kept = Selection(fit.variables(), options_.sites).variables();
  if (options_.model) compile(fit);
  start(posterior_, scored_ ? scored_->with_dims(std::move(kept)) : std::move(kept));
}

// No fault in these steps is a reason to lose the posterior.
void Writer::compile(const Fit& fit) {
  try {
    scored_.emplace(options_.model, fit,
                    LogLikelihoodOptions{.seed = options_.seed, .redraw = options_.redraw});
    start(likelihood_,
          likelihood_.predictor.emplace(scored_->compile_log_likelihood()).variables());
  } catch (const MissingLatent& error) {
    // The predictions would come from that latent's prior.
    likelihood_.why_absent = predictive_.why_absent = error.what();
    return;
  } catch (const Error& error) {
    likelihood_.why_absent = error.what();
  }
  try {
    predictive_.predictor.emplace(
        compile_posterior_predictive(options_.model, fit,
                                     {.seed = options_.seed,
                                      .sites = options_.predicted_sites,
                                      .redraw = options_.redraw,
                                      .keep_observed = options_.keep_observed},
                                     StoredSites::left_out));
    start(predictive_, predictive_.predictor->variables());
    if (predictive_.variables.empty()) predictive_.why_absent = "the model has nothing to predict";
  } catch (const Error& error) {
    predictive_.why_absent = error.what();
  }
}

void Writer::start(Track& track, std::vector<Variable> variables) const {
  track.variables = std::move(variables);
  attach_labels(track.variables, options_.coords);
  track.slabs.resize(track.variables.size());
}

std::int64_t Writer::draws_per_block() const {
  std::int64_t width = 1;
  for (const Track* track : {&posterior_, &likelihood_, &predictive_}) {
    width += static_cast<std::int64_t>(values_per_draw(track->variables));
  }
  return std::clamp<std::int64_t>(values_per_block / width, 1, most_draws_per_block);
}

void Writer::add(const Fit& block, std::int64_t chain, std::int64_t first_draw) {
  const DrawBlock placed(block, chain, first_draw);
  store(posterior_, draws_of(block, posterior_.variables), placed);
  if (!options_.model) return;
  predict(likelihood_, placed);
  predict(predictive_, placed);
  const std::scoped_lock lock(mutex_);
  if (!first_block_ || chain < first_chain_) {
    first_block_ = block;
    first_chain_ = chain;
  }
}

void Writer::predict(Track& track, const DrawBlock& block) {
  if (const std::scoped_lock lock(mutex_); !track.why_absent.empty()) return;
  Leaves arrays;
  try {
    arrays = (*track.predictor)(block);
  } catch (const Error& error) {
    const std::scoped_lock lock(mutex_);
    track.why_absent = error.what();
    return;
  }
  store(track, arrays, block);
}

void Writer::store(Track& track, const Leaves& arrays, const DrawBlock& block) {
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const Slab slab{block.first_chain, block.first_draw, block.layout[1], spool_.append(arrays[i])};
    const std::scoped_lock lock(mutex_);
    track.slabs[i].push_back(slab);
  }
}

Group Writer::group_of(const Track& track, const Ending& ending, GroupMaker& maker) const {
  std::unordered_map<std::int64_t, std::int64_t> positions;
  for (const int chain : ending.chains) positions.emplace(chain, positions.size());
  Group group = maker.make(track.name, track.variables, {ending.chains.size(), ending.draws});
  for (std::size_t i = 0; i < track.slabs.size(); ++i) {
    for (Slab slab : track.slabs[i]) {
      slab.draws = std::min(slab.draws, ending.draws - slab.first_draw);
      if (slab.draws <= 0 || !positions.contains(slab.chain)) continue;
      slab.chain = positions[slab.chain];
      group.fields[i].slabs.push_back(slab);
    }
  }
  return group;
}

NetcdfResult Writer::finish(const Ending& ending) {
  const std::string path = was_cut_short(ending.reason) ? path_without_result(path_) : path_;
  Track observed{"observed_data"};
  Leaves observations;
  if (scored_ && first_block_) {
    try {
      std::tie(observed.variables, observations) = scored_->observed_data(*first_block_);
      attach_labels(observed.variables, options_.coords);
      if (observations.empty()) observed.why_absent = "the model observes nothing";
    } catch (const Error& error) {
      observed.why_absent = error.what();
    }
  } else {
    observed.why_absent = scored_ ? "the fit has no draws" : likelihood_.why_absent;
  }

  std::vector<std::string> sites;
  for (const Track* track : {&posterior_, &observed, &likelihood_, &predictive_}) {
    for (const Variable& variable : track->variables) sites.push_back(variable.name);
  }
  GroupMaker maker(sites);
  Groups groups{{.attributes = {{version_attribute, format_version},
                                {"inference_library", "tracery"},
                                {"inference_library_version", TRACERY_VERSION},
                                {"model_name", options_.model_name},
                                {stop_attribute, std::string(name_of(ending.reason))}}}};
  groups.push_back(group_of(posterior_, ending, maker));
  add_records(groups, "", ending.records);

  std::vector<std::string> absences;
  for (const Track* track : {&observed, &likelihood_, &predictive_}) {
    if (!options_.model) break;
    if (!track->why_absent.empty()) {
      groups[0].attributes[text("why_no_", track->name)] = track->why_absent;
      absences.push_back(text("'", path, "' has no group ", track->name, ": ", track->why_absent));
    } else if (track == &observed) {
      groups.push_back(with_values(maker.make(track->name, track->variables, {}), observations));
    } else {
      groups.push_back(group_of(*track, ending, maker));
    }
  }
  if (std::vector<Field> labels = maker.unused(options_.coords); !labels.empty()) {
    groups.push_back({.name = "constant_data", .fields = std::move(labels)});
  }
  for (std::size_t i = 0; i < ending.surplus.size(); ++i) {
    const Fit& rest = ending.surplus[i];
    const std::string prefix = prefix_of_surplus(i);
    groups.push_back(with_values(
        maker.make(prefix + posterior_group, posterior_.variables, DrawBlock(rest).layout),
        draws_of(rest, posterior_.variables)));
    add_records(groups, prefix, rest.chains());
  }

  PendingFile file(path);
  encode(groups, spool_, file.temporary_path(), path);
  file.commit();
  return {path, absences};
}

}  // namespace tracery::detail::netcdf
