// A distribution: a family and its parameters, by value. It is a pytree of those parameters.
#pragma once

#include <tracery/distributions/family.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

class Distribution;

namespace detail::inline distributions {
struct DistributionLayout {
  std::shared_ptr<const Family> family;
  Shape expanded;

  bool operator==(const DistributionLayout& other) const;
  std::size_t hash() const;
  std::string serialize() const;
  static DistributionLayout deserialize(std::string_view bytes);
};
std::ostream& operator<<(std::ostream& out, const DistributionLayout& layout);

// The parameters get the rank of the batch, so that stacking them cannot misalign their axes.
std::pair<Leaves, DistributionLayout> flatten_distribution(const Distribution& distribution);
std::vector<tree::Key> parameter_keys(const DistributionLayout& layout);

// From now on, a saved treedef can name it.
std::shared_ptr<const Family> known_by_name(std::shared_ptr<const Family> family);
}  // namespace detail::inline distributions

class Distribution {
 public:
  // No distribution, as a deterministic site has.
  Distribution() = default;
  // Checks shapes. Values are checked at the site, where masks are known.
  Distribution(std::shared_ptr<const Family> family, std::vector<Array> parameters);
  Distribution(const detail::DistributionLayout& layout, std::vector<Array> parameters);

  bool has_value() const { return family_ != nullptr; }
  const std::shared_ptr<const Family>& family() const;
  const std::string& name() const { return family()->name(); }
  const std::vector<Array>& parameters() const { return parameters_; }
  const Array& parameter(std::string_view name) const;

  const Shape& batch_shape() const { return batch_shape_; }
  const Shape& event_shape() const { return event_shape_; }
  Shape shape() const { return batch_shape_ + event_shape_; }
  Constraint support() const;
  Transform bijection() const { return family()->bijection(parameters_); }

  // One for each event; -inf outside the support.
  Array log_prob(const Operand& value) const;
  // Of shape sample_shape + batch_shape + event_shape.
  Array sample(const Operand& key, const Shape& sample_shape = {}) const;
  Array mean() const;
  Array variance() const;
  // Of single numbers. The logarithms of P(X <= value) and P(X > value) hold far into the tails.
  Array cdf(const Operand& value) const;
  Array log_cdf(const Operand& value) const;
  Array log_sf(const Operand& value) const;
  Array icdf(const Operand& probability) const;

  Distribution expand(const Shape& batch_shape, Location where = Location::current()) const;
  // Takes the last `axes` batch axes, by default all, as part of the event.
  Distribution to_event(std::optional<int> axes = {}, Location where = Location::current()) const;
  // Where `flags` is false, log_prob is 0, whatever the parameters and the value.
  Distribution mask(const Operand& flags) const;

 private:
  friend std::pair<detail::Leaves, detail::DistributionLayout> detail::flatten_distribution(
      const Distribution& distribution);

  std::shared_ptr<const Family> family_;
  std::vector<Array> parameters_;
  Shape expanded_;  // what `expand` asked for; axes stacked onto the parameters go before it
  Shape batch_shape_;
  Shape event_shape_;
};

// The one instance of a family that has no state.
template <std::derived_from<Family> F>
const std::shared_ptr<const Family>& family_of() {
  static const std::shared_ptr<const Family> instance =
      detail::known_by_name(std::make_shared<const F>());
  return instance;
}

// A class derived from Distribution adds constructors and nothing else, and inherits the base's
// with `using Distribution::Distribution`.
template <std::derived_from<Distribution> T>
struct tree::Node<T> {
  static constexpr const char* name = "Distribution";
  using Children = std::vector<Array>;
  using Aux = tracery::detail::DistributionLayout;
  static std::pair<Children, Aux> flatten(const T& distribution) {
    return tracery::detail::flatten_distribution(distribution);
  }
  static T unflatten(const Aux& layout, Children parameters) {
    return T(layout, std::move(parameters));
  }
  static std::vector<Key> keys(const Aux& layout) {
    return tracery::detail::parameter_keys(layout);
  }
};

}  // namespace tracery
#pragma GCC visibility pop
