// PSIS-LOO and WAIC: each estimates the elpd of one observation at a time.
#include "comparison/elpd.h"

#include <tracery/fit/comparison.h>
#include <tracery/fit/summary.h>

#include <algorithm>
#include <functional>
#include <iomanip>
#include <limits>
#include <memory>

#include "comparison/pareto_tail.h"
#include "diagnostics/chain_moments.h"
#include "diagnostics/element_draws.h"
#include "fit/elpd_totals.h"
#include "support/thread_pool.h"

namespace tracery {
namespace {

using detail::text;
using Draws = std::span<const double>;

// Vehtari, Gelman and Gabry (2017) found WAIC to fail above this variance of a log likelihood.
constexpr double highest_good_variance = 0.4;

struct Pointwise {
  double elpd = 0;
  double risk = -std::numeric_limits<double>::infinity();  // high where it cannot be trusted
};

struct Estimator {
  const char* name;
  std::int64_t least_draws;
  // Each thread takes a copy.
  std::function<Pointwise(Draws log_likelihood, double lppd)> of_observation;
  int threads = 0;
};

std::string element_name(const std::string& site, const Shape& shape, std::int64_t element) {
  return VariableSummary{.variable = {site, shape}}.element_name(element);
}

// [chain, draw], which all sites must share.
Shape common_layout(const Estimator& estimator, const Values& log_likelihood) {
  if (log_likelihood.empty()) throw Error(text(estimator.name, ": the log likelihood is empty"));
  const auto layout_of = [](const Array& x) { return x.shape().first(std::min(x.rank(), 2)); };
  const auto& [first_site, first] = *log_likelihood.begin();
  for (const auto& [site, draws] : log_likelihood) {
    if (layout_of(draws) == layout_of(first)) continue;
    throw Error(text(estimator.name, ": the sites must have the same chains and draws, but '",
                     first_site, "' has shape ", first.shape(), " and '", site, "' ",
                     draws.shape()));
  }
  return layout_of(first);
}

void require_finite(const Estimator& estimator, Draws draws, std::int64_t chain_length,
                    const std::function<std::string()>& name) {
  const auto bad = std::ranges::find_if_not(draws, [](double x) { return std::isfinite(x); });
  if (bad == draws.end()) return;
  const std::int64_t at = bad - draws.begin();
  throw Error(text(estimator.name, ": the log likelihood of ", name(), " is ", *bad, " in chain ",
                   at / chain_length, ", draw ", at % chain_length,
                   ". Check that these are the model and data that were fitted"));
}

// Fills in the pointwise elpd and the lppd, and returns the risk of each observation.
Values estimate(const Estimator& estimator, const Values& log_likelihood, Elpd& result) {
  constexpr std::int64_t elements_per_run = 64;
  const Shape layout = common_layout(estimator, log_likelihood);
  Values risks;
  for (const auto& entry : log_likelihood) {
    const std::string& site = entry.first;
    const detail::ElementDraws elements(text(estimator.name, ": site '", site, "'"), entry.second,
                                        estimator.least_draws);
    const std::int64_t count = elements.shape().elements();
    std::vector<double> elpd(count);
    std::vector<double> lppd(count);
    std::vector<double> risk(count, Pointwise().risk);
    detail::parallel_for(
        count, elements_per_run, estimator.threads, [&](std::int64_t begin, std::int64_t end) {
          const auto of_observation =
              estimator.of_observation;  // NOLINT(performance-unnecessary-copy-initialization)
          const std::vector<double> run = elements.run(begin, end);
          for (std::int64_t i = begin; i < end; ++i) {
            const Draws draws =
                Draws(run).subspan((i - begin) * layout.elements(), layout.elements());
            require_finite(estimator, draws, layout[1],
                           [&] { return element_name(site, elements.shape(), i); });
            if (std::ranges::all_of(draws, [](double x) { return x == 0; })) continue;
            lppd[i] = detail::log_sum_exp(draws) - std::log(draws.size());
            const Pointwise point = of_observation(draws, lppd[i]);
            elpd[i] = point.elpd;
            risk[i] = point.risk;
          }
        });
    result.lppd += sum(array(lppd)).item();
    result.elpd_i.set(site, Array(std::move(elpd), elements.shape()));
    risks.set(site, Array(std::move(risk), elements.shape()));
  }
  return risks;
}

// "2 of 30 observations (y[4], y[7])", the worst first, or nothing if there are none.
std::string observations_above(double limit, const Values& risks, std::int64_t observations) {
  constexpr std::size_t most_named = 3;
  std::vector<std::pair<double, std::string>> found;
  for (const auto& [site, values] : risks) {
    for (std::int64_t i = 0; i < values.size(); ++i) {
      const double risk = values.reals()[i];
      if (risk > limit) found.emplace_back(risk, element_name(site, values.shape(), i));
    }
  }
  if (found.empty()) return {};
  std::ranges::sort(found, std::greater());
  std::string names;
  for (std::size_t i = 0; i < std::min(found.size(), most_named); ++i) {
    names += (i > 0 ? ", " : "") + found[i].second;
  }
  return text(found.size(), " of ", observations, " observations (", names,
              found.size() > most_named ? ", ...)" : ")");
}

// The effective sample size of a likelihood over the number of its draws, or 1 if it has none.
class RelativeEfficiency {
 public:
  RelativeEfficiency(std::size_t chains, std::size_t length)
      : length_(length), half_(length / 2), halves_(2 * chains, half_) {}

  double operator()(Draws log_likelihood) {
    if (half_ < 2) return 1;
    const double largest = std::ranges::max(log_likelihood);
    series_.clear();
    for (std::size_t start = 0; start < log_likelihood.size(); start += length_) {
      const Draws chain = log_likelihood.subspan(start, length_);
      for (const Draws half : {chain.first(half_), chain.last(half_)}) {
        for (const double value : half) series_.push_back(std::exp(value - largest));
      }
    }
    halves_.load(series_);
    const double ess = halves_.ess();
    return std::isnan(ess) ? 1 : ess / series_.size();
  }

 private:
  std::size_t length_;
  std::size_t half_;
  detail::ChainMoments halves_;
  std::vector<double> series_;
};

Pointwise leave_out(Draws log_likelihood, double r_eff) {
  std::vector<double> terms(log_likelihood.size());
  std::ranges::transform(log_likelihood, terms.begin(), std::negate());
  const double k = detail::smooth_log_weights(terms, r_eff);
  std::ranges::transform(terms, log_likelihood, terms.begin(), std::plus());
  return {detail::log_sum_exp(terms), k};
}

void add_pareto_warning(Elpd& result) {
  const std::string doubtful =
      observations_above(result.good_k, result.pareto_k, result.observations);
  if (doubtful.empty()) return;
  const double limit_with_any_draws = detail::highest_good_k(Array::max_size);
  const bool draws_would_do =
      observations_above(limit_with_any_draws, result.pareto_k, result.observations).empty();
  result.warnings.push_back(text(
      "Pareto k is above ", std::setprecision(2), result.good_k, " for ", doubtful,
      ", so the elpd may be too high. ",
      draws_would_do
          ? "Try more draws."
          : "The fit depends strongly on them. Check them for errors, try a likelihood "
            "with heavier tails, or call loo with the model and the fit, which repairs them."));
}

}  // namespace

void detail::total_up(Elpd& estimate) {
  std::vector<double> counted;
  for (const auto& [site, terms] : estimate.elpd_i)
    std::ranges::copy_if(terms.reals(), std::back_inserter(counted),
                         [](double term) { return term != 0; });
  if (counted.empty())
    throw Error(
        text(name_of(estimate.kind), ": there are no observations, or all of them are masked"));
  const Array terms = array(counted);
  estimate.observations = terms.size();
  estimate.elpd = sum(terms).item();
  estimate.se = standard_error_of_sum(terms);
  estimate.p = estimate.lppd - estimate.elpd;
  estimate.warnings.clear();
  add_pareto_warning(estimate);
}

Elpd loo(const Values& log_likelihood, const LooOptions& options) {
  if (options.r_eff) detail::check_r_eff("loo", *options.r_eff);
  if (options.threads < 0)
    throw Error(text("loo: threads must be at least 0, but is ", options.threads));
  const auto of_observation = [&, efficiency = std::shared_ptr<RelativeEfficiency>()](
                                  Draws draws, double /*lppd*/) mutable {
    if (options.r_eff) return leave_out(draws, *options.r_eff);
    const Shape& shape = log_likelihood.begin()->second.shape();
    if (!efficiency) efficiency = std::make_shared<RelativeEfficiency>(shape[0], shape[1]);
    return leave_out(draws, (*efficiency)(draws));
  };
  Elpd result{.kind = Elpd::Kind::loo};
  result.pareto_k =
      estimate({"loo", detail::least_draws_to_smooth, of_observation, options.threads},
               log_likelihood, result);
  result.good_k =
      detail::highest_good_k(log_likelihood.begin()->second.shape().first(2).elements());
  detail::total_up(result);
  return result;
}

Elpd waic(const Values& log_likelihood) {
  const auto of_observation = [](Draws draws, double lppd) {
    const double variance = var(array(draws)).item() * draws.size() / (draws.size() - 1);
    return Pointwise{lppd - variance, variance};
  };
  Elpd result{.kind = Elpd::Kind::waic};
  const Values variances = estimate({"waic", 2, of_observation}, log_likelihood, result);
  detail::total_up(result);
  const std::string doubtful =
      observations_above(highest_good_variance, variances, result.observations);
  if (!doubtful.empty()) {
    result.warnings.push_back(text("The variance of the log likelihood is above ",
                                   highest_good_variance, " for ", doubtful,
                                   ", so WAIC is not reliable. Try loo."));
  }
  return result;
}

}  // namespace tracery
