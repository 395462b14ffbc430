// The examples' own models, with simulated data of the sizes at which samplers are compared.
#pragma once

#include <tracery/data/data.h>

#include <string>
#include <vector>

namespace tracery::bench {

struct Example {
  void (*model)(const Data&);
  Data data;
};

// Those of the examples, and radon_shuffled, whose rows are not sorted by county.
std::vector<std::string> example_names();
Example example(const std::string& name);

}  // namespace tracery::bench
