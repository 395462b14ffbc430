// The diagnostics of a single array of draws.
#include <tracery/infer/diagnostics.h>

#include <string>

#include "infer/src/diagnostics/element_analyzer.h"

namespace tracery {
namespace {

detail::ElementAnalyzer analyzer_for(const std::string& function, const Array& draws) {
  if (draws.rank() != 2) {
    throw Error(function + ": needs draws of shape [chain, draw], not " + to_string(draws.shape()));
  }
  return detail::ElementAnalyzer(draws.shape()[0], draws.shape()[1]);
}

}  // namespace

Diagnostics diagnose(const Array& draws) {
  return analyzer_for("diagnose", draws).summarize(draws.to_vector(), {});
}

double split_rhat(const Array& draws) {
  return analyzer_for("split_rhat", draws).split_rhat(draws.to_vector());
}

}  // namespace tracery
