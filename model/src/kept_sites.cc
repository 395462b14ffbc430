#include "model/sites.h"

#include <tracery/handlers/seed.h>
#include <tracery/handlers/trace.h>

#include <algorithm>
#include <set>

#include "core/staging.h"
#include "fit/draws.h"
#include "handlers/handling.h"
#include "handlers/hints.h"

namespace tracery::detail::inline model {
namespace {

// Spares each latent a draw, which an improper prior could not make.
class SymbolicLatents final : public Handler {
 public:
  void process(Site& site) override {
    if (site.kind != SiteKind::sample || site.value.has_value()) return;
    const DType dtype = site.distribution.support().is_discrete() ? DType::i64 : DType::f64;
    site.value = stage_.add_input({dtype, site.distribution.shape()});
  }

 private:
  Stage& stage_ = *Stage::innermost();
};

std::set<std::string> observed_names(const std::function<void()>& model) {
  const StageScope stage;
  const Barrier barrier;
  const Seed seed(0);
  const SymbolicLatents latents;
  std::set<std::string> names;
  for (const Site& site : trace(model)) {
    if (site.observed) names.insert(site.name);
  }
  return names;
}

}  // namespace

std::vector<std::string> kept_variables(const std::vector<std::string>& sites,
                                        const std::vector<Variable>& variables,
                                        const std::function<void()>& model) {
  const auto is_other = [&](const std::string& name) {
    return std::ranges::count(variables, name, &Variable::name) == 0;
  };
  std::vector<std::string> kept = sites;
  if (model && std::ranges::any_of(sites, is_other)) {
    const std::set<std::string> observed = observed_names(model);
    std::erase_if(kept, [&](const std::string& name) {
      return is_other(name) &&
             (observed.contains(name) || observed.contains(name + std::string(observed_suffix)));
    });
    if (kept.empty()) {
      throw Error("cannot keep only observed sites, such as '" + sites[0] +
                  "': name a latent or deterministic site too");
    }
  }
  const Selection known(variables, kept);  // or throws
  return kept;
}

std::vector<std::string> names_of(const std::vector<Variable>& variables) {
  std::vector<std::string> names(variables.size());
  std::ranges::transform(variables, names.begin(), &Variable::name);
  return names;
}

bool is_kept(const std::string& site, const std::vector<std::string>& sites) {
  return sites.empty() || std::ranges::count(sites, site) > 0;
}

}  // namespace tracery::detail::inline model
