// Runs the checks of a distribution, and holds those that need no statistics.
#include <tracery/core/ops.h>
#include <tracery/core/transforms.h>
#include <tracery/distributions/bijections.h>

#include <algorithm>
#include <cmath>

#include "checker/inspection.h"
#include "circle.h"
#include "validity.h"

namespace tracery {
namespace detail::inline distributions {

std::vector<Numbers> columns_of(const Array& x) {
  const Numbers all = x.to_vector();
  std::vector<Numbers> columns(x.shape().drop_first(1).elements());
  for (std::size_t i = 0; i < all.size(); ++i) columns[i % columns.size()].push_back(all[i]);
  return columns;
}

Array from_columns(const std::vector<Numbers>& columns, const Shape& others) {
  std::vector<Array> parts;
  parts.reserve(columns.size());
  for (const Numbers& column : columns) parts.push_back(array(column));
  return reshape(stack(parts, 1), Shape{columns[0].size()} + others);
}

bool Estimate::admits(double expected) const {
  return std::abs(mean - expected) <= margin + 1e-9 * std::abs(expected) + 1e-14;
}

void Inspection::run(const std::string& topic, const std::function<void()>& check) {
  topic_ = topic;
  failed_ = false;
  try {
    check();
  } catch (const Error& error) {
    fail(error.what());
  }
}

std::optional<Array> Inspection::if_defined(const std::function<Array()>& operation) {
  try {
    return operation();
  } catch (const Error& error) {
    const std::string message = error.what();
    const auto says = [&](const char* words) { return message.find(words) != std::string::npos; };
    if (!says(" has no ") && !says("improper")) throw;
    skip(message);
    return std::nullopt;
  }
}

void Inspection::skip(const std::string& reason) {
  const std::string line = topic_ + ": " + reason;
  if (std::ranges::count(report.skipped, line) == 0) report.skipped.push_back(line);
}

std::string Inspection::at(std::size_t flat, const Shape& shape) {
  if (shape.empty()) return "";
  return " at " + first_position(reshape(arange(shape.elements()) == flat, shape));
}

double Inspection::sigmas() const { return -ndtri(options.significance / 2).item(); }

Estimate Inspection::estimate(const Numbers& terms) const {
  const Array values = array(terms);
  const Array centre = mean(values);
  const Array squares = square(values - centre);
  const double total = sum(squares).item();
  // The more one term dominates, the more the standard error understates the spread.
  const double share = total > 0 ? max(squares).item() / total : 0;
  const double standard_error = std::sqrt(total) / static_cast<double>(terms.size());
  // Hill's estimate of 1 / k, for tails in which moments exist up to order k.
  const Array largest = log(slice(sort(squares), {.start = -50}));
  const double heaviness = total > 0 ? 0.5 * mean(largest - largest[0]).item() : 0;
  return {centre.item(), sigmas() * standard_error * (1 + 3 * share), heaviness < 0.6};
}

namespace {

constexpr std::int64_t point_count = 6;

bool holds_everywhere(const Array& flags) { return all(flags).item<bool>(); }

bool agree(const Array& found, const Array& expected) {
  return found.shape() == expected.shape() &&
         holds_everywhere(found == expected ||
                          abs(found - expected) <= 1e-9 * (1.0 + abs(expected)));
}

Array key_of(const Inspection& inspection, int use) {
  return rng::fold_in(rng::key(inspection.options.seed), use);
}

// Keeps the draws only if the other checks can use them.
void draw(Inspection& inspection) {
  const Distribution& distribution = inspection.distribution;
  const std::optional<Array> draws = inspection.if_defined(
      [&] { return distribution.sample(key_of(inspection, 0), {inspection.options.draws}); });
  if (!draws) return;
  const Constraint support = distribution.support();
  check_within(support, *draws, true, "draw");
  if (!holds_everywhere(distribution.log_prob(*draws) > -INFINITY)) {
    inspection.fail("log_prob is NaN or -inf at some draws");
    return;
  }
  inspection.draws = *draws;
}

// A few values in the support, also of a family without a sampler.
Array points_of(const Inspection& inspection) {
  if (inspection.draws.has_value()) return inspection.draws.slice(0, point_count);
  const Shape shape = Shape{point_count} + inspection.distribution.shape();
  const Constraint support = inspection.distribution.support();
  if (support.is_discrete()) return zeros(shape, DType::i64);
  const Transform onto = biject_to(support);
  return onto(rng::normal(key_of(inspection, 1), onto.inverse_shape(shape)));
}

// Moves `x` within its set along a random direction. At a kink or a jump the two one-sided
// differences part, and that widens the tolerance.
void check_slope(Inspection& inspection, const std::string& name, const Constraint& set,
                 const Array& x, const std::function<Array(const Array&)>& log_prob) {
  if (set.is_discrete()) return;
  if (set.kind() == Constraint::Kind::anything) {
    inspection.skip(name + " has no declared domain");
    return;
  }
  const Transform onto = biject_to(cut_open(set));
  const Array free = onto.inverse(x);
  const Array start = where(isfinite(free), free, 0.0);
  constexpr double step = 1e-6;
  const Array proposed = rng::normal(key_of(inspection, 2), start.shape());
  // Near an end of the set, rounding swallows the step of a coordinate.
  const Array taken = onto.inverse(onto(start + step * proposed)) - start;
  const Array resolved = abs(taken / step - proposed) < 1e-6;
  if (!any(resolved).item<bool>()) {
    inspection.skip("rounding hides small changes of " + name);
    return;
  }
  const Array direction = where(resolved, proposed, 0.0);
  const auto along = [&](const Array& distance) {
    return sum(log_prob(onto(start + distance * direction)));
  };
  const double here = along(0.0).item();
  const double ahead = (along(step).item() - here) / step;
  const double behind = (here - along(-step).item()) / step;
  if (!std::isfinite(ahead + behind)) {
    inspection.skip("log_prob is not finite when " + name + " moves");
    return;
  }
  const double slope = grad(along)(Array(0.0)).item();
  const double difference = (ahead + behind) / 2;
  const double allowed =
      std::abs(ahead - behind) + 1e-5 * (1 + std::abs(difference)) + 1e-7 * std::abs(here);
  if (std::abs(slope - difference) <= allowed) return;
  inspection.fail("log_prob has the slope ", slope, " in ", name, ", but finite differences give ",
                  difference);
}

void check_gradients(Inspection& inspection) {
  const Distribution& distribution = inspection.distribution;
  const Array points = points_of(inspection);
  check_slope(inspection, "the value", distribution.support(), points,
              [&](const Array& value) { return distribution.log_prob(value); });
  const Flat parts = flat(distribution);
  for (std::size_t k = 0; k < parts.leaves.size(); ++k) {
    const Parameter& parameter = distribution.family()->parameters()[k];
    check_slope(inspection, parameter.name, parameter.constraint, parts.leaves[k],
                [&](const Array& moved) {
                  Flat changed = parts;
                  changed.leaves[k] = moved;
                  return rebuild<Distribution>(changed).log_prob(points);
                });
  }
}

void check_pytree(Inspection& inspection) {
  const Distribution& distribution = inspection.distribution;
  const Array points = points_of(inspection);
  const Array expected = distribution.log_prob(points);
  Flat parts = flat(distribution);
  const auto rebuilt = rebuild<Distribution>(parts);
  if (flat(rebuilt).def != parts.def || !agree(rebuilt.log_prob(points), expected)) {
    inspection.fail("flattening and rebuilding changes the distribution");
  }
  const auto of_value = [&](const Array& value) { return distribution.log_prob(value); };
  if (!agree(tracery::vmap(of_value)(points), expected)) {
    inspection.fail("log_prob under vmap over values differs from log_prob of them all");
  }
  for (Array& leaf : parts.leaves) leaf = broadcast_to(leaf, Shape{point_count} + leaf.shape());
  const auto of_both = [&](const Leaves& leaves, const Array& value) {
    return rebuild<Distribution>({leaves, parts.def}).log_prob(value);
  };
  if (!agree(tracery::vmap(of_both)(parts.leaves, points), expected)) {
    inspection.fail("log_prob changes under vmap over the parameters");
  }
  if (!inspection.draws.has_value()) return;
  const Array keys = rng::split(key_of(inspection, 3));
  const auto of_key = [&](const Array& key) { return distribution.sample(key); };
  if (!agree(astype(tracery::vmap(of_key)(keys)[1], DType::f64),
             astype(of_key(keys[1]), DType::f64))) {
    inspection.fail("sample changes under vmap over keys");
  }
}

void check_arguments(const Distribution& distribution, const CheckOptions& options) {
  const std::string prefix = "check_distribution of " + distribution.name() + ": ";
  if (options.draws < 1000) fail(prefix, "draws is ", options.draws, ", but must be at least 1000");
  check_within(constraints::interval(1e-300, 0.5), options.significance, true,
               prefix + "significance");
  if (distribution.shape().elements() == 0) {
    fail(prefix, "the shape ", distribution.shape(), " is empty");
  }
  if (!std::ranges::all_of(distribution.parameters(), &Array::is_concrete)) {
    fail(prefix, "the parameters must be concrete");
  }
}

}  // namespace
}  // namespace detail::inline distributions

CheckReport check_distribution(const Distribution& distribution, const CheckOptions& options) {
  detail::check_arguments(distribution, options);
  detail::Inspection inspection(distribution, options);
  inspection.run("parameters", [&] { detail::check_parameters(distribution, true); });
  if (!inspection.report.passed()) return inspection.report;

  inspection.run("draws", [&] { detail::draw(inspection); });
  for (const auto& step : {std::pair{"fit", &detail::check_fit},
                           {"mean", &detail::check_mean},
                           {"variance", &detail::check_variance},
                           {"cdf", &detail::check_cdf},
                           {"icdf", &detail::check_icdf}}) {
    inspection.run(step.first, [&] {
      if (inspection.draws.has_value()) {
        step.second(inspection);
      } else {
        inspection.skip("there are no draws to compare with");
      }
    });
  }
  inspection.run("gradient", [&] { detail::check_gradients(inspection); });
  inspection.run("pytree", [&] { detail::check_pytree(inspection); });
  return inspection.report;
}

std::ostream& operator<<(std::ostream& out, const CheckReport& report) {
  if (report.passed()) out << "passed\n";
  for (const std::string& line : report.failures) out << "failed " << line << '\n';
  for (const std::string& line : report.skipped) out << "skipped " << line << '\n';
  return out;
}

}  // namespace tracery
