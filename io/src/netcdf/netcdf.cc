// Cuts a run's or a fit's draws into blocks for the writer.
#include <tracery/core/ops.h>
#include <tracery/io/netcdf.h>

#include <numeric>

#include "fit/draws.h"
#include "fit/statistics.h"
#include "infer/run_plan.h"
#include "model/sites.h"
#include "netcdf/writer.h"
#include "support/files.h"

namespace tracery {
namespace {

using detail::netcdf::Writer;

// Aligned so that chains on different threads share no cache line.
struct alignas(64) Buffer {
  std::optional<detail::DrawStore> store;  // none between blocks
  int used = 0;
  int written = 0;
};

Fit one_chain(const std::vector<Variable>& variables, std::vector<Array> draws) {
  return {variables, std::move(draws), std::vector<ChainRecord>(1)};
}

std::vector<int> first_numbers(std::size_t count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

// Its findings speak for the latents that the file leaves out.
detail::RunNotes notes_of(const Fit& fit, const NetcdfOptions& options) {
  std::vector<std::string> kept = options.sites;
  std::erase_if(kept, [&](const std::string& name) { return !fit.contains(name); });
  return detail::RunNotes::of(fit.select(kept));
}

// Of all chains. Under a target ESS or a deadline, `draws` may be a cap that is far too high.
std::int64_t expected_draws(const mcmc::RunPlan& plan) {
  constexpr int few = 100;
  return std::int64_t{plan.chains} *
         (plan.may_end_early ? std::min(few, plan.kept_draws) : plan.kept_draws);
}

}  // namespace

struct NetcdfSink::Run {
  Run(const std::string& path, const std::vector<Variable>& variables, const NetcdfOptions& options,
      const mcmc::RunPlan& plan)
      : variables(variables),
        writer(path, one_chain(variables, detail::DrawStore(variables, 1, 0).release()), options,
               options.sites.empty() ? plan.sites : options.sites),
        outlook(writer.settle_size(expected_draws(plan), detail::draw_stats_members.size())),
        draws_per_block(
            static_cast<int>(std::min<std::int64_t>(writer.draws_per_block(), plan.kept_draws))),
        buffers(plan.chains),
        records(plan.chains) {}

  void flush(int chain) {
    auto& [store, used, written] = buffers.at(chain);
    if (used == 0) return;
    std::vector<Array> draws = std::move(*store).release();
    store.reset();
    for (Array& array : draws) array = slice(array, {.stop = used, .axis = 1});
    writer.add(one_chain(variables, std::move(draws)), chain, written);
    written += std::exchange(used, 0);
  }

  std::vector<Variable> variables;
  Writer writer;
  NetcdfResult outlook;
  int draws_per_block;
  std::vector<Buffer> buffers;
  std::vector<ChainRecord> records;
  detail::RunNotes notes;
};

NetcdfSink::NetcdfSink(std::string path, NetcdfOptions options)
    : path_(std::move(path)), options_(std::move(options)) {}

NetcdfSink::~NetcdfSink() = default;

NetcdfSink::Run& NetcdfSink::run() {
  if (!run_) throw Error("netCDF: no run has begun");
  return *run_;
}

void NetcdfSink::begin_run(const std::vector<Variable>& variables, const NutsOptions& options) {
  run_.reset();
  result_ = {};
  // A trial, so that a missing library or a file system that it cannot use shows before the run.
  detail::netcdf::encode({}, detail::PendingFile(path_).open(), path_);
  run_ = std::make_unique<Run>(path_, variables, options_, mcmc::plan_of(options));
  result_ = run_->outlook;
}

void NetcdfSink::draw(int chain, const DrawStats& /*stats*/, std::span<const double> values) {
  Buffer& buffer = run().buffers.at(chain);
  if (!buffer.store) buffer.store.emplace(run_->variables, 1, run_->draws_per_block);
  buffer.store->put(0, buffer.used, values);
  if (++buffer.used == run_->draws_per_block) run_->flush(chain);
}

void NetcdfSink::end_chain(int chain, const ChainRecord& record) {
  run().flush(chain);
  run_->records[chain] = record;
}

void NetcdfSink::note_fit(const Fit& fit) { run().notes = notes_of(fit, options_); }

void NetcdfSink::end_run() {
  const Fit records({}, {}, run().records);
  const std::unique_ptr<Run> ended = std::move(run_);
  result_ = {};
  result_ = ended->writer.finish(
      {records, first_numbers(records.chains().size()), ended->buffers[0].written, ended->notes});
}

void NetcdfSink::end_run_early(const Fit& fit) {
  Writer& writer = run().writer;
  const std::unique_ptr<Run> ended = std::move(run_);
  result_ = {};
  if (fit.draws_per_chain() == 0) return;
  std::vector<int> ids;
  ids.reserve(fit.chains().size());
  for (const ChainRecord& chain : fit.chains()) ids.push_back(chain.id);
  result_ = writer.finish({fit, ids, fit.draws_per_chain(), notes_of(fit, options_)});
}

NetcdfResult write_netcdf(const std::string& path, const Fit& fit, const NetcdfOptions& options) {
  Writer writer(path, fit, options, options.sites);
  std::vector<Array> all;
  all.reserve(fit.variables().size());
  for (const Variable& variable : fit.variables()) all.push_back(fit[variable.name]);
  const std::vector<int> chains = first_numbers(fit.chains().size());
  const std::int64_t draws = fit.draws_per_chain();
  writer.settle_size(std::ssize(chains) * draws, fit.statistics().size());
  const std::int64_t step = writer.draws_per_block();
  for (const int chain : chains) {
    for (std::int64_t first = 0; first < draws; first += step) {
      std::vector<Array> block = all;
      for (Array& array : block) {
        array = slice(array.slice(chain, chain + 1),
                      {.start = first, .stop = std::min(first + step, draws), .axis = 1});
      }
      writer.add(one_chain(fit.variables(), std::move(block)), chain, first);
    }
  }
  return writer.finish({fit, chains, draws, notes_of(fit, options)});
}

}  // namespace tracery
