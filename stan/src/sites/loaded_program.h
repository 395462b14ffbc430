// A checked program, which makes the sites of a model from its data.
#pragma once

#include <mutex>

#include "sites/site_plan.h"

namespace tracery::detail::inline stan {

class LoadedProgram {
 public:
  std::shared_ptr<const SitePlan> plan_for(const Data& data) const;

  Tree tree;
  std::string name;
  StanOptions options;
  std::vector<std::string> included_files;

 private:
  // A method runs its model several times, but the program should run, and print, once.
  mutable std::mutex mutex_;
  mutable Leaves last_data_;
  mutable std::shared_ptr<const SitePlan> last_plan_;
};

}  // namespace tracery::detail::inline stan
