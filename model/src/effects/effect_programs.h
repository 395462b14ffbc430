// Stages the changes of coordinates that EffectCalls makes.
#pragma once

#include <functional>
#include <vector>

#include "effects/ancestral_walk.h"
#include "effects/conditional.h"
#include "model/effects.h"

namespace tracery::detail::inline model {

// Their last argument is Centring's numbers. The model must outlive this.
class EffectPrograms {
 public:
  EffectPrograms(const ModelProgram& model, Ancestry ancestry);

  // From the standardised position to the log determinant, the position and the coupled sums. The
  // intercepts are still to be moved.
  Closure to_position() const;
  // The way back, without the log determinant.
  Closure standardise() const;
  // From the position and the standardised gradient to FactorSurvey's numbers.
  Closure survey() const;

  EffectLayout layout;

 private:
  using Step = std::function<Leaves(const Effect&, const AffineView&, const Factors&, Arrays)>;

  void add_columns(Effect& effect);
  std::vector<Type> signature(std::size_t positions) const;
  std::vector<Leaves> walk(const Array& centring, const std::vector<Leaves>& inputs,
                           const Step& step) const;
  Leaves position_and_sums(Leaves values, const std::vector<Leaves>& results,
                           std::size_t changed) const;
  Leaves prior_gradients(Arrays values) const;

  const ModelProgram& model_;
  std::vector<Effect> effects_;
  std::vector<Type> types_;  // of all latents
  std::vector<Type> effect_types_;
  Type position_{DType::f64, {0}};
};

}  // namespace tracery::detail::inline model
