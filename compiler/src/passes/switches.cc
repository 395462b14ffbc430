#include "compiler/switches.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <tracery/support/error.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

namespace tracery::detail::inline compiler {

Switches Switches::all_but(std::string_view names) {
  const std::vector<std::string> known(pass_names.begin(), pass_names.end());
  const std::vector<std::string> listed = absl::StrSplit(absl::AsciiStrToLower(std::string(names)),
                                                         absl::ByAnyChar(", "), absl::SkipEmpty());
  Switches switches;
  for (const std::string& name : listed) {
    const auto found = std::ranges::find(known, name);
    if (found == known.end()) {
      throw Error("TRACERY_SKIP_PASSES: there is no pass \"" + name + "\"; the passes are " +
                  absl::StrJoin(known, ", "));
    }
    switches = switches.without(static_cast<Pass>(found - known.begin()));
  }
  return switches;
}

Switches Switches::from_environment() {
  const char* names = std::getenv("TRACERY_SKIP_PASSES");
  return all_but(names == nullptr ? "" : names);
}

}  // namespace tracery::detail::inline compiler
