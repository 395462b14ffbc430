// The base of every exception that Tracery throws.
#pragma once

#include <stdexcept>

#pragma GCC visibility push(default)
namespace tracery {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace tracery
#pragma GCC visibility pop
