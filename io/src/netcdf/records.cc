#include "netcdf/records.h"

#include <tracery/core/shaping.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "core/origin.h"
#include "netcdf/group_maker.h"
#include "netcdf/layout.h"

namespace tracery::detail::inline io::netcdf {
namespace {

constexpr double padding = std::numeric_limits<double>::quiet_NaN();

Field field_of(const std::string& name, std::vector<std::string> dims, const Array& values) {
  return {name, std::move(dims), values.shape(), values.dtype(), {}, values};
}

// A field for each member, with a number for each chain.
template <class Members, class RecordOf>
void add_members(Group& group, const Members& members, const std::vector<ChainRecord>& chains,
                 const RecordOf& record_of) {
  for (const auto& member : members) {
    const auto gather = [&]<class T, class Record>(T Record::* pointer) {
      std::vector<T> values(chains.size());
      for (std::size_t i = 0; i < chains.size(); ++i) values[i] = record_of(chains[i]).*pointer;
      return array(values);
    };
    group.fields.push_back(field_of(member.name, {chain_dim}, std::visit(gather, member.pointer)));
  }
}

void add_metrics(Group& group, const std::vector<ChainRecord>& chains) {
  std::size_t dimension = 0;
  std::size_t terms = 0;
  for (const ChainRecord& chain : chains) {
    dimension = std::max(dimension, chain.adaptation.inverse_metric.size());
    terms = std::max(terms, chain.adaptation.low_rank.size());
  }
  if (dimension == 0) return;
  std::vector<double> diagonals;
  std::vector<double> weights;
  std::vector<double> directions;
  const auto append = [&](std::vector<double>& all, std::vector<double> row) {
    row.resize(dimension, padding);
    all.insert(all.end(), row.begin(), row.end());
  };
  for (const ChainRecord& chain : chains) {
    append(diagonals, chain.adaptation.inverse_metric);
    std::vector<MetricTerm> low_rank = chain.adaptation.low_rank;
    low_rank.resize(terms, {.weight = padding});
    for (MetricTerm& term : low_rank) {
      weights.push_back(term.weight);
      append(directions, std::move(term.direction));
    }
  }
  const std::size_t count = chains.size();
  group.fields.push_back(
      field_of(diagonal_field, {chain_dim, "coordinate"}, Array(diagonals, {count, dimension})));
  if (terms == 0) return;
  group.fields.push_back(
      field_of(weights_field, {chain_dim, "term"}, Array(weights, {count, terms})));
  group.fields.push_back(field_of(directions_field, {chain_dim, "term", "coordinate"},
                                  Array(directions, {count, terms, dimension})));
}

// No value if the group lacks it. Its shape must be `leading` and then `more_axes` others.
Array numbers(const Group& group, const char* name, const Shape& leading, int more_axes = 0) {
  const auto found = std::ranges::find(group.fields, name, &Field::name);
  if (found == group.fields.end()) return {};
  const Field field = chain_and_draw_first(*found);
  if (field.texts || field.shape.rank() != leading.rank() + more_axes ||
      field.shape.drop_last(more_axes) != leading) {
    throw Error(text("'", name, "' in ", group.name, " has shape ", field.shape,
                     ", which does not go with the posterior's"));
  }
  return field.values;
}

template <class Members, class RecordAt>
void read_members(const Group& group, const Members& members, const Shape& shape,
                  const RecordAt& record_at) {
  for (const auto& member : members) {
    const Array stored = numbers(group, member.name, shape);
    if (!stored.has_value()) continue;
    const std::vector<double> values = stored.to_vector();
    const auto scatter = [&]<class T, class Record>(T Record::* pointer) {
      // Leaves room to add up the counts of all chains.
      constexpr double most = std::min(static_cast<double>(std::numeric_limits<T>::max()), 1e14);
      for (std::int64_t i = 0; i < std::ssize(values); ++i) {
        if (std::is_integral_v<T> && !(values[i] >= 0 && values[i] <= most)) {
          throw Error(text("'", member.name, "' in ", group.name, " cannot be ", values[i]));
        }
        record_at(i).*pointer = static_cast<T>(values[i]);
      }
    };
    std::visit(scatter, member.pointer);
  }
}

void read_metrics(const Group& group, std::vector<ChainRecord>& chains) {
  const Array diagonals = numbers(group, diagonal_field, {chains.size()}, 1);
  const Array weights = numbers(group, weights_field, {chains.size()}, 1);
  const Array directions =
      weights.has_value() ? numbers(group, directions_field, weights.shape(), 1) : Array();
  const auto unpadded = [](const Array& row) {
    std::vector<double> values = row.to_vector();
    while (!values.empty() && std::isnan(values.back())) values.pop_back();
    return values;
  };
  for (std::size_t chain = 0; diagonals.has_value() && chain < chains.size(); ++chain) {
    Adaptation& adaptation = chains[chain].adaptation;
    adaptation.inverse_metric = unpadded(diagonals[chain]);
    if (!directions.has_value()) continue;
    for (const double weight : unpadded(weights[chain])) {
      MetricTerm term{weight, directions[chain][adaptation.low_rank.size()].to_vector()};
      term.direction.resize(adaptation.inverse_metric.size());
      adaptation.low_rank.push_back(std::move(term));
    }
  }
}

}  // namespace

Field chain_and_draw_first(Field field) {
  for (const char* dim : {draw_dim, chain_dim}) {
    const auto found = std::ranges::find(field.dims, dim);
    if (found == field.dims.end() || field.texts) continue;
    field.values = moveaxis(field.values, static_cast<int>(found - field.dims.begin()), 0);
    field.shape = field.values.shape();
    std::rotate(field.dims.begin(), found, found + 1);
  }
  return field;
}

void add_records(Groups& groups, const std::string& prefix, const Fit& run) {
  const std::vector<ChainRecord>& chains = run.chains();
  const std::int64_t count = std::ssize(chains);
  if (const Values statistics = run.statistics(); !statistics.empty()) {
    Group stats{prefix + stats_group};
    for (const auto& [name, values] : statistics)
      stats.fields.push_back(field_of(name, {chain_dim, draw_dim}, values));
    stats.fields.push_back(counting_coordinate(chain_dim, count));
    stats.fields.push_back(counting_coordinate(draw_dim, stats.fields[0].shape[1]));
    groups.push_back(std::move(stats));
  }
  Group sampler{prefix + sampler_group};
  add_members(sampler, chain_members, chains, std::identity());
  add_members(sampler, adaptation_members, chains, std::mem_fn(&ChainRecord::adaptation));
  add_metrics(sampler, chains);
  sampler.fields.push_back(counting_coordinate(chain_dim, count));
  groups.push_back(std::move(sampler));
}

Values read_other_statistics(const Group& stats, const Shape& layout) {
  Values found;
  for (const Field& stored : stats.fields) {
    const Field field = chain_and_draw_first(stored);
    if (!field.texts && field.shape == layout && is_free_statistic_name(field.name))
      found.set(field.name, field.values);
  }
  return found;
}

std::vector<ChainRecord> read_records(const Group* stats, const Group* sampler,
                                      const Shape& layout) {
  std::vector<ChainRecord> chains(layout[0]);
  const std::int64_t draws = layout[1];
  for (int id = 0; id < layout[0]; ++id) chains[id].id = id;
  // Other methods than Hamiltonian ones write this group too.
  if (stats != nullptr && numbers(*stats, "diverging", layout).has_value() && draws > 0) {
    constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
    for (ChainRecord& chain : chains) {
      chain.stats.assign(
          draws, {.lp = unknown, .accept_stat = unknown, .step_size = unknown, .energy = unknown});
    }
    read_members(*stats, draw_stats_members, layout,
                 [&](std::int64_t i) -> auto& { return chains[i / draws].stats[i % draws]; });
    for (ChainRecord& chain : chains) {
      chain.transitions = draws;
      chain.adaptation.step_size = chain.stats.back().step_size;
      for (const DrawStats& draw : chain.stats) {
        chain.leapfrog_steps += draw.leapfrog_steps;
        chain.divergences += draw.divergent ? 1 : 0;
      }
    }
  }
  if (sampler != nullptr) {
    read_members(*sampler, chain_members, {layout[0]},
                 [&](std::int64_t i) -> auto& { return chains[i]; });
    read_members(*sampler, adaptation_members, {layout[0]},
                 [&](std::int64_t i) -> auto& { return chains[i].adaptation; });
    read_metrics(*sampler, chains);
  }
  return chains;
}

}  // namespace tracery::detail::inline io::netcdf
