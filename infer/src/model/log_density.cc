#include <tracery/handlers/supply.h>
#include <tracery/handlers/trace.h>
#include <tracery/infer/log_density.h>

#include "handlers/src/stack.h"

namespace tracery {
namespace {

// A density must not depend on a draw, even if the model has a Seed of its own.
class RequireValues final : public Handler {
  void process(Site& site) override {
    if (site.kind != SiteKind::sample) return;
    if (site.transit.covers.has_value()) {
      detail::fail("log_density: its values end before the scan does");
    }
    const bool exists = !site.active.is_concrete() || site.active.item<bool>();
    if (!site.value.has_value() && exists) detail::fail("log_density: no value is given for it");
  }
};

}  // namespace

Array log_density(const std::function<void()>& model, const Values& values, Location where) {
  const detail::Barrier barrier;
  const RequireValues required;
  return trace([&] {
           const Substitute given(values, {}, where);
           model();
         })
      .log_prob();
}

}  // namespace tracery
