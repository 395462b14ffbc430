#include <tracery/core/ops.h>
#include <tracery/handlers/supply.h>
#include <tracery/handlers/trace.h>
#include <tracery/model/log_density.h>

#include "handlers/handling.h"
#include "handlers/hints.h"
#include "handlers/key_source.h"
#include "model/staged_model.h"

namespace tracery {
namespace {

// A density must not depend on a draw, even if the model has a Seed of its own.
class RequireValues final : public Handler {
 public:
  // Thrown at an enumerated site without a value, which staging sums out, and at a call of
  // prng_key(), of which staging shows that the density does not depend on it.
  struct NeedsStaging : std::exception {};

  explicit RequireValues(bool is_staged) : is_staged_(is_staged) {}

 private:
  void process(Site& site) override {
    if (!is_staged_ && detail::is_call_for_key(site)) throw NeedsStaging();
    if (site.kind != SiteKind::sample) return;
    if (!site.value.has_value() && site.infer.contains(detail::enumerate_hint)) {
      if (is_staged_) return;
      throw NeedsStaging();
    }
    if (site.transit.covers.has_value()) {
      detail::fail("log_density: its values end before the scan does");
    }
    const bool exists = !site.active.is_concrete() || site.active.item<bool>();
    if (!site.value.has_value() && exists) detail::fail("log_density: no value is given for it");
  }

  bool is_staged_;
};

}  // namespace

Array log_density(const std::function<void()>& model, const Values& values, Location where) {
  const auto run = [&](bool is_staged) {
    const RequireValues required(is_staged);
    const Substitute given(values, {}, where);
    model();
  };
  try {
    const detail::Barrier barrier;
    return trace([&] { run(false); }).log_prob();
  } catch (const RequireValues::NeedsStaging&) {
    const detail::StagedModel staged(
        [&] { run(true); },
        {.method = "log_density", .inside_stage = true, .params_may_stay = true});
    // What latents it has are of branches that are not taken.
    std::vector<Array> absent;
    for (const detail::Type& type : staged.coordinate_types()) absent.push_back(zeros(type.shape));
    return staged.log_density_at(absent, [](const Site& site, const Array& term) {
      const bool is_absent = site.active.is_concrete() && !any(site.active).item<bool>();
      return is_absent && !site.distribution.support().is_discrete() ? zeros_like(term) : term;
    });
  }
}

}  // namespace tracery
