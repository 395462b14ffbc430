// A guide that is written as a model. Its draws take the place of the model's latents.
#include <tracery/core/ops.h>

#include <algorithm>

#include "core/program.h"
#include "handlers/handling.h"
#include "svi/divergences.h"
#include "svi/guides.h"

namespace tracery::detail::inline infer {
namespace {

bool is_latent(const Site& site) { return site.kind == SiteKind::sample && !site.observed; }

// Each site draws with a key of its own, which shows what depends on it.
Trace trace_guide(const std::function<void()>& guide, SviInputs& inputs) {
  const Barrier barrier;
  std::int64_t requests = 0;
  const OnProcess supplied([&](Site& site) {
    inputs.supply(site);
    const bool wants_key = site.kind == SiteKind::prng_key;
    if ((!wants_key && site.kind != SiteKind::sample) || site.value.has_value()) return;
    if (!wants_key && site.distribution.support().is_discrete()) {
      fail(
          "a guide cannot draw a discrete latent, which has no gradient. Leave it out, and mark "
          "it ",
          "{.enumerate = true} in the model");
    }
    Array key = inputs.key(wants_key ? text("request ", requests++) : "site " + site.name);
    for (const Array& position : site.positions()) key = rng::fold_in(key, position);
    (wants_key ? site.value : site.key) = key;
  });
  return trace(guide);
}

void check_sites(const Trace& guide, const StagedModel& staged) {
  if (!staged.latents().empty()) {
    throw Error("svi: the guide has no site for the latent '" + staged.latents()[0].name + "'");
  }
  const Trace model = staged.trace_at({});
  for (const Site& site : guide) {
    const Site* twin = model.find(site.name);
    if (!is_latent(site) || (twin != nullptr && is_latent(*twin))) continue;
    const OriginScope origin(site.location, &site.name);
    fail("the guide draws it, but it is no latent of the model");
  }
}

bool counts_alike(const Site& a, const Site& b) {
  return std::ranges::all_of(std::array{&Site::scale, &Site::mask, &Site::active}, [&](auto field) {
    const Array& x = a.*field;
    const Array& y = b.*field;
    return identical(x, y) || (x.is_concrete() && y.is_concrete() && all(x == y).item<bool>());
  });
}

// Averaging over a site's own draw is right only if its prior does not depend on that draw, as it
// does along a scan, or where the guide has another order than the model.
bool prior_needs_draw(const Site& site, SviInputs& inputs) {
  const Array key = inputs.key("site " + site.name);
  const Leaves all = inputs.all();
  const auto program = Stage::innermost()->program(all, site.distribution.parameters()).program;
  const auto own =
      std::ranges::find_if(all, [&](const Array& input) { return identical(input, key); });
  return needed_inputs(*program, Flags(program->outputs.size(), true))[own - all.begin()];
}

// By site, the sums that are known in closed form.
Values known_divergences(const Trace& guide, const StagedModel& staged, SviInputs& inputs) {
  const Trace model = staged.trace_at({});
  Values known;
  for (const Site& site : guide) {
    if (!is_latent(site)) continue;
    const Site& prior = model[site.name];
    if (staged.term_needs_states(prior) || !counts_alike(site, prior)) continue;
    const OriginScope origin(prior.location, &prior.name);
    const Array divergence = kl_divergence(site.distribution, prior.distribution);
    if (!divergence.has_value() || prior_needs_draw(prior, inputs)) continue;
    known.set(site.name, sum(where(site.mask && site.active, divergence * site.scale, 0.0)));
  }
  return known;
}

}  // namespace

GuideDraw draw_from_guide(const std::function<void()>& model, const std::function<void()>& guide,
                          bool analytic_kl, SviInputs& inputs) {
  const Trace drawn = trace_guide(guide, inputs);
  const auto replayed = [&] {
    const OnProcess from_guide([&](Site& site) {
      const Site* twin = drawn.find(site.name);
      if (twin != nullptr && is_latent(*twin) && is_latent(site)) site.supply(twin->value);
    });
    model();
  };
  const StagedModel staged = stage_for_svi(replayed, inputs, true);
  check_sites(drawn, staged);

  const Values known = analytic_kl ? known_divergences(drawn, staged, inputs) : Values();
  Array elbo = staged.log_density_at({}, [&](const Site& site, const Array& term) {
    return known.contains(site.name) ? Array(0.0) : term;
  });
  for (const Site& site : drawn) {
    const OriginScope origin(site.location, &site.name);
    elbo -= known.contains(site.name) ? known[site.name] : sum(site.log_prob());
  }
  return {staged, {}, elbo};
}

}  // namespace tracery::detail::inline infer
