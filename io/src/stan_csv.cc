// Buffers each chain's rows on their way to its file.
#include <tracery/io/stan_csv.h>

#include <algorithm>
#include <functional>
#include <optional>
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

// One of all the fit's draws, counting through the chains, as a sink receives it.
void read_draw(const std::vector<Array>& draws, std::int64_t row, std::vector<double>& values) {
  values.clear();
  for (const Array& array : draws) {
    const std::int64_t width = array.shape().drop_first(2).elements();
    const auto append = [&](auto all) {
      values.insert(values.end(), all.begin() + row * width, all.begin() + (row + 1) * width);
    };
    array.dtype() == DType::f64 ? append(array.reals()) : append(array.integers());
  }
}

}  // namespace

struct StanCsvSink::Run {
  Run(const std::string& folder, const std::vector<Variable>& variables, const NutsOptions& options)
      : settings(options),
        columns(variables),
        files(folder, options.chains),
        buffers(options.chains),
        rows_per_chain(options.kept_draws()) {}

  void flush(int chain) {
    RowBuffer& buffer = buffers.at(chain);
    files.append(chain, {buffer.bytes.data(), std::exchange(buffer.used, 0)});
  }

  // Stan's readers compare the number of rows with the settings, which came first. So the files of
  // a stopped run are written anew.
  void write(const Fit& fit, const std::string& model_name,
             const std::function<void(int chain, std::string_view bytes)>& append) const {
    NutsOptions made = settings;
    made.draws -= (rows_per_chain - static_cast<int>(fit.draws_per_chain())) * settings.thin;
    made.chains = static_cast<int>(fit.chains().size());
    std::vector<Array> draws;
    draws.reserve(fit.variables().size());
    for (const Variable& variable : fit.variables()) draws.push_back(fit[variable.name]);

    std::vector<char> bytes(bytes_per_write + columns.room_for_row());
    std::vector<double> values;
    std::int64_t row = 0;
    for (const ChainRecord& chain : fit.chains()) {
      append(chain.id, detail::settings_comment(model_name, made, chain.id) +
                           detail::stop_comment(fit.stop_reason()) + columns.header() +
                           detail::adaptation_comment(chain.adaptation));
      std::size_t used = 0;
      for (const DrawStats& stats : chain.stats) {
        read_draw(draws, row++, values);
        used = columns.write_row(&bytes[used], stats, values) - bytes.data();
        if (used >= bytes_per_write) append(chain.id, {bytes.data(), std::exchange(used, 0)});
      }
      append(chain.id, std::string(bytes.data(), used) + detail::timing_comment(chain));
    }
  }

  NutsOptions settings;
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
  written_to_ = folder_;
  run_.reset();
}

void StanCsvSink::end_run_early(const Fit& fit) {
  Run& stopped = run();
  if (fit.draws_per_chain() > 0) {
    const bool is_as_asked = fit.stop_reason() == StopReason::target_ess;
    const std::string folder = is_as_asked ? folder_ : stopped.files.folder_without_result();
    std::optional<detail::ChainFiles> apart;
    detail::ChainFiles& files = folder == folder_ ? stopped.files : apart.emplace(folder, 0);

    std::vector<int> chains(fit.chains().size());
    std::ranges::transform(fit.chains(), chains.begin(), &ChainRecord::id);
    stopped.files.restart({});  // frees the disk that the new files need
    files.restart(std::move(chains));
    stopped.write(fit, options_.model_name, std::bind_front(&detail::ChainFiles::append, &files));
    files.commit(detail::stan_csv_signature);
    written_to_ = folder;
    for (const Fit& surplus : fit.surplus()) {
      stopped.write(surplus, options_.model_name,
                    std::bind_front(&detail::ChainFiles::append_surplus, &files));
    }
  }
  run_.reset();
}

}  // namespace tracery
