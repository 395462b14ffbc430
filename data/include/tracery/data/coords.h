// The labels of groups, as data give them and results carry them.
#pragma once

#include <map>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

// Labels for the positions of plates, by the plate's name.
using Coords = std::map<std::string, std::vector<std::string>>;

}  // namespace tracery
#pragma GCC visibility pop
