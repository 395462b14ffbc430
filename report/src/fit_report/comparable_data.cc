#include "fit_report/comparable_data.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/internal_ops.h"
#include "core/interpreter.h"
#include "core/program.h"
#include "distributions/structure.h"
#include "handlers/hints.h"

namespace tracery::detail::inline report {
namespace {

// Each value lies in (low, high], or is exact where the two are equal.
struct Ranges {
  Distribution base;
  Array low;
  Array high;
};

// Nothing for a site that is not censored.
std::optional<Ranges> ranges_of(const Site& site) {
  Ranges found{without_event_axes(site.distribution), as_real(site.value), as_real(site.value)};
  bool is_censored = false;
  while (const std::optional<Distribution> base = wrapped_base(found.base)) {
    const std::string& name = found.base.name();
    const std::vector<Array>& parameters = found.base.parameters();
    if (name.starts_with("RightCensored")) {
      found.high = where(parameters.back(), INFINITY, found.high);
    } else if (name.starts_with("LeftCensored")) {
      found.low = where(parameters.back(), -INFINITY, found.low);
    } else if (name.starts_with("IntervalCensored")) {
      found.low = moveaxis(found.low, -1, 0)[0];
      found.high = moveaxis(found.high, -1, 0)[1];
    } else if (!name.starts_with("Masked")) {
      break;
    }
    is_censored = is_censored || !name.starts_with("Masked");
    found.base = without_event_axes(*base);
  }
  return is_censored ? std::optional(found) : std::nullopt;
}

// The quantiles are spread evenly, by the golden ratio, so that luck adds little to the data.
Array completed(const Ranges& ranges) {
  const auto& [base, low, high] = ranges;
  const Array is_range = low < high;
  const Array turns = cumsum(reshape(is_range, {is_range.size()})) * std::numbers::phi;
  const Array share = reshape(turns - floor(turns), is_range.shape());
  const Array inner = where(isfinite(low), low, high);
  const Array below = where(isfinite(low), base.cdf(inner), 0.0);
  const Array above = where(isfinite(high), base.cdf(where(isfinite(high), high, inner)), 1.0);
  const Array drawn = as_real(base.icdf(where(is_range, below + share * (above - below), 0.5)));
  // Far in a tail the probabilities round to 0 or 1.
  return where(is_range && isfinite(drawn), minimum(maximum(drawn, low), high), inner);
}

void complete(CheckPlan& plan, const ScoredModel& model, const Fit& fit, const std::string& name) {
  const auto report = [&](const Trace& sites) {
    Predictor::Results results;
    for (const auto& [own, site] : observations_in(sites)) {
      if (own != name) continue;
      const Ranges ranges = ranges_of(*site).value();
      const Array values = completed(ranges);
      results.set("values", {{.shape = values.shape()}, values});
      results.set("count", {{}, as_real(sum(ranges.low < ranges.high))});
    }
    return results;
  };
  try {
    const Leaves found = model.compile(report)(fit);
    // Each value takes its parameters from another draw.
    const Shape shape = found[0].shape().drop_first(2);
    const Array places = arange(shape.elements());
    const Array draws = places % fit.draws_per_chain();
    plan.completed =
        reshape(reshape(found[0], {found[0].size()})[draws * places.size() + places], shape);
    plan.censored = found[1][0][0].item<std::int64_t>();
  } catch (const Error& error) {
    plan.why_not = text("its censored values cannot be drawn: ", error.what());
  }
}

}  // namespace

std::map<std::string, CheckPlan> plan_checks(const ScoredModel& model, const Fit& fit,
                                             const std::vector<std::string>& sites) {
  std::map<std::string, CheckPlan> plans;
  std::vector<std::string> censored;
  std::vector<std::string> factors;
  std::vector<std::string> owners;  // of each parameter
  const Closure parameters = model.stage([&](const Trace& trace) {
    Leaves all;
    for (const auto& [name, site] : observations_in(trace)) {
      if (is_factor(*site)) {
        factors.push_back(name);
      } else if (std::ranges::count(sites, name) == 0) {
        continue;
      } else if (site->infer.contains(recorded_hint)) {
        plans[name].why_not = site->infer.at(recorded_hint);
      } else if (has_unequal_weights(*site)) {
        plans[name].why_not = "its values have unequal weights, which its draws would lack";
      } else if (ranges_of(*site)) {
        censored.push_back(name);
      }
      all = joined(all, site->distribution.parameters());
      owners.resize(all.size(), name);
    }
    return all;
  });
  for (const std::string& name : censored) complete(plans[name], model, fit, name);

  const auto latents_of = [&](const std::string& name) {
    Flags wanted;
    for (const std::string& owner : owners) wanted.push_back(owner == name);
    Flags needed = needed_inputs(*parameters.program, wanted);
    needed.resize(argument_types(parameters).size());
    return needed;
  };
  // A factor that is a prior concerns some latents. One that censors or truncates needs them all.
  for (const std::string& name : sites) {
    CheckPlan& plan = plans[name];
    const Flags own = factors.empty() ? Flags() : latents_of(name);
    for (const std::string& factor : factors) {
      const auto implies = [](bool of_site, bool of_factor) { return !of_site || of_factor; };
      if (!any_of(own) || !std::ranges::equal(own, latents_of(factor), implies)) continue;
      plan.why_not = text("the factor '", factor, "' may be part of its likelihood, and draws ",
                          "take no account of a factor");
    }
  }
  return plans;
}

}  // namespace tracery::detail::inline report
