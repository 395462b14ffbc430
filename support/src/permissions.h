// Gives a new file the access rights of the one that it replaces.
#pragma once

#include <string>

#include "support/files.h"

namespace tracery::detail::inline support {

// Copies the owner, the group, the access control list and the mode, as far as that is allowed.
// What cannot be copied makes the file more private, never less. Does nothing if `from` is missing.
void copy_permissions(const std::string& from, const Descriptor& to);

}  // namespace tracery::detail::inline support
