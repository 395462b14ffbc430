#pragma once

#include <tracery/support/error.h>

#include "core/origin.h"

namespace tracery::detail::inline infer {

// Throws "CALLER: NAME must be RANGE, but is VALUE".
struct OptionCheck {
  const char* caller;

  template <class T>
  void operator()(bool holds, const char* name, const char* range, T value) const {
    if (!holds) throw Error(text(caller, ": ", name, " must be ", range, ", but is ", value));
  }
  void at_least(int least, const char* name, int value) const {
    (*this)(value >= least, name, text("at least ", least).c_str(), value);
  }
};

}  // namespace tracery::detail::inline infer
