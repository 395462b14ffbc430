#include "checkpoint/format.h"

#include <proto/checkpoint.pb.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>

#include "checkpoint/angle_migration.h"
#include "checkpoint/coordinates.h"
#include "checkpoint/same_model.h"
#include "core/origin.h"

namespace tracery::detail::inline io {
namespace {

using mcmc::ChainLog;
using Numbers = google::protobuf::RepeatedField<double>;
using Settings = std::map<std::string, std::string>;

constexpr std::size_t max_record_bytes = std::numeric_limits<int>::max();

std::span<const double> span_of(const Numbers& numbers) {
  return {numbers.data(), static_cast<std::size_t>(numbers.size())};
}

void add(Numbers& out, std::span<const double> numbers) { out.Add(numbers.begin(), numbers.end()); }

std::string serialized(const google::protobuf::MessageLite& message) {
  if (message.ByteSizeLong() > max_record_bytes) {
    throw Error("checkpoint: one state of this model is over the limit of 2 GiB");
  }
  return message.SerializeAsString();
}

std::string exactly(double number) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr};
}

Settings settings_of(const NutsOptions& options) {
  Settings settings{{"chains", std::to_string(options.chains)},
                    {"warmup", std::to_string(options.warmup)},
                    {"draws", std::to_string(options.draws)},
                    {"thin", std::to_string(options.thin)},
                    {"seed", std::to_string(options.seed)},
                    {"target_accept", exactly(options.target_accept)},
                    {"max_tree_depth", std::to_string(options.max_tree_depth)},
                    {"adapt", std::string(name_of(options.adapt))}};
  if (options.target_ess) {
    settings["target_ess"] = exactly(*options.target_ess);
    for (const std::string& site : options.sites) settings["the target ESS of " + site] = "wanted";
  }
  if (options.init_strategy == InitStrategy::prior) settings["init_strategy"] = "prior";
  if (options.init_strategy == InitStrategy::pathfinder) settings["init_strategy"] = "pathfinder";
  if (!options.auto_geometry) settings["auto_geometry"] = "off";
  if (options.kernel) settings["kernel"] = options.kernel->name();
  for (const auto& [name, value] : options.init_values) {
    std::string list;
    for (const double number : value.to_vector()) list.append(exactly(number)).append(",");
    const uLong checksum = crc32_z(0, reinterpret_cast<const Bytef*>(list.data()), list.size());
    settings["the initial value of " + name] = "checksum " + std::to_string(checksum);
  }
  return settings;
}

void require(bool holds, const char* what) {
  if (!holds) throw Error(text("it is damaged: ", what, " cannot be right"));
}

void parse(std::string_view record, google::protobuf::MessageLite& message) {
  require(record.size() <= max_record_bytes &&
              message.ParseFromArray(record.data(), static_cast<int>(record.size())),
          "a record");
}

bool is_positive(double number) { return std::isfinite(number) && number > 0; }

bool are_finite(const Numbers& numbers, std::size_t count) {
  return span_of(numbers).size() == count &&
         std::all_of(numbers.begin(), numbers.end(), [](double x) { return std::isfinite(x); });
}

void check_settings(const proto::CheckpointRun& run, const NutsOptions& options) {
  require(run.setting_names_size() == run.setting_values_size(), "the settings");
  Settings saved;
  for (int i = 0; i < run.setting_names_size(); ++i) {
    saved[run.setting_names(i)] = run.setting_values(i);
  }
  Settings wanted = settings_of(options);
  for (const auto& setting : saved) wanted.emplace(setting.first, "none");
  for (const auto& [name, value] : wanted) {
    const std::string& before = saved.emplace(name, "none").first->second;
    if (before == value) continue;
    throw Error(text("it was made with other settings: ", name, " was ", before, ", not ", value));
  }
}

void check_variables(const proto::CheckpointRun& run, const Target& target) {
  const std::vector<Variable>& variables = target.variables();
  for (int i = 0; i < std::min<std::int64_t>(run.variables_size(), std::ssize(variables)); ++i) {
    const proto::CheckpointVariable& saved = run.variables(i);
    const Variable& variable = variables[i];
    if (saved.name() != variable.name) {
      throw Error(text("it is of another model, which has the site '", saved.name(),
                       "' in the place of '", variable.name, "'"));
    }
    if (!std::ranges::equal(saved.shape(), variable.shape)) {
      throw Error(text("it is of another model or other data, where '", variable.name,
                       "' does not have shape ", variable.shape));
    }
  }
  if (run.variables_size() != std::ssize(variables)) {
    throw Error(text("it is of another model, with ", run.variables_size(), " sites, not ",
                     variables.size()));
  }
  if (span_of(run.position()).size() != target.dimension()) {
    throw Error(text("it is of another model or other data, with ", run.position_size(),
                     " coordinates, not ", target.dimension()));
  }
}

class Reader {
 public:
  Reader(const Target& target, const NutsOptions& options)
      : options_(options), dimension_(target.dimension()) {}

  void check_point(const Numbers& position, double log_density) const {
    require(are_finite(position, dimension_) && std::isfinite(log_density), "a position");
  }

  void add_save(const proto::CheckpointSave& save, ChainLog& log) const {
    check_point(save.position(), save.log_density());
    log.position.assign(save.position().begin(), save.position().end());
    log.changed_position.assign(save.changed_position().begin(), save.changed_position().end());
    log.log_density = save.log_density();
    log.random_words = save.random_words();
    log.totals = totals_of(save);
    const proto::CheckpointEnergies& energies = save.energies();
    require(energies.count() >= 0 && energies.count() <= save.transitions(), "a count");
    log.energies = {energies.count(), energies.last(), energies.mean(), energies.squares(),
                    energies.squared_changes()};
    if (save.has_tuning()) {
      require(!log.tuning, "a second end of warm-up");
      log.tuning = tuning_of(save.tuning());
      log.warmup = std::vector<mcmc::WarmupStep>();
      log.warmup_positions = std::vector<double>();
    }
    const bool is_changed = log.tuning && log.tuning->coordinates.are_changed();
    require(!is_changed || are_finite(save.changed_position(), dimension_), "a position");
    log.tuning ? add_draws(save, log) : add_warmup(save, log);
  }

 private:
  ChainRecord totals_of(const proto::CheckpointSave& save) const {
    const auto within = [](std::int64_t count, std::int64_t most) {
      return count >= 0 && count <= most;
    };
    const std::int64_t transitions = save.transitions();
    require(within(transitions, options_.draws) && within(save.divergences(), transitions) &&
                within(save.depth_limited(), transitions) &&
                within(save.leapfrog_steps(), transitions * std::numeric_limits<int>::max()),
            "a count");
    require(save.warmup_seconds() >= 0 && save.sampling_seconds() >= 0, "a time");
    return {.warmup_seconds = save.warmup_seconds(),
            .sampling_seconds = save.sampling_seconds(),
            .transitions = transitions,
            .leapfrog_steps = save.leapfrog_steps(),
            .divergences = save.divergences(),
            .depth_limited = save.depth_limited()};
  }

  mcmc::Tuning tuning_of(const proto::CheckpointTuning& saved) const {
    const std::span<const double> variances = span_of(saved.variances());
    const std::span<const double> axis_variances = span_of(saved.axis_variances());
    require(is_positive(saved.step_size()), "a step size");
    require(variances.size() == dimension_ && std::ranges::all_of(variances, is_positive) &&
                axis_variances.size() <= std::min(dimension_, mcmc::max_rank) &&
                std::ranges::all_of(axis_variances, is_positive) &&
                are_finite(saved.axis_directions(), axis_variances.size() * dimension_),
            "a metric");
    require(saved.more_trajectories() >= 0 &&
                saved.more_trajectories() < std::int64_t{1} << options_.max_tree_depth &&
                (!saved.two_stage() || options_.max_tree_depth > 1),
            "a count");
    const std::optional<mcmc::Coordinates> coordinates = read_coordinates(saved, dimension_);
    require(coordinates.has_value(), "the coordinates");
    mcmc::Tuning tuning{.step_size = saved.step_size(),
                        .variances = {variances.begin(), variances.end()},
                        .coordinates = coordinates.value_or(mcmc::Coordinates()),
                        .two_stage = saved.two_stage(),
                        .trajectories = saved.overshoots() ? 2 : 1 + saved.more_trajectories()};
    const double* direction = saved.axis_directions().data();
    for (const double variance : axis_variances) {
      tuning.axes.push_back({{direction, direction + dimension_}, variance});
      direction += dimension_;
    }
    return tuning;
  }

  DrawStats stats_of(const proto::CheckpointTransition& saved) const {
    require(std::isfinite(saved.lp()) && saved.accept_stat() >= 0 && saved.accept_stat() <= 1 &&
                saved.tree_depth() >= 0 && saved.tree_depth() <= options_.max_tree_depth &&
                saved.leapfrog_steps() >= (dimension_ > 0 ? 1 : 0),
            "a transition");
    return {.lp = saved.lp(),
            .accept_stat = saved.accept_stat(),
            .step_size = saved.step_size(),
            .tree_depth = saved.tree_depth(),
            .leapfrog_steps = saved.leapfrog_steps(),
            .divergent = saved.divergent(),
            .energy = saved.energy()};
  }

  void add_positions(const Numbers& saved, int count, std::vector<double>& positions) const {
    require(are_finite(saved, count * dimension_), "the positions");
    positions.insert(positions.end(), saved.begin(), saved.end());
  }

  void add_warmup(const proto::CheckpointSave& save, ChainLog& log) const {
    const std::int64_t begin = save.warmup_begin();
    require(begin >= 0 && begin <= std::ssize(log.warmup) &&
                begin + save.warmup_size() < options_.warmup && save.transitions() == 0 &&
                save.draws().empty(),
            "the length of a warm-up");
    log.warmup.resize(begin);
    log.warmup_positions.resize(begin * dimension_);
    add_positions(save.warmup_positions(), save.warmup_size(), log.warmup_positions);
    for (const proto::CheckpointTransition& saved : save.warmup()) {
      log.warmup.push_back({{stats_of(saved), saved.depth_limited(), saved.worst_energy_error()},
                            saved.random_words(),
                            saved.is_changed()});
    }
  }

  void add_draws(const proto::CheckpointSave& save, ChainLog& log) const {
    add_positions(save.draw_positions(), save.draws_size(), log.draw_positions);
    for (const proto::CheckpointTransition& saved : save.draws()) {
      log.draws.push_back(stats_of(saved));
    }
    const std::int64_t to_come =
        (options_.draws - save.transitions() + options_.thin - 1) / options_.thin;
    require(std::ssize(log.draws) + to_come == options_.kept_draws(), "the number of draws");
  }

  const NutsOptions& options_;
  std::size_t dimension_;
};

void write_stats(const DrawStats& stats, proto::CheckpointTransition& out) {
  out.set_lp(stats.lp);
  out.set_accept_stat(stats.accept_stat);
  out.set_step_size(stats.step_size);
  out.set_tree_depth(stats.tree_depth);
  out.set_leapfrog_steps(stats.leapfrog_steps);
  out.set_divergent(stats.divergent);
  out.set_energy(stats.energy);
}

void write_tuning(const mcmc::Tuning& tuning, proto::CheckpointTuning& out) {
  out.set_step_size(tuning.step_size);
  out.set_two_stage(tuning.two_stage);
  out.set_more_trajectories(tuning.trajectories - 1);
  write_coordinates(tuning.coordinates, out);
  add(*out.mutable_variances(), tuning.variances);
  for (const mcmc::Axis& axis : tuning.axes) {
    out.add_axis_variances(axis.variance);
    add(*out.mutable_axis_directions(), axis.direction);
  }
}

void write_energies(const mcmc::EnergyTotals& energies, proto::CheckpointEnergies& out) {
  out.set_count(energies.count);
  out.set_last(energies.last);
  out.set_mean(energies.mean);
  out.set_squares(energies.squares);
  out.set_squared_changes(energies.squared_changes);
}

}  // namespace

std::string run_record(const Target& target, const NutsOptions& options,
                       std::span<const double> start, double log_density) {
  proto::CheckpointRun run;
  for (const auto& [name, value] : settings_of(options)) {
    run.add_setting_names(name);
    run.add_setting_values(value);
  }
  for (const Variable& variable : target.variables()) {
    proto::CheckpointVariable& out = *run.add_variables();
    out.set_name(variable.name);
    out.mutable_shape()->Add(variable.shape.begin(), variable.shape.end());
  }
  add(*run.mutable_position(), start);
  run.set_log_density(log_density);
  run.set_digest(digest_at(target, start));
  return serialized(run);
}

std::string save_record(int chain, const ChainLog& news) {
  proto::CheckpointSave save;
  save.set_chain(chain);
  if (!news.warmup.empty()) save.set_warmup_begin(news.warmup_begin);
  for (const auto& [made, random_words, is_changed] : news.warmup) {
    proto::CheckpointTransition& out = *save.add_warmup();
    write_stats(made.stats, out);
    out.set_depth_limited(made.depth_limited);
    out.set_worst_energy_error(made.worst_energy_error);
    out.set_random_words(random_words);
    out.set_is_changed(is_changed);
  }
  add(*save.mutable_warmup_positions(), news.warmup_positions);
  if (news.tuning) write_tuning(*news.tuning, *save.mutable_tuning());
  for (const DrawStats& stats : news.draws) write_stats(stats, *save.add_draws());
  add(*save.mutable_draw_positions(), news.draw_positions);
  add(*save.mutable_position(), news.position);
  add(*save.mutable_changed_position(), news.changed_position);
  save.set_log_density(news.log_density);
  save.set_random_words(news.random_words);
  save.set_warmup_seconds(news.totals.warmup_seconds);
  save.set_sampling_seconds(news.totals.sampling_seconds);
  save.set_transitions(news.totals.transitions);
  save.set_leapfrog_steps(news.totals.leapfrog_steps);
  save.set_divergences(news.totals.divergences);
  save.set_depth_limited(news.totals.depth_limited);
  if (news.energies.count > 0) write_energies(news.energies, *save.mutable_energies());
  return serialized(save);
}

std::vector<ChainLog> read_records(std::span<const std::string_view> records, const Target& target,
                                   const NutsOptions& options) {
  std::vector<ChainLog> logs(options.chains);
  if (records.empty()) return logs;
  const Reader reader(target, options);
  proto::CheckpointRun run;
  parse(records.front(), run);
  const AngleMigration angles(target);
  angles.apply(run);
  check_settings(run, options);
  check_variables(run, target);
  reader.check_point(run.position(), run.log_density());
  proto::CheckpointSave save;
  for (const std::string_view record : records.subspan(1)) {
    parse(record, save);
    angles.apply(save);
    require(save.chain() >= 0 && save.chain() < options.chains, "the number of a chain");
    reader.add_save(save, logs[save.chain()]);
  }
  check_same_model(target,
                   {span_of(run.position()), run.log_density(), span_of(run.values()),
                    run.has_digest() ? std::optional(run.digest()) : std::nullopt},
                   logs);
  for (ChainLog& log : logs) keep_coordinates_that_hold(target, options, log);
  return logs;
}

}  // namespace tracery::detail::inline io
