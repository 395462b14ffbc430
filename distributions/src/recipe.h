// How a family that has state is saved in a treedef, and made again. One without state is saved as
// its name and those of its parameters.
#pragma once

#include <tracery/distributions/family.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace tracery::detail::inline distributions {

using SharedFamily = std::shared_ptr<const Family>;
using Families = std::vector<SharedFamily>;

// The arguments of a family's constructor. What a kind holds is part of the saved format.
struct Recipe {
  std::string kind{};
  Families parts{};
  std::vector<std::int64_t> numbers{};  // none is negative
  std::vector<std::string> words{};

  // These throw an Error if a damaged recipe lacks it.
  const SharedFamily& part(std::size_t index) const;
  std::int64_t number(std::size_t index) const;
  bool flag(std::size_t index) const { return number(index) != 0; }
  Shape shape() const;  // of all the numbers
};

class HasRecipe {
 public:
  virtual ~HasRecipe() = default;
  virtual Recipe recipe() const = 0;
};

// Each is defined beside its family. The table of recipe.cc says which kinds go to which.
SharedFamily make_gated(const Recipe& recipe);
SharedFamily make_either(const Recipe& recipe);
SharedFamily make_independent(const Recipe& recipe);
SharedFamily make_masked(const Recipe& recipe);
SharedFamily make_censored(const Recipe& recipe);
SharedFamily make_interval_censored(const Recipe& recipe);
SharedFamily make_mixture(const Recipe& recipe);
SharedFamily make_transformed(const Recipe& recipe);
SharedFamily make_truncated(const Recipe& recipe);
SharedFamily make_folded(const Recipe& recipe);
SharedFamily make_flat(const Recipe& recipe);
SharedFamily make_ordered(const Recipe& recipe);
SharedFamily make_spatial(const Recipe& recipe);

// The library's own families without state, so that a program need not have used one to restore it.
Families built_in_families();

}  // namespace tracery::detail::inline distributions
