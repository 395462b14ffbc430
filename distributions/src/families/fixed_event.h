// A family whose event shape is chosen by the user, and does not follow from its parameters.
#pragma once

#include "prior.h"
#include "recipe.h"

namespace tracery::detail::inline distributions {

class FixedEventFamily : public PriorFamily, public HasRecipe {
 public:
  FixedEventFamily(std::string name, std::vector<Parameter> parameters, const Shape& event)
      : PriorFamily(std::move(name), std::move(parameters)), event_(event) {}

  const Shape& event() const { return event_; }
  Shape event_shape(Parameters /*parameters*/) const final { return event_; }
  Recipe recipe() const final {
    return {.kind = name(), .numbers = {event_.begin(), event_.end()}};
  }
  bool equals(const Family& other) const final {
    return Family::equals(other) && event_ == other.event_shape({});
  }

 private:
  Shape event_;
};

}  // namespace tracery::detail::inline distributions
