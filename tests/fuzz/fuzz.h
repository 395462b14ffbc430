// What a fuzz target defines, and how it reports a fault.
#pragma once

#include <tracery/support/error.h>

#include <stdexcept>
#include <string_view>

namespace tracery::fuzz {

// Reads the bytes and uses the result. Refusing them with an Error is fine. Any other exception, a
// crash, a leak, a hang or a huge allocation is a finding.
void read(std::string_view bytes);

inline void expect(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

// False if `work` throws an Error.
template <class Work>
bool succeeds(const Work& work) {
  try {
    work();
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace tracery::fuzz
