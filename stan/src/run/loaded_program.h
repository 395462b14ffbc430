// A checked program, and its blocks as the sites of a model.
#pragma once

#include <mutex>

#include "run/interpreter.h"

namespace tracery::detail::inline stan {

class LoadedProgram {
 public:
  void run(const Data& data) const;

  Tree tree;
  std::string name;
  StanOptions options;
  std::vector<std::string> included_files;

 private:
  Bindings with_transformed_data(const Data& data) const;

  // A method runs its model several times, but transformed data should run, and print, once.
  mutable std::mutex mutex_;
  mutable Leaves last_data_;
  mutable Bindings last_globals_;
};

// A data variable as it is declared, and as the data have it before any conversion.
std::pair<Array, Array> read_variable(const Data& data, const Domain& domain);

}  // namespace tracery::detail::inline stan
