#pragma once

namespace tracery::detail {

// Marks a plate whose members are spread over ranks, and the sites in it. Its setting is the
// plate's name.
inline constexpr const char* sharded_hint = "sharded";

}  // namespace tracery::detail
