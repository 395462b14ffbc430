// One file in the making. It takes blocks of draws, predicts from them, and spools all that.
#pragma once

#include <tracery/io/netcdf.h>

#include <atomic>
#include <mutex>
#include <optional>

#include "model/predictions.h"
#include "netcdf/root.h"
#include "netcdf/track.h"

namespace tracery::detail::inline io::netcdf {

class Writer {
 public:
  // Checks the path and compiles the model. `fit` gives the variables, and need have no draws.
  // `shown` has the sites whose observations and predictions it holds, or none for all.
  Writer(const std::string& path, const Fit& fit, NetcdfOptions options,
         std::vector<std::string> shown);

  // For so many draws in all, with so many statistics each. Leaves out the groups that
  // would be too large, and throws if not even the posterior has room. Says what it left out.
  NetcdfResult settle_size(std::int64_t draws, std::size_t statistics);

  // As many as take a few megabytes, with their predictions.
  std::int64_t draws_per_block() const;
  // `block` has one chain. May run on several threads at once. A failure must not end the run, so
  // `finish` throws it.
  void add(const Fit& block, std::int64_t chain, std::int64_t first_draw);

  struct Ending {
    const Fit& run;           // for its records, statistics, surplus and reason to stop
    std::vector<int> chains;  // for each record, the chain that `add` knew it as
    std::int64_t draws = 0;   // of each; later ones are dropped
    RunNotes notes{};
  };
  NetcdfResult finish(const Ending& ending);

 private:
  // A group that the model computes from each draw.
  struct Computed : Track {
    using Track::Track;
    std::optional<Predictor> predictor{};
    std::vector<std::size_t> outputs{};  // of the predictor, for each variable
  };

  void compile(const Fit& fit);
  void start(Computed& track, const std::vector<std::string>& shown);
  void store_posterior(const Fit& block, const Slab& slab);
  void compute(Computed& track, const Fit& block, const Slab& slab);
  void note_counted(const Leaves& log_likelihoods);
  void drop_for_room(Track& track, const std::string& reason);
  std::string over_the_limit() const;
  void collect_observations();
  Groups groups_of(const Ending& ending) const;
  NetcdfResult result_for(const std::string& path) const;

  std::string path_;
  NetcdfOptions options_;
  std::vector<std::string> shown_;
  std::optional<ScoredModel> scored_;
  Track posterior_;
  Track observed_;  // for its variables and its reason alone
  Leaves observations_;
  Computed likelihood_;
  Computed predictive_;
  std::atomic<bool> lacked_room_ = false;

  std::mutex mutex_;                // for the rest
  std::optional<Fit> first_block_;  // of the first chain, for the observed data
  std::int64_t first_chain_ = 0;
  std::vector<std::vector<bool>> counted_;  // by site and entry: not 0 in some draw
};

}  // namespace tracery::detail::inline io::netcdf
