#include "mcmc/run/divergence_notes.h"

#include <tracery/fit/diagnostics.h>

#include <algorithm>

#include "model/sites.h"
#include "support/text.h"

namespace tracery::mcmc {
namespace {

// Nothing unless the chains show the signs of a funnel, and the model has a latent that may make
// one.
std::optional<std::string> centring_note(const Target& target, const Fit& fit) {
  const auto* model = dynamic_cast<const detail::HasHierarchy*>(&target);
  const auto is_low = [](double figure) { return figure < detail::least_good_bfmi; };
  if (model == nullptr || (std::ranges::none_of(fit.chains(), &ChainRecord::divergences) &&
                           std::ranges::none_of(bfmi(fit).to_vector(), is_low)))
    return std::nullopt;
  const std::vector<std::string> names = model->centred_latents();
  if (names.empty()) return std::nullopt;
  return detail::text("Note: the scale of ", names[0],
                      names.size() > 1 ? detail::text(" and ", names.size() - 1, " more") : "",
                      " depends on a latent, which can make a funnel.\n  Try the non-centred form: "
                      "Reparam noncentred({{\"",
                      names[0], "\", LocScaleReparam{}}}).");
}

}  // namespace

std::vector<std::string> divergence_notes(const Target& target, const Fit& fit, const Gaps& gaps) {
  std::vector<std::string> notes;
  if (gaps.count > 0) {
    notes.push_back(detail::text(
        "Note: at least ", detail::counted(gaps.count, "transition"),
        " met a point where the model has no density, and rejected it.",
        gaps.first.empty() ? "" : "\n  At one of them, " + target.explain(gaps.first)));
  }
  if (const auto note = centring_note(target, fit)) notes.push_back(*note);
  return notes;
}

}  // namespace tracery::mcmc
