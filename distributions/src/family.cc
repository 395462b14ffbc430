#include <tracery/core/elementwise.h>
#include <tracery/distributions/family.h>

#include <typeinfo>

#include "core/origin.h"

namespace tracery {

Array Family::sample(Parameters /*parameters*/, const Array& /*key*/,
                     const Shape& /*shape*/) const {
  lacks("way to draw a sample");
}
Array Family::mean(Parameters /*parameters*/) const { lacks("mean"); }
Array Family::variance(Parameters /*parameters*/) const { lacks("variance"); }

Array Family::log_cdf(Parameters /*parameters*/, const Array& /*value*/) const { lacks("cdf"); }
Array Family::log_sf(Parameters parameters, const Array& value) const {
  return log1mexp(log_cdf(parameters, value));
}
Array Family::icdf(Parameters /*parameters*/, const Array& /*probability*/) const { lacks("icdf"); }

bool Family::equals(const Family& other) const {
  return typeid(*this) == typeid(other) && name_ == other.name_;
}

void Family::lacks(const char* operation) const { detail::fail(name_, " has no ", operation); }

}  // namespace tracery
