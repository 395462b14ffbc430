// What the library's own handlers are written with.
#pragma once

#include <tracery/handlers/handler.h>

#include <functional>
#include <span>
#include <utility>

#include "core/effects.h"

namespace tracery::detail::inline handlers {

// A handler that is one function.
class OnProcess final : public Handler {
 public:
  [[nodiscard]] explicit OnProcess(std::function<void(Site&)> act) : act_(std::move(act)) {}
  void process(Site& site) override { act_(site); }

 private:
  std::function<void(Site&)> act_;
};

// Keeps every site, and every request for a key, from the handlers outside.
class Barrier final : public Handler {
  void process(Site& site) override { site.stop = true; }
};

// The frames between the current handler and the site.
std::span<Frame* const> visible_frames(const Site& site);

// As f64 for a continuous set. For a discrete one, concrete whole numbers become integers, so that
// they can index.
Array in_type_of(const Constraint& support, const Array& value);

// Checks the parameters and any observation, as far as they are concrete.
void validate(const Site& site);

}  // namespace tracery::detail::inline handlers
