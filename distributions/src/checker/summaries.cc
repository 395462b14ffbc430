// Checks the moments, tails and quantiles of a distribution against its draws and its density.
#include <tracery/core/ops.h>

#include <cmath>

#include "checker/inspection.h"

namespace tracery::detail::inline distributions {
namespace {

constexpr std::int64_t level_count = 9;

// Compares the mean of each column of `terms` with `expected`, where `decidable`.
void compare_moment(Inspection& inspection, const Array& terms, const Array& expected,
                    const Array& decidable, const Array& claimed) {
  const std::vector<Numbers> columns = columns_of(terms);
  const Numbers wanted = expected.to_vector();
  const Numbers usable = decidable.to_vector();
  // A count too rare to be drawn still adds to the moments.
  const double unseen =
      inspection.distribution.support().is_discrete()
          ? -std::log(inspection.options.significance) / static_cast<double>(columns[0].size())
          : 0;
  for (std::size_t k = 0; k < columns.size(); ++k) {
    Estimate found = inspection.estimate(columns[k]);
    found.margin += unseen;
    if (usable[k] == 0 || !found.reliable) {
      inspection.skip("the tails are too heavy for draws to tell");
    } else if (!found.admits(wanted[k])) {
      const double value = claimed.to_vector()[k];
      inspection.fail("it is ", value, Inspection::at(k, claimed.shape()), ", but the draws give ",
                      value + found.mean - wanted[k], " +- ", found.margin);
    }
  }
}

// 0.1, 0.2, ... 0.9 along an axis before the batch.
Array levels_of(const Distribution& distribution) {
  return reshape(linspace(0.1, 0.9, level_count),
                 Shape{level_count} + Shape{}.padded(distribution.batch_shape().rank()));
}

// Fails at the first point where `fine` is false.
void require(Inspection& inspection, const Array& fine, const Array& points, const char* claim) {
  if (all(fine).item<bool>()) return;
  const auto first = argmin(astype(reshape(fine, {-1}), DType::i64)).item<std::int64_t>();
  const Shape& batch = inspection.distribution.batch_shape();
  inspection.fail(claim, ", but not for ", reshape(broadcast_to(points, fine.shape()), {-1})[first],
                  Inspection::at(first % batch.elements(), batch));
}

// How far any share of the draws may be from its probability (Dvoretzky, Kiefer and Wolfowitz).
double share_margin(const CheckOptions& options) {
  return std::sqrt(std::log(2 / options.significance) / (2 * static_cast<double>(options.draws)));
}

Array share_of(const Array& flags) { return mean(astype(flags, DType::f64), 0); }

// A step back from x that passes no other value of a discrete family, and next to no density.
Array small_step(const Distribution& distribution, const Array& x) {
  return distribution.support().is_discrete() ? Array(1.0) : 1e-9 * abs(x) + 1e-300;
}

bool has_comparable_tails(Inspection& inspection) {
  const bool scalar = inspection.distribution.event_shape().empty();
  if (!scalar) inspection.skip("a value is not a single number");
  if (inspection.draws_are_rounded) inspection.skip("draws round to an end of the support");
  return scalar && !inspection.draws_are_rounded;
}

// The cdf rises by the mass of a value that is drawn repeatedly, and elsewhere at the density.
void check_cdf_against_density(Inspection& inspection, const Array& points, const Array& sorted) {
  const Distribution& distribution = inspection.distribution;
  const Array density = exp(distribution.log_prob(points));
  const Array here = distribution.cdf(points);
  const Array repeated = sum(expand_dims(sorted, 1) == points, 0) > 1;
  const Array is_mass = repeated || distribution.support().is_discrete();
  const Array jump = here - distribution.cdf(points - small_step(distribution, points));
  require(inspection, !is_mass || isinf(density) || abs(jump - density) <= 1e-6, points,
          "the cdf must jump by the probability of a value");

  const Array step = where(is_mass, 1.0, 1e-6 / density);
  const Array ahead = (distribution.cdf(points + step) - here) / step;
  const Array behind = (here - distribution.cdf(points - step)) / step;
  const Array resolved = step > 1e-10 * abs(points);
  require(inspection,
          is_mass || !resolved ||
              abs(0.5 * (ahead + behind) - density) <= abs(ahead - behind) + 1e-4 * density,
          points, "the slope of the cdf must be the density");
}

}  // namespace

void check_mean(Inspection& inspection) {
  const Distribution& distribution = inspection.distribution;
  const std::optional<Array> claimed = inspection.if_defined([&] { return distribution.mean(); });
  if (!claimed) return;
  Inspection aside(distribution, inspection.options);  // a missing variance has its own note
  const Array spread = aside.if_defined([&] { return distribution.variance(); }).value_or(0.0);
  const Array decidable = isfinite(*claimed) && isfinite(spread);
  if (inspection.options.circular) {
    compare_moment(inspection, sin(inspection.draws - *claimed), zeros_like(*claimed), decidable,
                   *claimed);
  } else {
    compare_moment(inspection, inspection.draws, *claimed, decidable, *claimed);
  }
}

void check_variance(Inspection& inspection) {
  const std::optional<Array> claimed =
      inspection.if_defined([&] { return inspection.distribution.variance(); });
  if (!claimed) return;
  const Array& x = inspection.draws;
  const Array terms = inspection.options.circular ? 1.0 - cos(x - inspection.distribution.mean())
                                                  : square(x - mean(x, 0));
  // Centring on the draws' own mean takes up to sigmas^2 / draws of the variance away.
  const Array lost = square(inspection.sigmas()) / inspection.options.draws * abs(*claimed);
  const Array expected = *claimed - clip(*claimed - mean(terms, 0), 0.0, lost);
  compare_moment(inspection, terms, expected, isfinite(*claimed), *claimed);
}

void check_cdf(Inspection& inspection) {
  if (!has_comparable_tails(inspection)) return;
  const Distribution& distribution = inspection.distribution;
  const Array sorted = sort(astype(inspection.draws, DType::f64), 0);
  const Array points =
      sorted[arange(1, level_count + 1) * (inspection.options.draws / (level_count + 1))];
  const std::optional<Array> below =
      inspection.if_defined([&] { return distribution.cdf(points); });
  if (!below) return;
  require(
      inspection,
      abs(share_of(expand_dims(sorted, 1) <= points) - *below) <= share_margin(inspection.options),
      points, "the cdf must be the share of draws up to a value");
  require(inspection, abs(*below + exp(distribution.log_sf(points)) - 1.0) <= 1e-9, points,
          "cdf and exp(log_sf) must add up to 1");
  for (const double end : {-INFINITY, INFINITY}) {
    const double reached = end > 0 ? 1 : 0;
    require(inspection,
            abs(distribution.cdf(end) - reached) <= 1e-9 &&
                abs(exp(distribution.log_sf(end)) + reached - 1.0) <= 1e-9,
            end, "cdf and exp(log_sf) must be 0 and 1 at the infinities");
  }
  check_cdf_against_density(inspection, points, sorted);
}

void check_icdf(Inspection& inspection) {
  if (!has_comparable_tails(inspection)) return;
  const Distribution& distribution = inspection.distribution;
  const Array levels = levels_of(distribution);
  const std::optional<Array> quantiles =
      inspection.if_defined([&] { return distribution.icdf(levels); });
  if (!quantiles) return;
  const Array draws = expand_dims(inspection.draws, 1);
  const double margin = share_margin(inspection.options);
  require(inspection,
          share_of(draws <= *quantiles) >= levels - margin &&
              share_of(draws < *quantiles) <= levels + margin,
          levels, "the icdf must be the quantile of the draws");
  const Array step = small_step(distribution, *quantiles);
  const std::optional<Array> before =
      inspection.if_defined([&] { return distribution.cdf(*quantiles - step); });
  if (!before) return;
  const Array after = distribution.support().is_discrete() ? *quantiles : *quantiles + step;
  require(inspection, *before <= levels + 1e-8 && distribution.cdf(after) >= levels - 1e-8, levels,
          "the icdf must be the least value whose cdf reaches a probability");
}

}  // namespace tracery::detail::inline distributions
