// Buffers each chain's rows on their way to its file.
#include <tracery/core/ops.h>
#include <tracery/io/stan_csv.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "fit/draws.h"
#include "infer/run_plan.h"
#include "io/stored_fit.h"
#include "stan_csv/chain_files.h"
#include "stan_csv/format.h"

namespace tracery {
namespace {

constexpr std::size_t bytes_per_write = std::size_t{1} << 18;

// Aligned so that chains on different threads share no cache line.
struct alignas(64) RowBuffer {
  std::vector<char> bytes;  // empty unless the chain is sampling
  std::size_t used = 0;
  int rows = 0;  // since the chain began
  bool has_ended = false;
  std::vector<double> kept;  // of one draw, if only some sites are written
};

std::vector<Variable> sampler_statistics() {
  std::vector<Variable> statistics;
  statistics.reserve(detail::draw_stats_members.size());
  for (const auto& member : detail::draw_stats_members) {
    statistics.push_back({member.name, {}, member.is_real() ? DType::f64 : DType::i64});
  }
  return statistics;
}

// Stan's readers need the first two columns of a sampler, so a fit without them gets zeros.
Values statistics_for_stan(const Fit& fit) {
  const Array none = zeros({fit.chains().size(), fit.draws_per_chain()});
  Values all{{"lp", none}, {"acceptance_rate", none}};
  for (const auto& [name, values] : fit.statistics()) all.set(name, values);
  return all;
}

// Stan's readers compare the number of rows with the settings, and the depths with their limit.
RunSettings settings_for_stan(const Fit& fit) {
  RunSettings settings = fit.settings();
  if (!settings.draws || !settings.thin) settings.thin = 1;
  const std::int64_t thin = *settings.thin;
  const std::int64_t in_first_draw = (settings.draws.value_or(1) + thin - 1) % thin + 1;
  settings.draws = static_cast<int>((fit.draws_per_chain() - 1) * thin + in_first_draw);
  if (settings.max_tree_depth) return settings;
  int deepest = 0;
  bool met_limit = false;
  for (const ChainRecord& chain : fit.chains()) {
    met_limit = met_limit || chain.depth_limited > 0;
    for (const DrawStats& stats : chain.stats) deepest = std::max(deepest, stats.tree_depth);
  }
  settings.max_tree_depth =
      met_limit ? deepest : std::max(deepest + 1, detail::stan_default_max_depth);
  return settings;
}

void write_chains(const Fit& fit, const std::string& model_name,
                  const std::function<void(int chain, std::string_view bytes)>& append) {
  const RunSettings settings = settings_for_stan(fit);
  const std::string end = detail::end_comment(detail::RunNotes::of(fit));
  const int chains = static_cast<int>(fit.chains().size());
  const Values statistics = statistics_for_stan(fit);
  const bool with_stats = statistics.contains("step_size");
  std::vector<Variable> described;
  std::vector<Array> recorded;
  for (const auto& [name, values] : statistics) {
    described.push_back({name, {}, values.dtype()});
    recorded.push_back(values);
  }
  const detail::StanCsvColumns columns(described, fit.variables());
  std::vector<Array> draws;
  draws.reserve(fit.variables().size());
  for (const Variable& variable : fit.variables()) draws.push_back(fit[variable.name]);

  std::vector<char> bytes(bytes_per_write + columns.room_for_row());
  std::vector<double> stats;
  std::vector<double> values;
  std::int64_t row = 0;
  for (const ChainRecord& chain : fit.chains()) {
    std::string start =
        detail::settings_comment(model_name, settings, chain.id, chains, with_stats);
    if (fit.stop_reason() != StopReason::completed)
      start += detail::stop_comment(fit.stop_reason());
    start += columns.header();
    if (with_stats) start += detail::adaptation_comment(chain.adaptation);
    append(chain.id, start);
    std::size_t used = 0;
    for (std::int64_t draw = 0; draw < fit.draws_per_chain(); ++draw) {
      detail::read_draw(recorded, row, stats);
      detail::read_draw(draws, row++, values);
      used = columns.write_row(&bytes[used], stats, values) - bytes.data();
      if (used >= bytes_per_write) append(chain.id, {bytes.data(), std::exchange(used, 0)});
    }
    append(chain.id,
           std::string(bytes.data(), used) + detail::closing_comment(chain, fit.variables()) + end);
  }
}

// The chains of a fit that was put together by hand may all have the number 0.
Fit with_ascending_ids(const Fit& fit) {
  std::vector<ChainRecord> chains = fit.chains();
  if (chains[0].id >= 0 &&
      std::ranges::adjacent_find(chains, std::greater_equal(), &ChainRecord::id) == chains.end()) {
    return fit;
  }
  for (std::size_t i = 0; i < chains.size(); ++i) chains[i].id = static_cast<int>(i);
  return fit.with_chains(std::move(chains));
}

// Takes the place of whatever `asked`, the files in `folder`, have received. Returns where it went.
std::string write_fit(const Fit& whole, const StanCsvOptions& options, const std::string& folder,
                      detail::ChainFiles& asked) {
  const Fit fit = with_ascending_ids(whole.select(options.sites));
  std::string used =
      detail::was_cut_short(fit.stop_reason()) ? asked.folder_without_result() : folder;
  std::optional<detail::ChainFiles> apart;
  detail::ChainFiles& files = used == folder ? asked : apart.emplace(used, 0);

  std::vector<int> chains(fit.chains().size());
  std::ranges::transform(fit.chains(), chains.begin(), &ChainRecord::id);
  asked.restart({});  // frees the disk that the new files need
  files.restart(chains);
  write_chains(fit, options.model_name, std::bind_front(&detail::ChainFiles::append, &files));
  files.commit(detail::stan_csv_signature);
  for (const Fit& surplus : fit.surplus()) {
    write_chains(surplus, options.model_name,
                 std::bind_front(&detail::ChainFiles::append_surplus, &files));
  }
  files.commit_surplus();
  return used;
}

}  // namespace

std::string write_stan_csv(const std::string& folder, const Fit& fit,
                           const StanCsvOptions& options) {
  if (fit.draws_per_chain() == 0) throw Error("Stan CSV: the fit has no draws to write");
  detail::ChainFiles files(folder, 0);
  return write_fit(fit, options, folder, files);
}

struct StanCsvSink::Run {
  Run(const std::string& folder, const std::vector<Variable>& variables, const mcmc::RunPlan& plan,
      const std::vector<std::string>& sites)
      : notes{plan.settings},
        selection(variables, sites),
        columns(sampler_statistics(), selection.variables()),
        files(folder, plan.chains),
        buffers(plan.chains),
        rows_per_chain(plan.kept_draws) {}

  void flush(int chain) {
    RowBuffer& buffer = buffers.at(chain);
    files.append(chain, {buffer.bytes.data(), std::exchange(buffer.used, 0)});
  }

  detail::RunNotes notes;
  detail::Selection selection;
  detail::StanCsvColumns columns;
  detail::ChainFiles files;
  std::vector<RowBuffer> buffers;
  int rows_per_chain;
};

StanCsvSink::StanCsvSink(std::string folder, StanCsvOptions options)
    : folder_(std::move(folder)), options_(std::move(options)) {}

StanCsvSink::~StanCsvSink() = default;

StanCsvSink::Run& StanCsvSink::run() {
  if (!run_) throw Error("Stan CSV: no run has begun");
  return *run_;
}

void StanCsvSink::begin_run(const std::vector<Variable>& variables, const NutsOptions& options) {
  run_.reset();  // a failed run still holds the folder
  written_to_.clear();
  const mcmc::RunPlan plan = mcmc::plan_of(options);
  run_ = std::make_unique<Run>(folder_, variables, plan, options_.sites);
  for (int chain = 0; chain < plan.chains; ++chain) {
    run_->files.append(chain, detail::settings_comment(options_.model_name, run_->notes.settings,
                                                       chain, plan.chains) +
                                  run_->columns.header());
  }
}

void StanCsvSink::end_warmup(int chain, const Adaptation& adaptation) {
  run().files.append(chain, detail::adaptation_comment(adaptation));
}

void StanCsvSink::draw(int chain, const DrawStats& stats, std::span<const double> values) {
  const detail::StanCsvColumns& columns = run().columns;
  auto& [bytes, used, rows, has_ended, kept] = run().buffers.at(chain);
  if (!options_.sites.empty()) {
    kept.resize(run().selection.values_per_draw());
    run().selection.pick(values, kept);
    values = kept;
  }
  bytes.resize(bytes_per_write + columns.room_for_row());
  std::array<double, detail::draw_stats_members.size()> statistics{};
  std::ranges::transform(detail::draw_stats_members, statistics.begin(),
                         [&](const auto& member) { return member.of(stats); });
  used = columns.write_row(&bytes[used], statistics, values) - bytes.data();
  // The last rows are written here, so that the chain's sampling time includes all of its output.
  if (++rows == run().rows_per_chain || used >= bytes_per_write) run().flush(chain);
}

void StanCsvSink::end_chain(int chain, const ChainRecord& record) {
  if (run().buffers.at(chain).used > 0) run().flush(chain);
  run().buffers[chain] = {};
  run().buffers[chain].has_ended = true;
  run().files.append(chain, detail::closing_comment(record, run().selection.variables()));
}

void StanCsvSink::note_fit(const Fit& fit) {
  if (fit.stop_reason() != StopReason::completed) return;
  run().notes = detail::RunNotes::of(fit.select(options_.sites));
}

void StanCsvSink::end_run() {
  const std::string end = detail::end_comment(run().notes);
  for (int chain = 0; chain < std::ssize(run().buffers); ++chain) {
    if (run().buffers[chain].has_ended) run().files.append(chain, end);
  }
  const std::unique_ptr<Run> ended = std::move(run_);
  ended->files.commit(detail::stan_csv_signature);
  written_to_ = folder_;
}

void StanCsvSink::end_run_early(const Fit& fit) {
  // The settings came first, with another number of draws, so the files are written anew.
  if (fit.draws_per_chain() > 0) {
    written_to_ = write_fit(fit, options_, folder_, run().files);
  }
  run_.reset();
}

}  // namespace tracery
