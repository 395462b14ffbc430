// Buffers each chain's rows on their way to its file.
#include <tracery/io/stan_csv.h>

#include <utility>

#include "io/src/chain_files.h"
#include "io/src/stan_csv_format.h"

namespace tracery {
namespace {

constexpr std::size_t bytes_per_write = std::size_t{1} << 18;

// Aligned so that chains on different threads share no cache line.
struct alignas(64) RowBuffer {
  std::vector<char> bytes;  // empty unless the chain is sampling
  std::size_t used = 0;
  int rows = 0;  // since the chain began
};

}  // namespace

struct StanCsvSink::Run {
  Run(const std::string& folder, const std::vector<Variable>& variables, const NutsOptions& options)
      : columns(variables),
        files(folder, options.chains),
        buffers(options.chains),
        rows_per_chain(options.kept_draws()) {}

  void flush(int chain) {
    RowBuffer& buffer = buffers.at(chain);
    files.append(chain, {buffer.bytes.data(), std::exchange(buffer.used, 0)});
  }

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
  run_ = std::make_unique<Run>(folder_, variables, options);
  for (int chain = 0; chain < options.chains; ++chain) {
    run_->files.append(chain, detail::settings_comment(options_.model_name, options, chain) +
                                  run_->columns.header());
  }
}

void StanCsvSink::end_warmup(int chain, const Adaptation& adaptation) {
  run().files.append(chain, detail::adaptation_comment(adaptation));
}

void StanCsvSink::draw(int chain, const DrawStats& stats, std::span<const double> values) {
  const detail::StanCsvColumns& columns = run().columns;
  auto& [bytes, used, rows] = run().buffers.at(chain);
  bytes.resize(bytes_per_write + columns.room_for_row());
  used = columns.write_row(&bytes[used], stats, values) - bytes.data();
  // The last rows are written here, so that the chain's sampling time includes all of its output.
  if (++rows == run().rows_per_chain || used >= bytes_per_write) run().flush(chain);
}

void StanCsvSink::end_chain(int chain, const ChainRecord& record) {
  if (run().buffers.at(chain).used > 0) run().flush(chain);
  run().buffers[chain] = {};
  run().files.append(chain, detail::timing_comment(record));
}

void StanCsvSink::end_run() {
  run().files.commit(detail::stan_csv_signature);
  run_.reset();
}

}  // namespace tracery
