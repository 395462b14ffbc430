#include "errors.h"

#include <cstdlib>
#include <cstring>
#include <new>

namespace tracery::detail::inline capi {

int report_exception(char** error_msg) noexcept {
  const auto report = [&](int code, const char* message) {
    if (error_msg != nullptr) *error_msg = strdup(message);
    return code;
  };
  try {
    throw;
  } catch (const BadArgument& error) {
    return report(TRACERY_BAD_ARGUMENT, error.what());
  } catch (const std::bad_alloc&) {
    return report(TRACERY_OUT_OF_MEMORY, "out of memory; try fewer draws, chains or sites");
  } catch (const std::exception& error) {
    return report(TRACERY_FAILED, error.what());
  } catch (...) {
    return report(TRACERY_FAILED, "the model threw something that is not a std::exception");
  }
}

}  // namespace tracery::detail::inline capi

const char* tracery_version() { return TRACERY_VERSION; }

void tracery_free_error_msg(char* error_msg) { std::free(error_msg); }
