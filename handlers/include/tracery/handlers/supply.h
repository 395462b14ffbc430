// Handlers that give sites values by name. For a site inside a scan or vmap that the handler is
// outside of, the value has a leading axis for each loop. Where handlers disagree, the outer wins.
#pragma once

#include <tracery/handlers/handler.h>

#include <unordered_set>

namespace tracery {

struct SupplyOptions {
  // By default a name that matches no site is an error, since it is usually a slip of the pen.
  bool allow_unused = false;
};

namespace detail {
class Supplier : public Handler {
 public:
  ~Supplier() noexcept(false);

 protected:
  Supplier(const char* handler, Values values, const SupplyOptions& options, Location where);
  // The site's entry, if there is one, which then counts as used.
  const Array* match(const Site& site);

 private:
  void note_hidden(const Site& site) override { match(site); }

  const char* handler_;
  Values values_;
  SupplyOptions options_;
  Location where_;
  int exceptions_;
  std::unordered_set<const Array*> used_;
};
}  // namespace detail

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
