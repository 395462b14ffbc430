// A checkpoint, and the run that resumes from it. A wrong length or checksum is mended.
#include <zlib.h>

#include <boost/endian/conversion.hpp>

#include "checkpoint/format.h"
#include "checkpoint/record_file.h"
#include "fuzz/fuzz.h"
#include "infer/mcmc/targets.h"
#include "infer/run.h"

namespace tracery::fuzz {
namespace {

// checkpoint.proto gives the layout.
std::string sealed(std::string_view original) {
  constexpr std::size_t length_at = 23, checksum_at = 31, body_at = 35;
  std::string bytes(original);
  if (bytes.size() < body_at) return bytes;
  auto* const head = reinterpret_cast<unsigned char*>(bytes.data());
  const std::size_t length = bytes.size() - body_at;
  boost::endian::store_little_u64(head + length_at, length);
  boost::endian::store_little_u32(head + checksum_at, crc32_z(0, head + body_at, length));
  return bytes;
}

struct SavedJournal : mcmc::Journal {
  std::vector<mcmc::ChainLog> open(std::span<const double> /*start*/,
                                   double /*log_density*/) override {
    return logs;
  }
  void save(int chain, const mcmc::ChainLog& news) override { detail::save_record(chain, news); }
  double interval_seconds() const override { return 60; }
  std::vector<mcmc::ChainLog> logs;
};

void resume(std::span<const std::string_view> records, NutsOptions options) {
  constexpr int enough_gradients = 250;
  std::stop_source stop;
  options.stop_token = stop.get_token();
  options.threads = 1;
  int gradients = 0;
  const testing::Density density = testing::spiked_normal(100);
  const testing::AnalyticTarget target(5, [&](std::span<const double> x, std::span<double> slopes) {
    if (++gradients == enough_gradients) stop.request_stop();
    return density(x, slopes);
  });
  SavedJournal journal;
  journal.logs = detail::read_records(records, target, options);
  const Fit fit = mcmc::run_nuts(target, options, {}, &journal);
  expect(fit.draws_per_chain() <= options.kept_draws(), "there are too many draws");
}

}  // namespace

void read(std::string_view bytes) {
  const std::string mended = sealed(bytes);
  detail::Records records;
  if (!succeeds([&] { records = detail::split_records(bytes); })) {
    records = detail::split_records(mended);
  }
  // The runs that the seeds come from. The last is the golden file's.
  for (const Adapt adapt : {Adapt::automatic, Adapt::stan}) {
    const NutsOptions options{
        .chains = 2, .warmup = 30, .draws = 4, .max_tree_depth = 4, .adapt = adapt};
    if (succeeds([&] { resume(records.items, options); })) return;
  }
  resume(records.items,
         {.chains = 1, .warmup = 200, .draws = 20, .thin = 2, .seed = 7, .adapt = Adapt::low_rank});
}

}  // namespace tracery::fuzz
