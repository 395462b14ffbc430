// What a file says of its run as a whole: the attributes of its root group.
#pragma once

#include <tracery/fit/fit.h>

#include <optional>

#include "netcdf/contents.h"
#include "run_notes.h"

namespace tracery::detail::inline io::netcdf {

struct Root {
  std::string model_name = "model";
  StopReason stop_reason = StopReason::completed;
  RunNotes notes{};
};

Attributes to_attributes(const Root& root);
// Nothing for a file that another program wrote. Throws an Error if they make no sense.
std::optional<Root> read_root(const Attributes& attributes);

}  // namespace tracery::detail::inline io::netcdf
