// Fits made of given draws, for whatever reads a fit.
#pragma once

#include <tracery/core/trees.h>
#include <tracery/fit/fit.h>

namespace tracery::testing {

// Each array has shape [chain, draw, ...]. With a `divergent_every`, the chains have statistics.
inline Fit fit_of(const Values& draws, int divergent_every = 0) {
  std::vector<Variable> variables;
  std::vector<Array> arrays;
  for (const auto& [name, values] : draws) {
    variables.push_back({name, values.shape().drop_first(2), values.dtype()});
    arrays.push_back(values);
  }
  std::vector<ChainRecord> chains(arrays[0].shape()[0]);
  int id = 0;
  for (ChainRecord& chain : chains) {
    chain.id = id++;
    for (int i = 1; divergent_every > 0 && i <= arrays[0].shape()[1]; ++i) {
      chain.stats.push_back({.divergent = i % divergent_every == 0, .energy = i * i % 17 * 1.0});
      chain.divergences += chain.stats.back().divergent;
      ++chain.transitions;
    }
  }
  return {variables, arrays, chains};
}

}  // namespace tracery::testing
