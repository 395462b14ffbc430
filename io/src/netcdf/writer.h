// One file in the making. It takes blocks of draws, predicts from them, and spools all that.
#pragma once

#include <tracery/io/netcdf.h>

#include <mutex>
#include <optional>

#include "infer/src/model/predictions.h"
#include "io/src/netcdf/contents.h"
#include "io/src/netcdf/spool.h"

namespace tracery::detail::netcdf {

class GroupMaker;

class Writer {
 public:
  // Checks the path and compiles the model. `fit` gives the variables, and need have no draws.
  Writer(const std::string& path, const Fit& fit, NetcdfOptions options);

  // As many as take a few megabytes, with their predictions.
  std::int64_t draws_per_block() const;
  // `block` has one chain. May run on several threads at once.
  void add(const Fit& block, std::int64_t chain, std::int64_t first_draw);

  struct Ending {
    const std::vector<ChainRecord>& records;
    std::vector<int> chains;  // for each record, the chain that `add` knew it as
    std::int64_t draws = 0;   // of each; later ones are dropped
    StopReason reason = StopReason::completed;
    std::span<const Fit> surplus{};
  };
  NetcdfResult finish(const Ending& ending);

 private:
  // A group that has draws.
  struct Track {
    const char* name;
    std::vector<Variable> variables{};
    std::vector<std::vector<Slab>> slabs{};  // for each variable
    std::optional<Predictor> predictor{};
    std::string why_absent{};
  };

  void compile(const Fit& fit);
  void start(Track& track, std::vector<Variable> variables) const;
  void predict(Track& track, const DrawBlock& block);
  void store(Track& track, const Leaves& arrays, const DrawBlock& block);
  Group group_of(const Track& track, const Ending& ending, GroupMaker& maker) const;

  std::string path_;
  NetcdfOptions options_;
  Spool spool_;
  std::optional<ScoredModel> scored_;
  Track posterior_;
  Track likelihood_{"log_likelihood"};
  Track predictive_{"posterior_predictive"};
  std::optional<Fit> first_block_;  // of the first chain, for the observed data
  std::int64_t first_chain_ = 0;
  std::mutex mutex_;  // for the first block, and the tracks' slabs and reasons
};

}  // namespace tracery::detail::netcdf
