#include <tracery/handlers/scope.h>

namespace tracery {

void Scope::process(Site& site) {
  if (!site.name.empty()) site.name.insert(0, prefix_);
  for (PlateFrame& plate : site.plates) plate.name.insert(0, prefix_);
}

}  // namespace tracery
