#include <tracery/handlers/by_name.h>

#include <exception>

#include "core/origin.h"
#include "recorder.h"

namespace tracery::detail::inline handlers {

ByName::ByName(const char* handler, const char* wanted, const SupplyOptions& options,
               Location where)
    : handler_(handler),
      wanted_(wanted),
      options_(options),
      where_(where),
      exceptions_(std::uncaught_exceptions()) {}

ByName::~ByName() noexcept(false) {
  if (unused_.empty() || options_.allow_unused || std::uncaught_exceptions() > exceptions_) return;
  std::string names;
  for (const std::string& name : unused_) names += (names.empty() ? "'" : ", '") + name + "'";
  const OriginScope origin(where_, nullptr);
  const std::string message = at_origin(text(handler_, ": no ", wanted_, " is named ", names));
  // Throwing from a destructor ends the program if a container or smart pointer calls it.
  if (!report_when_traced(message)) throw Error(message);
}

}  // namespace tracery::detail::inline handlers
