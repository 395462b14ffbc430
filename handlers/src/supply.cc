#include <tracery/handlers/supply.h>

#include <exception>

#include "core/src/origin.h"
#include "handlers/src/recorder.h"

namespace tracery {
namespace detail {

Supplier::Supplier(const char* handler, Values values, const SupplyOptions& options, Location where)
    : handler_(handler),
      values_(std::move(values)),
      options_(options),
      where_(where),
      exceptions_(std::uncaught_exceptions()) {}

Supplier::~Supplier() noexcept(false) {
  if (options_.allow_unused || std::uncaught_exceptions() > exceptions_) return;
  std::string unused;
  for (const auto& [name, value] : values_) {
    if (!used_.contains(&value)) unused += (unused.empty() ? "'" : ", '") + name + "'";
  }
  if (unused.empty()) return;
  const OriginScope origin(where_, nullptr);
  const std::string message = at_origin(text(handler_, ": no site is named ", unused));
  // Throwing from a destructor ends the program if a container or smart pointer calls it.
  if (!report_when_traced(message)) throw Error(message);
}

const Array* Supplier::match(const Site& site) {
  const Array* value = values_.find(site.name);
  if (value != nullptr) used_.insert(value);
  return value;
}

}  // namespace detail

void Condition::process(Site& site) {
  const Array* value = match(site);
  if (value == nullptr) return;
  if (site.kind != SiteKind::sample) {
    detail::fail("Condition: only a sample site can be observed, and this is a ", site.kind,
                 " site");
  }
  site.supply(*value);
  site.observed = true;
}

void Uncondition::process(Site& site) {
  if (!site.observed || site.distribution.event_shape().elements() == 0) return;  // or a factor
  const Distribution& distribution = site.distribution;
  const int batch_rank = site.value.rank() - distribution.event_shape().rank();
  const Shape repeats = site.value.shape().first(std::max(batch_rank, 0));
  site.distribution = distribution.expand(broadcast_shapes(repeats, distribution.batch_shape()));
  site.observed = false;
  site.value = site.transit.covers = {};
}

void Substitute::process(Site& site) {
  const Array* value = match(site);
  if (value == nullptr || site.kind == SiteKind::deterministic) return;
  if (site.kind == SiteKind::param && value->shape() != site.value.shape()) {
    detail::fail("the value has shape ", value->shape(), ", but the param has shape ",
                 site.value.shape());
  }
  site.supply(*value);
}

void Do::process(Site& site) {
  if (const Array* value = match(site)) site.intervene(*value);
}

}  // namespace tracery
