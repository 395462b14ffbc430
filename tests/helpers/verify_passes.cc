// Linked into every test program, so that each pass is verified, also in the programs that it
// starts.
#include <cstdlib>

namespace {
[[maybe_unused]] const int asked = setenv("TRACERY_VERIFY", "1", /*overwrite=*/1);
}  // namespace
