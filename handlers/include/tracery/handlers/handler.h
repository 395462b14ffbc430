// The base of every effect handler, yours too.
#pragma once

#include <tracery/handlers/site.h>

#pragma GCC visibility push(default)
namespace tracery {

namespace detail::inline handlers {
class HandlerStack;
}

// A handler acts on the sites of its thread for as long as it lives. A site goes to `process` of
// each handler from the innermost outwards; then it gets its value, unless it has one; then it goes
// to `postprocess` on the way back.
class Handler {
 public:
  [[nodiscard]] Handler();
  Handler(const Handler&) = delete;
  Handler& operator=(const Handler&) = delete;

  virtual void process(Site& /*site*/) {}
  // A site in a staged body comes twice: `in_step()`, and later `done`.
  virtual void postprocess(Site& /*site*/) {}

 protected:
  // Not virtual, so that only the handlers that take names have a destructor that may throw. To own
  // handlers of any type, use std::shared_ptr<Handler>.
  ~Handler();

  // From `process`: makes a further site, which only the handlers outside this one process.
  Array send(Site site) const;

 private:
  friend class detail::HandlerStack;

  // A site that a handler further in has stopped.
  virtual void note_hidden(const Site& /*site*/) {}

  std::size_t frames_outside_;
};

}  // namespace tracery
#pragma GCC visibility pop
