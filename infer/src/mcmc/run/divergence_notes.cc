#include "mcmc/run/divergence_notes.h"

#include "support/text.h"

namespace tracery::mcmc {
std::vector<std::string> divergence_notes(const Target& target, const Gaps& gaps) {
  std::vector<std::string> notes;
  if (gaps.count > 0) {
    notes.push_back(detail::text(
        "Note: at least ", detail::counted(gaps.count, "transition"),
        " met a point where the model has no density, and rejected it.",
        gaps.first.empty() ? "" : "\n  At one of them, " + target.explain(gaps.first)));
  }
  return notes;
}

}  // namespace tracery::mcmc
