// Cuts a run's or a fit's draws into blocks for the writer.
#include <tracery/core/ops.h>
#include <tracery/infer/nuts.h>
#include <tracery/io/netcdf.h>

#include <numeric>

#include "infer/src/mcmc/run/draw_store.h"
#include "infer/src/variables.h"
#include "io/src/netcdf/writer.h"

namespace tracery {
namespace {

using detail::netcdf::Writer;

// Aligned so that chains on different threads share no cache line.
struct alignas(64) Buffer {
  std::optional<mcmc::DrawStore> store;  // none between blocks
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

}  // namespace

struct NetcdfSink::Run {
  Run(const std::string& path, const std::vector<Variable>& variables, NetcdfOptions options,
      const NutsOptions& settings)
      : variables(variables),
        writer(path, one_chain(variables, mcmc::DrawStore(variables, 1, 0).release()),
               std::move(options)),
        draws_per_block(static_cast<int>(
            std::min<std::int64_t>(writer.draws_per_block(), settings.kept_draws()))),
        buffers(settings.chains),
        records(settings.chains) {}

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
  int draws_per_block;
  std::vector<Buffer> buffers;
  std::vector<ChainRecord> records;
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
  NetcdfOptions merged = options_;
  merged.coords.insert(options.coords.begin(), options.coords.end());
  run_ = std::make_unique<Run>(path_, variables, std::move(merged), options);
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

void NetcdfSink::end_run() {
  const std::vector<ChainRecord>& records = run().records;
  const std::unique_ptr<Run> ended = std::move(run_);
  result_ =
      ended->writer.finish({records, first_numbers(records.size()), ended->buffers[0].written});
}

void NetcdfSink::end_run_early(const Fit& fit) {
  Writer& writer = run().writer;
  const std::unique_ptr<Run> ended = std::move(run_);
  if (fit.draws_per_chain() == 0) return;
  std::vector<int> ids;
  ids.reserve(fit.chains().size());
  for (const ChainRecord& chain : fit.chains()) ids.push_back(chain.id);
  result_ =
      writer.finish({fit.chains(), ids, fit.draws_per_chain(), fit.stop_reason(), fit.surplus()});
}

NetcdfResult write_netcdf(const std::string& path, const Fit& fit, const NetcdfOptions& options) {
  Writer writer(path, fit, options);
  std::vector<Array> all;
  all.reserve(fit.variables().size());
  for (const Variable& variable : fit.variables()) all.push_back(fit[variable.name]);
  const std::vector<int> chains = first_numbers(fit.chains().size());
  const std::int64_t draws = fit.draws_per_chain();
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
  return writer.finish({fit.chains(), chains, draws, fit.stop_reason(), fit.surplus()});
}

}  // namespace tracery
