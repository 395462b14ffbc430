// The calls that led to each staged equation, as return addresses. They are recorded only on
// request, since unwinding costs more than staging does.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "core/src/origin.h"

namespace tracery::detail {

struct CallStack {
  std::vector<std::uintptr_t> addresses{};  // each within a call instruction; innermost first
  Location location{};  // in their place, for an equation that was staged before the recording
  std::shared_ptr<const CallStack> outer{};
};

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

// Whether a file is under the src/ of one of Tracery's folders, which are in `root`.
bool is_library_source(std::string_view file, std::string_view root);

}  // namespace tracery::detail
