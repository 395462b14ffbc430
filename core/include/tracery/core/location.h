// Positions in the user's source, for error messages and staged programs.
#pragma once

#pragma GCC visibility push(default)
namespace tracery {

struct Location {
  const char* file = nullptr;
  int line = 0;

  // As a default argument, gives the position of the call. Unlike std::source_location, the
  // built-ins work with every pairing of compiler and standard library.
  static constexpr Location current(const char* file = __builtin_FILE(),
                                    int line = __builtin_LINE()) {
    return {file, line};
  }
};

namespace detail::inline core {
// Makes `where` the position of the ops that follow on this thread, unless it is inside Tracery.
void note_location(Location where);
}  // namespace detail::inline core

}  // namespace tracery
#pragma GCC visibility pop
