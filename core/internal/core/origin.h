// Where in the user's model the current op comes from, and errors that say so.
#pragma once

#include <tracery/core/location.h>
#include <tracery/support/error.h>

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "support/text.h"

namespace tracery::detail::inline core {

// The calls that led to a staged equation, as return addresses. They are recorded only on request,
// since unwinding costs more than staging does.
struct CallStack {
  std::vector<std::uintptr_t> addresses{};  // each within a call instruction; innermost first
  Location location{};  // in their place, for an equation that was staged before the recording
  std::shared_ptr<const CallStack> outer{};
};

struct Origin {
  Location location;
  std::shared_ptr<const std::string> site;   // null outside a site
  std::shared_ptr<const CallStack> stack{};  // null unless stacks are being recorded
};

Origin current_origin();
Location current_location();
// Whether that is in a Stan program, whose indices count from 1, and which has no use for advice on
// C++.
bool is_in_stan();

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

// The current site, the message, then the user's file and line.
std::string at_origin(const std::string& message);

[[noreturn]] void fail_with(std::initializer_list<TextPart> parts);

// Throws an Error with the parts as its message, at the current origin.
template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  fail_with({TextPart(parts)...});
}

// Gives a stack to each equation that this thread stages in `body`. The stacks end at this call.
void record_stacks(const std::function<void()>& body);

// Spans the call that states a site. What is computed for the site later, such as its density, gets
// the stack of this call. Handlers may change the name meanwhile.
class SiteCall {
 public:
  SiteCall(Location location, const std::string& name);
  ~SiteCall();
  SiteCall(const SiteCall&) = delete;
  SiteCall& operator=(const SiteCall&) = delete;

 private:
  Location location_;
  const std::string& name_;
};

// Whether a file is in one of Tracery's folders, which are in `root`.
bool is_library_source(std::string_view file, std::string_view root);
// Whether it is one of Tracery's public headers, wherever those are installed.
bool is_library_header(std::string_view file);

}  // namespace tracery::detail::inline core
