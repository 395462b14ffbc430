#include <tracery/core/ops.h>
#include <tracery/distributions/distribution.h>

#include <limits>

#include "core/internal_ops.h"
#include "validity.h"

namespace tracery {

using detail::fail;

namespace {

Array at_each(const Distribution& distribution,
              Array (Family::*function)(Family::Parameters, const Array&) const, const Array& x) {
  if (!broadcastable(x.shape(), distribution.batch_shape())) {
    fail(distribution.name(), ": an argument of shape ", x.shape(),
         " does not fit the batch shape ", distribution.batch_shape());
  }
  return broadcast_to(
      (*distribution.family().*function)(distribution.parameters(), detail::as_real(x)),
      broadcast_shapes(x.shape(), distribution.batch_shape()));
}

}  // namespace

Distribution::Distribution(std::shared_ptr<const Family> family, std::vector<Array> parameters)
    : Distribution(detail::DistributionLayout{std::move(family), {}}, std::move(parameters)) {}

Distribution::Distribution(const detail::DistributionLayout& layout, std::vector<Array> parameters)
    : family_(layout.family),
      parameters_(std::move(parameters)),
      expanded_(layout.expanded),
      batch_shape_(layout.expanded) {
  if (!family_) return;
  const std::vector<Parameter>& declared = family_->parameters();
  if (declared.size() != parameters_.size()) {
    fail(name(), ": takes ", declared.size(), " parameters, not ", parameters_.size());
  }
  for (std::size_t k = 0; k < declared.size(); ++k) {
    const Constraint& domain = declared[k].constraint;
    Array& value = parameters_[k];
    const DType dtype = domain.kind() == Constraint::Kind::boolean ? DType::boolean : DType::f64;
    if (value.dtype() != dtype) value = astype(value, dtype);
    if (value.rank() < domain.event_rank()) {
      fail(name(), ": ", declared[k].name, " needs at least ", domain.event_rank(),
           " axes, but its shape is ", value.shape());
    }
    if (value.rank() == domain.event_rank()) continue;
    const Shape batch = value.shape().drop_last(domain.event_rank());
    if (!broadcastable(batch, batch_shape_)) {
      fail(name(), ": ", declared[k].name, " has shape ", value.shape(),
           ", which does not broadcast with the shape ", batch_shape_, " of the other parameters");
    }
    batch_shape_ = broadcast_shapes(batch, batch_shape_);
  }
  event_shape_ = family_->event_shape(parameters_);
}

const std::shared_ptr<const Family>& Distribution::family() const {
  if (!family_) fail("there is no distribution here: only a sample site has one");
  return family_;
}

const Array& Distribution::parameter(std::string_view name) const {
  for (std::size_t k = 0; k < parameters_.size(); ++k) {
    if (family_->parameters()[k].name == name) return parameters_[k];
  }
  fail(this->name(), " has no parameter '", name, "'");
}

Constraint Distribution::support() const { return family()->support(parameters_); }

Array Distribution::log_prob(const Operand& value) const {
  const int event_rank = event_shape_.rank();
  if (value.rank() < event_rank || value.shape().last(event_rank) != event_shape_ ||
      !broadcastable(value.shape().drop_last(event_rank), batch_shape_)) {
    fail(name(), ": a value of shape ", value.shape(), " does not fit the batch shape ",
         batch_shape_, " and event shape ", event_shape_);
  }
  const Array density = detail::as_real(family()->log_prob(parameters_, value));
  const Array inside = family_->checks_values() ? Array(true) : detail::is_possible(*this, value);
  return broadcast_to(detail::patch(inside, density, -std::numeric_limits<double>::infinity()),
                      broadcast_shapes(value.shape().drop_last(event_rank), batch_shape_));
}

Array Distribution::sample(const Operand& key, const Shape& sample_shape) const {
  const Shape batch = sample_shape + batch_shape_;
  return broadcast_to(family()->sample(parameters_, key, batch), batch + event_shape_);
}

Array Distribution::mean() const { return broadcast_to(family()->mean(parameters_), shape()); }

Array Distribution::variance() const {
  return broadcast_to(family()->variance(parameters_), shape());
}

Array Distribution::cdf(const Operand& value) const { return exp(log_cdf(value)); }

Array Distribution::log_cdf(const Operand& value) const {
  return at_each(*this, &Family::log_cdf, value);
}

Array Distribution::log_sf(const Operand& value) const {
  return at_each(*this, &Family::log_sf, value);
}

Array Distribution::icdf(const Operand& probability) const {
  detail::check_within(constraints::unit_interval, probability, true, "icdf: the probability");
  return at_each(*this, &Family::icdf, probability);
}

Distribution Distribution::expand(const Shape& batch_shape, Location where) const {
  detail::note_location(where);
  detail::check_extents(batch_shape);
  if (!broadcasts_to(batch_shape_, batch_shape)) {
    fail(name(), ": cannot expand the batch shape ", batch_shape_, " to ", batch_shape);
  }
  Distribution wider = *this;
  if (batch_shape != batch_shape_) wider.expanded_ = wider.batch_shape_ = batch_shape;
  return wider;
}

namespace detail::inline distributions {

bool DistributionLayout::operator==(const DistributionLayout& other) const {
  return expanded == other.expanded &&
         (family == other.family || (family && other.family && family->equals(*other.family)));
}

std::size_t DistributionLayout::hash() const {
  return family ? std::hash<std::string>()(family->name()) : 0;
}

std::ostream& operator<<(std::ostream& out, const DistributionLayout& layout) {
  out << (layout.family ? layout.family->name() : "none");
  return layout.expanded.empty() ? out : out << " expanded to " << layout.expanded;
}

std::pair<Leaves, DistributionLayout> flatten_distribution(const Distribution& distribution) {
  Leaves padded;
  for (const Array& value : distribution.parameters_) {
    const int event_rank =
        distribution.family_->parameters()[padded.size()].constraint.event_rank();
    padded.push_back(
        reshape(value, value.shape().padded(distribution.batch_shape_.rank() + event_rank)));
  }
  return {padded, {distribution.family_, distribution.expanded_}};
}

std::vector<tree::Key> parameter_keys(const DistributionLayout& layout) {
  std::vector<tree::Key> keys;
  if (!layout.family) return keys;
  for (const Parameter& parameter : layout.family->parameters()) {
    keys.push_back(tree::Key::attribute(parameter.name));
  }
  return keys;
}

}  // namespace detail::inline distributions
}  // namespace tracery
