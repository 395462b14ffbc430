// Finds the latents of a log density that have an affine view, by following each through the ops.
#pragma once

#include <optional>
#include <vector>

#include "model/model_program.h"

namespace tracery::detail::inline model {

// One op on the way from a latent to its view.
struct Link {
  const Equation* equation = nullptr;
  Shape shape{};                  // of what goes in
  bool is_first = true;           // that is the op's first operand
  std::optional<ValueId> side{};  // the other operand
  bool varies = false;            // which depends on a latent
  bool in_body = false;           // of the effect's scan

  Op op() const { return equation->op; }
  bool is_matrix() const { return op() == Op::matmul || op() == Op::solve_lower; }
  bool is_scale() const { return varies && op() != Op::add && op() != Op::subtract; }
};

// A term that the data see only in a sum with an effect, and that is one number for each element.
struct Parent {
  ValueId table = 0;
  std::optional<ValueId> scale{};  // one number, which multiplies the table
  Array entries{};                 // of the table, by element; no value if it has only one
};

struct Effect {
  std::size_t latent = 0;  // among the program's inputs
  bool is_centred = false;
  std::vector<Link> links{};
  const Equation* scan = nullptr;  // that has the latent, or its view so far, as a series
  std::optional<int> axis{};       // from the end, along which matrices mix its elements
  bool is_series = false;          // its view depends on its earlier elements
  std::vector<Parent> parents{};
  bool may_have_intercept = false;

  // A view with a fixed scale is left to the metric, unless it is a series.
  bool matters() const;
  bool has_loc() const;  // that depends on a latent
  void shorten(std::size_t count);
};

// In the order of the latents. Their sides may still depend on latents that come later. They point
// into the program.
std::vector<Effect> find_effects(const ModelProgram& model);

// Whether an equation is a part of the density of the site with that name.
bool belongs_to(const Equation& equation, const std::string& site);

}  // namespace tracery::detail::inline model
