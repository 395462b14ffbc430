// A distribution on a narrower support than its own.
#include <tracery/core/transforms.h>

#include <cmath>

#include "combinators/wrapper.h"
#include "distributions/structure.h"
#include "families/continuous_family.h"

namespace tracery {
namespace detail::inline distributions {
namespace {

// Where members differ, the chance that they ascend is integrated on a grid of so many quantiles of
// each.
constexpr std::int64_t quantiles_each = 1024;
constexpr double farthest_score = 7.5;

// With the grid on a first axis, the chance that the members up to k ascend and stay below each
// point.
struct AscentTable {
  explicit AscentTable(const Distribution& members) {
    const Shape& shape = members.batch_shape();
    const std::int64_t size = shape.back();
    // The members' grids are staggered, so that they do not coincide where the members are alike.
    const Array steps =
        reshape(arange(quantiles_each), Shape{quantiles_each} + Shape().padded(shape.rank())) +
        arange(size) / size;
    const Array quantiles =
        members.icdf(ndtr(farthest_score * (2.0 * steps / quantiles_each - 1.0)));
    const Array found =
        reshape(moveaxis(quantiles, -1, 0), Shape{size * quantiles_each} + shape.drop_last(1));
    grid = sort(stop_gradient(found), 0);
    const Array points = expand_dims(grid, -1);
    const Array below = members.cdf(points);
    const Array masses = moveaxis(
        where(below.slice(0, -1) < 0.5, diff(below, 0), -diff(exp(members.log_sf(points)), 0)), -1,
        0);
    Array level = ones(grid.shape());
    for (std::int64_t k = 0; k < size; ++k) {
      const Array middles = 0.5 * (level.slice(0, -1) + level.slice(1, grid.shape()[0]));
      const Array totals = cumsum(masses[k] * middles, 0);
      log_chance += log(totals[-1]);
      level = concatenate({zeros(grid.shape().with(0, 1)), totals / totals[-1]});
      levels.push_back(level);
    }
  }

  Array grid;
  Leaves levels;  // each as a share of its last
  Array log_chance = 0.0;
};

// Independent numbers, given that they ascend. Members that are alike just get sorted.
class Ordered final : public PriorFamily, public HasRecipe {
 public:
  Ordered(SharedFamily base, std::int64_t size, bool is_positive, bool are_alike)
      : PriorFamily("Ordered" + base->name(), declare(*base)),
        base_(std::move(base)),
        size_(size),
        is_positive_(is_positive),
        are_alike_(are_alike) {}

  Recipe recipe() const override {
    return {"Ordered", {base_}, {size_, is_positive_ ? 1 : 0, are_alike_ ? 1 : 0}};
  }
  bool equals(const Family& other) const override {
    const auto* twin = dynamic_cast<const Ordered*>(&other);
    return twin != nullptr && recipe().numbers == twin->recipe().numbers &&
           base_->equals(*twin->base_);
  }

  Shape event_shape(Parameters) const override { return {size_}; }
  Constraint support(Parameters) const override {
    return is_positive_ ? constraints::positive_ordered_vector : constraints::ordered_vector;
  }
  std::vector<Requirement> requirements(Parameters p) const override {
    std::vector<Requirement> each = base_->requirements(p);
    for (Requirement& requirement : each)
      requirement.holds = all(requirement.holds, Axes::last(std::min(1, requirement.holds.rank())));
    return each;
  }
  Array log_prob(Parameters p, const Array& x) const override {
    const Array log_chance = are_alike_ ? Array(-std::lgamma(static_cast<double>(size_ + 1)))
                                        : AscentTable(members(p)).log_chance;
    return sum(members(p).log_prob(x), -1) - log_chance;
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    if (are_alike_) return sort(members(p).expand(shape + Shape{size_}).sample(key));
    // From the last member down, each level is the cdf of one member, given those before it.
    const AscentTable table(members(p));
    const Array shares = open_uniform(key, Shape{size_} + shape);
    const auto along_grid = [&](const Array& x, const Array& from, const Array& to) {
      if (from.size() == from.shape()[0])
        return interp(x, reshape(from, {from.size()}), reshape(to, {to.size()}));
      const auto rows = [&](const Array& points) {
        return reshape(broadcast_to(moveaxis(points, 0, -1), shape + points.shape().first(1)),
                       {shape.elements(), -1});
      };
      const auto one = [](const Array& at, const Array& xp, const Array& fp) {
        return interp(at, xp, fp);
      };
      return reshape(tracery::vmap(one)(reshape(x, {x.size()}), rows(from), rows(to)), shape);
    };
    Leaves draws(size_);
    for (std::int64_t k = size_ - 1; k >= 0; --k) {
      const bool is_last = k == size_ - 1;
      const Array room =
          is_last ? Array(1.0) : along_grid(draws[k + 1], table.grid, table.levels[k]);
      draws[k] = along_grid(shares[k] * room, table.levels[k], table.grid);
      if (!is_last) draws[k] = minimum(draws[k], draws[k + 1]);
    }
    return stack(draws, -1);
  }

 private:
  static std::vector<Parameter> declare(const Family& base) {
    std::vector<Parameter> parameters = base.parameters();
    for (Parameter& parameter : parameters)
      parameter.constraint = constraints::independent(parameter.constraint, 1);
    return parameters;
  }
  Distribution members(Parameters p) const { return {{base_, {size_}}, {p.begin(), p.end()}}; }

  SharedFamily base_;
  std::int64_t size_;
  bool is_positive_;
  bool are_alike_;
};

Distribution in_order(Distribution members, bool must_be_positive) {
  const Shape shape = members.batch_shape();
  if (shape.empty() || shape.back() == 0)
    fail(
        "RestrictedDistribution: an ordered vector needs a base with a member for each entry, such "
        "as Normal(0, 1).expand({3})");
  const auto [least, most] = ends_of(members.support());
  const auto is_always = [](const Array& end, double number) {
    return end.is_concrete() && all(end == number).item<bool>();
  };
  const bool is_positive = is_always(least, 0);
  if (members.support().is_discrete() || !is_always(most, unbounded) ||
      !(is_positive || is_always(least, -unbounded))) {
    fail(
        "RestrictedDistribution: an ordered vector needs a base on all real numbers or on the "
        "positive ones, which ",
        members.name(),
        " is not. For ordered values between two bounds, scale the cumsum of a Dirichlet");
  }
  if (must_be_positive && !is_positive)
    members = TruncatedDistribution(members, {.low = 0.0}, current_location());
  const Leaves parameters = flatten_distribution(members).first;
  const bool are_alike = std::ranges::all_of(parameters, [&](const Array& parameter) {
    const int axis = shape.rank() - 1;
    return parameter.shape()[axis] == 1 ||
           (parameter.is_concrete() && all(diff(as_real(parameter), axis) == 0.0).item<bool>());
  });
  const auto family = std::make_shared<const Ordered>(members.family(), shape.back(),
                                                      is_positive || must_be_positive, are_alike);
  return Distribution(family, parameters).expand(shape.drop_last(1), current_location());
}

Distribution restricted(const Distribution& base, const Constraint& support) {
  using Kind = Constraint::Kind;
  const Distribution members = without_event_axes(base);
  of_single_numbers("RestrictedDistribution", members);
  const int joint = base.event_shape().rank();
  switch (support.kind()) {
    case Kind::ordered_vector:
    case Kind::positive_ordered_vector:
      return in_order(members, support.kind() == Kind::positive_ordered_vector)
          .to_event(std::max(joint - 1, support.independent_axes()));
    case Kind::positive:
    case Kind::nonnegative:
    case Kind::greater_than:
    case Kind::less_than:
    case Kind::interval:
    case Kind::unit_interval:
    case Kind::nonnegative_integer:
    case Kind::integer_greater_than:
    case Kind::integer_interval:
      break;
    default:
      fail(
          "RestrictedDistribution: the support must be an interval, a half-line or an ordered "
          "vector, and not ",
          to_string(support));
  }
  if (support.is_discrete() && !members.support().is_discrete())
    fail("RestrictedDistribution: ", members.name(),
         " is continuous, so it cannot be restricted to integers");
  const auto [least, most] = ends_of(support);
  const Array low =
      support.kind() == Kind::positive && members.support().is_discrete() ? Array(1.0) : least;
  const Truncation bounds{is_literal(low, -unbounded) ? Array() : low,
                          is_literal(most, unbounded) ? Array() : most};
  return TruncatedDistribution(members, bounds, current_location())
      .to_event(std::max(joint, support.independent_axes()));
}

}  // namespace

SharedFamily make_ordered(const Recipe& recipe) {
  return std::make_shared<const Ordered>(recipe.part(0), recipe.number(0), recipe.flag(1),
                                         recipe.flag(2));
}

}  // namespace detail::inline distributions

RestrictedDistribution::RestrictedDistribution(const Distribution& base, const Constraint& support,
                                               Location where) {
  detail::note_location(where);
  Distribution::operator=(detail::restricted(base, support));
}

}  // namespace tracery
