// Exceptions become codes and messages at the C interface.
#pragma once

#include <tracery/c_api.h>
#include <tracery/support/error.h>

#include <string>

namespace tracery::detail::inline capi {

class BadArgument : public Error {
 public:
  using Error::Error;
};

template <class T>
T* given(T* pointer, const char* name) {
  if (pointer == nullptr) throw BadArgument(std::string("the argument '") + name + "' is NULL");
  return pointer;
}

// The code of the exception that is being handled.
int report_exception(char** error_msg) noexcept;

template <class Work>
int guarded(char** error_msg, const Work& work) noexcept {
  try {
    work();
    return TRACERY_OK;
  } catch (...) {
    return report_exception(error_msg);
  }
}

}  // namespace tracery::detail::inline capi
