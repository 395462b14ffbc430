#include <tracery/core/elementwise.h>
#include <tracery/handlers/weights.h>

#include "core/origin.h"

namespace tracery {

namespace {

void check_agreement(const char* handler, const Array& own, const Array& earlier) {
  if (broadcastable(own.shape(), earlier.shape())) return;
  detail::fail(handler, ": its shape ", own.shape(), " does not broadcast with the shape ",
               earlier.shape(), " of one further in");
}

}  // namespace

Mask::Mask(const Operand& flags) : flags_(astype(flags, DType::boolean)) {}

void Mask::process(Site& site) {
  if (site.kind != SiteKind::sample) return;
  check_agreement("Mask", flags_, site.mask);
  site.mask = site.mask && flags_;
}

Scale::Scale(const Operand& factor) : factor_(astype(factor, DType::f64)) {}

void Scale::process(Site& site) {
  if (site.kind != SiteKind::sample) return;
  check_agreement("Scale", factor_, site.scale);
  site.scale *= factor_;
}

}  // namespace tracery
