// The handler stack of this thread, and how a site travels through it.
#pragma once

#include <tracery/handlers/handler.h>

#include "core/effects.h"
#include "handlers/handling.h"

namespace tracery::detail::inline handlers {

class HandlerStack {
 public:
  // Sends a new site through all handlers, and returns what the model goes on with.
  static Array dispatch(Site& site);
  // Likewise, but only the handlers outside `sender` process it.
  static Array dispatch_from(const Handler& sender, Site& site);
  // Hands a done site to the handlers that its step reached.
  static void deliver(Site& site);

 private:
  static Array dispatch(Site& site, std::size_t outside);
  static void come_back(Site& site);
};

// Gives a processed site its value and checks it. Returns what an intervention puts in its place.
Array settle(Site& site);
// The site's key or, if a Block hid it from the Seed, one that it asks for. No value without a
// Seed.
Array key_for(const Site& site);
void settle_plate(Site& site);

}  // namespace tracery::detail::inline handlers
