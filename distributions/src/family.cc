#include <tracery/distributions/family.h>

#include <typeinfo>

#include "core/src/origin.h"

namespace tracery {

Array Family::sample(Parameters /*parameters*/, const Array& /*key*/,
                     const Shape& /*shape*/) const {
  lacks("way to draw a sample");
}
Array Family::mean(Parameters /*parameters*/) const { lacks("mean"); }
Array Family::variance(Parameters /*parameters*/) const { lacks("variance"); }

bool Family::equals(const Family& other) const {
  return typeid(*this) == typeid(other) && name_ == other.name_;
}

void Family::lacks(const char* operation) const { detail::fail(name_, " has no ", operation); }

}  // namespace tracery
