// The name, shape and labels of a site, as draws report them.
#pragma once

#include <tracery/core/shape.h>
#include <tracery/data/coords.h>

#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

// An axis of a variable.
struct Dim {
  std::string name{};                 // of its plate; empty if it has none
  std::vector<std::string> labels{};  // none, or one for each position

  friend bool operator==(const Dim&, const Dim&) = default;
};

// A latent or deterministic site, as draws report it.
struct Variable {
  std::string name{};
  Shape shape{};
  DType dtype = DType::f64;
  std::vector<Dim> dims{};  // none, or one for each axis
  bool deterministic = false;

  friend bool operator==(const Variable&, const Variable&) = default;
};

}  // namespace tracery
#pragma GCC visibility pop
