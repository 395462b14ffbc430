// Where in the user's model the current op comes from, and errors that say so.
#pragma once

#include <tracery/core/location.h>
#include <tracery/pytree/error.h>

#include <memory>
#include <sstream>
#include <string>

namespace tracery::detail {

struct CallStack;

struct Origin {
  Location location;
  std::shared_ptr<const std::string> site;   // null outside a site
  std::shared_ptr<const CallStack> stack{};  // null unless stacks are being recorded
};

Origin current_origin();
Location current_location();

// Attributes the ops of a scope to a site, or to the equation that they are derived from.
// The name must outlive the scope.
class OriginScope {
 public:
  OriginScope(Location location, const std::string* site);
  explicit OriginScope(const Origin& origin);
  ~OriginScope();
  OriginScope(const OriginScope&) = delete;
  OriginScope& operator=(const OriginScope&) = delete;

 private:
  Location outer_location_;
  const std::string* outer_site_;
};

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());  // a host may have set one with a decimal comma
  (out << ... << parts);
  return out.str();
}

// The current site, the message, then the user's file and line.
std::string at_origin(const std::string& message);

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  throw Error(at_origin(text(parts...)));
}

}  // namespace tracery::detail
