#include "effects/effect_programs.h"

#include <tracery/core/ops.h>

#include <algorithm>

#include "core/interpreter.h"
#include "model/flat_vector.h"

namespace tracery::detail::inline model {
namespace {

std::int64_t vector_length(const Effect& effect, const Shape& shape) {
  return effect.axis ? shape[shape.rank() + *effect.axis] : 1;
}

std::unique_ptr<Conditional> conditional_of(const Effect& effect, const AffineView& view,
                                            const Factors& factors) {
  const bool is_short = view.has_matrix() && view.slope().shape().back() <= longest_small_vector;
  // The sites of a C++ loop can be rolled up only if they are plain ops.
  const bool is_single = !effect.is_series && factors.own_precision.size() == 1;
  if (is_short || is_single || effect.may_have_intercept)
    return column_conditional_of(effect, view, factors);
  return surveyor_of(effect, view, factors);
}

}  // namespace

EffectPrograms::EffectPrograms(const ModelProgram& model, Ancestry ancestry)
    : model_(model), effects_(std::move(ancestry.effects)), types_(argument_types(model.density)) {
  std::vector<std::size_t> starts;
  for (const Type& type : types_) {
    const std::size_t latent = starts.size();
    const std::size_t size = type.shape.elements();
    starts.push_back(position_.shape[0]);
    position_.shape[0] += type.shape.elements();
    if (ancestry.is_free[latent])
      layout.free_latents.push_back({model.coordinates[latent].name, starts.back(), size});
  }
  for (Effect& effect : effects_) {
    const std::size_t size = effect_types_.emplace_back(types_[effect.latent]).shape.elements();
    add_columns(effect);
    layout.latents.push_back({model.coordinates[effect.latent].name, starts[effect.latent], size,
                              effect.is_centred, effect.is_series && !effect.axis});
    layout.elements += size;
  }
}

// An effect whose loc is a latent has its intercept there, and needs no other.
void EffectPrograms::add_columns(Effect& effect) {
  const Shape& shape = types_[effect.latent].shape;
  const std::int64_t length = vector_length(effect, shape);
  effect.may_have_intercept = !layout.free_latents.empty() && !effect.scan && !effect.is_series &&
                              length <= longest_small_vector && shape.elements() > length &&
                              !effect.has_loc();
  if (!effect.may_have_intercept) return;
  const Array places = reshape(arange(shape.elements()), shape);
  for (std::int64_t c = 0; c < length; ++c) {
    EffectLayout::Column& column = layout.columns.emplace_back(layout.latents.size());
    for (const double place : (effect.axis ? take(places, c, *effect.axis) : places).to_vector())
      column.elements.push_back(layout.elements + static_cast<std::size_t>(place));
  }
}

Closure EffectPrograms::to_position() const {
  return stage_function(signature(1), [&](Arrays arguments) {
    const Leaves standardised = cut(arguments[0], types_);
    const auto results =
        walk(arguments[1], {standardised}, [](auto& effect, auto& view, auto& factors, Arrays x) {
          const Changed changed = conditional_of(effect, view, factors)->value(x[0]);
          return joined(Leaves{view.outward(view.without_parents(changed.values)), changed.log_det},
                        changed.sums);
        });
    Array log_det = 0.0;
    for (const Leaves& result : results) log_det += sum(result[1]);
    return joined(Leaves{log_det}, position_and_sums(standardised, results, 0));
  });
}

Closure EffectPrograms::standardise() const {
  return stage_function(signature(1), [&](Arrays arguments) {
    const Leaves values = cut(arguments[0], types_);
    const auto results =
        walk(arguments[1], {values}, [](auto& effect, auto& view, auto& factors, Arrays x) {
          const Changed changed =
              conditional_of(effect, view, factors)->standardised(view.with_parents(x[0]));
          return joined(Leaves{view.outward(x[0]), view.outward(changed.values)}, changed.sums);
        });
    return position_and_sums(values, results, 1);
  });
}

Closure EffectPrograms::survey() const {
  return stage_function(signature(2), [&](Arrays arguments) {
    const Leaves values = cut(arguments[0], types_);
    const auto results =
        walk(arguments[2], {values, cut(arguments[1], types_), prior_gradients(values)},
             [](auto& effect, auto& view, auto& factors, Arrays x) {
               const std::unique_ptr<Surveyor> normal = surveyor_of(effect, view, factors);
               const Array value = view.with_parents(x[0]);
               const Array rest = normal->gradient(x[1]) - x[2];
               Leaves rows{view.outward(x[0])};
               for (const Array& row : effect.is_centred ? normal->survey(value, rest, x[2])
                                                         : normal->survey(value, x[2], rest))
                 rows.push_back(view.outward(row));
               return rows;
             });
    Leaves rows;
    for (std::size_t k = 1; k <= 2 * FactorSurvey::per_side; ++k) {
      for (const Leaves& result : results) rows.push_back(result[k]);
    }
    return Leaves{flattened(rows)};
  });
}

std::vector<Type> EffectPrograms::signature(std::size_t positions) const {
  std::vector<Type> types(positions, position_);
  types.push_back({DType::f64, {Centring::per_element * layout.elements}});
  return types;
}

// Each of `inputs` has an array for each latent, and the first has their values.
std::vector<Leaves> EffectPrograms::walk(const Array& centring, const std::vector<Leaves>& inputs,
                                         const Step& step) const {
  std::vector<Leaves> arrays(effects_.size());
  for (std::size_t k = 0; k < Centring::per_element; ++k) {
    const Leaves row = cut(centring, effect_types_, static_cast<std::int64_t>(k * layout.elements));
    for (std::size_t e = 0; e < effects_.size(); ++e) arrays[e].push_back(row[e]);
  }
  for (const Leaves& input : inputs) {
    for (std::size_t e = 0; e < effects_.size(); ++e)
      arrays[e].push_back(input[effects_[e].latent]);
  }
  return walk_effects(model_.density, effects_, inputs[0], arrays,
                      [&](std::size_t e, const AffineView& view, Arrays given) {
                        Leaves x;
                        for (const Array& array : given) x.push_back(view.inward(array));
                        return step(effects_[e], view, Factors(x),
                                    Arrays(x).subspan(Centring::per_element));
                      });
}

// Each effect has two results, of which that one replaces its value, and then its sums.
Leaves EffectPrograms::position_and_sums(Leaves values, const std::vector<Leaves>& results,
                                         std::size_t changed) const {
  Leaves sums;
  for (std::size_t e = 0; e < effects_.size(); ++e) {
    values[effects_[e].latent] = results[e][changed];
    sums.insert(sums.end(), results[e].begin() + 2, results[e].end());
  }
  return {flattened(values), sums.empty() ? zeros({1}) : stack(sums)};
}

// For each latent, the gradient of its own site's density, whose parameters stay fixed. The site's
// equations run again on a copy of the latent, and the last of them has the density.
Leaves EffectPrograms::prior_gradients(Arrays values) const {
  const Program& program = *model_.density.program;
  const Closure priors = stage_function(types_, [&](Arrays copies) {
    Leaves known = environment<Array>(program, joined(values, model_.density.captures));
    Runner().complete(program, known, program.outputs);
    Leaves again(known.size());
    std::vector<std::size_t> owners(known.size());
    for (const Effect& effect : effects_) {
      again[program.inputs[effect.latent]] = copies[effect.latent];
      owners[program.inputs[effect.latent]] = effect.latent;
    }
    Leaves last(types_.size(), Array(0.0));
    for (const Equation& equation : program.equations) {
      Leaves operands = pick(known, equation.operands);
      std::optional<std::size_t> owner;
      for (std::size_t k = 0; k < operands.size(); ++k) {
        const ValueId id = equation.operands[k];
        if (!again[id].has_value() || !belongs_to(equation, model_.coordinates[owners[id]].name))
          continue;
        operands[k] = again[id];
        owner = owners[id];
      }
      if (!owner) continue;
      const Array result = apply_op({equation.op, operands, equation.attributes});
      again[equation.results[0]] = result;
      owners[equation.results[0]] = *owner;
      if (result.dtype() == DType::f64) last[*owner] = result;
    }
    Array total = 0.0;
    for (const Array& prior : last) total += sum(prior);
    return Leaves{total};
  });
  const Closure gradient = with_gradient(priors);
  return part(run(*gradient.program, joined(values, gradient.captures)), 1, 1 + types_.size());
}

}  // namespace tracery::detail::inline model
