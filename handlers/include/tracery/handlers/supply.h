// Handlers that give sites values by name. For a site inside a scan or vmap that the handler is
// outside of, the value has a leading axis for each loop. Where handlers disagree, the outer wins.
#pragma once

#include <tracery/handlers/by_name.h>

#pragma GCC visibility push(default)
namespace tracery {

namespace detail::inline handlers {
class Supplier : public ByName {
 protected:
  Supplier(const char* handler, Values values, const SupplyOptions& options, Location where)
      : ByName(handler, "site", options, where), values_(std::move(values)) {
    expect_keys(values_);
  }
  const Array* value_for(const Site& site) { return match(values_, site); }

 private:
  Values values_;
};
}  // namespace detail::inline handlers

// Observes sample sites.
//
//   Condition given({{"y", array({0.1, 0.4})}});
class Condition final : public detail::Supplier {
 public:
  [[nodiscard]] explicit Condition(Values values, const SupplyOptions& options = {},
                                   Location where = Location::current())
      : Supplier("Condition", std::move(values), options, where) {}
  void process(Site& site) override;
};

// Forgets observations, so that they are drawn: simulates data of the shape of the real ones.
class Uncondition final : public Handler {
 public:
  [[nodiscard]] Uncondition() = default;
  void process(Site& site) override;
};

// Sets the values of sample, param and plate sites, without making them observed. A deterministic
// site is always computed afresh, so the draws of a fit can be passed whole.
class Substitute final : public detail::Supplier {
 public:
  [[nodiscard]] explicit Substitute(Values values, const SupplyOptions& options = {},
                                    Location where = Location::current())
      : Supplier("Substitute", std::move(values), options, where) {}
  void process(Site& site) override;
};

// Intervenes: the model goes on with the given values. The sites themselves stay as they were, and
// are scored at their own values. Of two interventions, the inner wins.
class Do final : public detail::Supplier {
 public:
  [[nodiscard]] explicit Do(Values values, const SupplyOptions& options = {},
                            Location where = Location::current())
      : Supplier("Do", std::move(values), options, where) {}
  void process(Site& site) override;
};

}  // namespace tracery
#pragma GCC visibility pop
