// What a file says of its run as a whole: the attributes of its root group.
#pragma once

#include <tracery/infer/fit.h>

#include <optional>

#include "io/src/netcdf/contents.h"
#include "io/src/run_notes.h"

namespace tracery::detail::netcdf {

struct Root {
  std::string model_name = "model";
  StopReason stop_reason = StopReason::completed;
  RunNotes notes{};
};

Attributes to_attributes(const Root& root);
// Nothing for a file that another program wrote. Throws an Error if they make no sense.
std::optional<Root> read_root(const Attributes& attributes);

}  // namespace tracery::detail::netcdf
