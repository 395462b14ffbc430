#pragma once

#include <gmock/gmock.h>
#include <tracery/support/error.h>

namespace tracery::testing {

// Matches a callable that throws an Error whose message holds each of the parts.
template <class... Parts>
auto fails_with(const Parts&... parts) {
  return ::testing::ThrowsMessage<Error>(::testing::AllOf(::testing::HasSubstr(parts)...));
}

}  // namespace tracery::testing
