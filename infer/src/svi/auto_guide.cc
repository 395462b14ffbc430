// Normal guides over all of a model's unconstrained coordinates.
#include <tracery/core/ops.h>
#include <tracery/distributions/distributions.h>

#include <cmath>

#include "handlers/handling.h"
#include "model/initial_values.h"
#include "svi/guides.h"

namespace tracery::detail::inline infer {
namespace {

constexpr double first_scale = 0.1;
constexpr std::int64_t most_full_rank_dimensions = 5000;

// What is optimised is relative to the scales, and to the dimension, so that one learning rate
// suits all of it.
Array relative_to(const Array& scale, const Array& factor) {
  return expand_dims(scale, -1) * factor;
}
Array lower_factor(const Array& scale, const Array& mixing) {
  return relative_to(scale, eye(scale.size()) + tril(mixing, -1) / std::sqrt(scale.size()));
}
Array shared_factor(const Array& scale, const Array& mixing) {
  return relative_to(scale, mixing / std::sqrt(mixing.shape().back()));
}

Array first_location(const std::function<void()>& model, const StagedModel& staged,
                     const SviOptions& options) {
  Leaves parts;
  for (const Type& type : staged.coordinate_types()) parts.push_back(zeros(type.shape));
  if (!options.init_values.empty()) {
    const auto whole = [&] {
      const OnProcess all_rows(forget_subsample);
      model();
    };
    parts = initial_coordinates(whole, staged.latents(),
                                {.caller = "svi", .given = options.init_values, .radius = 0},
                                rng::key(0));
  }
  for (Array& part : parts) part = reshape(part, {part.size()});
  return parts.empty() ? zeros({0}) : concatenate(parts);
}

// A draw, and the guide's log density there.
std::pair<Array, Array> draw_around(const Array& loc, const SviOptions& options,
                                    SviInputs& inputs) {
  const std::int64_t size = loc.size();
  if (options.guide == AutoGuide::delta || size == 0) return {loc, 0.0};
  const Array log_scale = inputs.param("auto_scale", full({size}, std::log(first_scale)));
  const Array scale = exp(log_scale);
  const Array noise = rng::normal(inputs.key("auto"), {size});
  if (options.guide == AutoGuide::mean_field) {
    return {loc + scale * noise, sum(Normal().log_prob(noise) - log_scale)};
  }
  if (options.guide == AutoGuide::low_rank) {
    const std::int64_t rank =
        std::min<std::int64_t>(size, options.rank.value_or(std::lround(std::sqrt(size))));
    const Array factor = shared_factor(scale, inputs.param("auto_cov_factor", zeros({size, rank})));
    const Array draw =
        loc + scale * noise + matmul(factor, rng::normal(inputs.key("shared"), {rank}));
    return {draw, LowRankMultivariateNormal(loc, factor, square(scale)).log_prob(draw)};
  }
  if (size > most_full_rank_dimensions) {
    throw Error(text("svi: the model has ", size, " coordinates, past the limit of ",
                     most_full_rank_dimensions, " for a full-rank guide. Use a low-rank one"));
  }
  const Array lower = lower_factor(scale, inputs.param("auto_scale_tril", zeros({size, size})));
  const Array draw = loc + matmul(lower, noise);
  // Leaving out the score, whose mean is zero, leaves no noise once the guide is the posterior
  // (Roeder, Wu and Duvenaud 2017).
  const Array slope = stop_gradient(solve_triangular(lower, noise, {.transpose = true}));
  return {draw, stop_gradient(sum(Normal().log_prob(noise) - log_scale)) -
                    dot(slope, draw - stop_gradient(draw))};
}

}  // namespace

StagedModel stage_for_svi(const std::function<void()>& model, SviInputs& inputs, bool jacobians) {
  return StagedModel(
      [&] {
        const OnProcess supplied([&](Site& site) { inputs.supply(site); });
        model();
      },
      {.method = "SVI", .inside_stage = true, .jacobians = jacobians, .whole_plates = true});
}

GuideDraw draw_from_auto_guide(const std::function<void()>& model, const SviOptions& options,
                               SviInputs& inputs) {
  const StagedModel staged = stage_for_svi(model, inputs, options.guide != AutoGuide::delta);
  for (const auto& [name, param] : inputs.params()) {
    if (!name.starts_with("auto_")) continue;
    throw Error("svi: names that start with auto_ are the guide's; rename the param '" + name +
                "'");
  }
  const auto [draw, log_density] = draw_around(
      inputs.param("auto_loc", first_location(model, staged, options)), options, inputs);
  Leaves coordinates;
  std::int64_t start = 0;
  for (const Type& type : staged.coordinate_types()) {
    coordinates.push_back(reshape(draw.slice(start, start + type.shape.elements()), type.shape));
    start += type.shape.elements();
  }
  return {staged, coordinates, staged.log_density_at(coordinates) - log_density};
}

void describe_auto_guide(AutoGuide guide, Values& params) {
  if (!params.contains("auto_scale")) return;
  Array scale = exp(params["auto_scale"]);
  if (guide == AutoGuide::low_rank) {
    params.set("auto_cov_factor", shared_factor(scale, params["auto_cov_factor"]));
  } else if (guide == AutoGuide::full_rank) {
    params.set("auto_scale_tril", lower_factor(scale, params["auto_scale_tril"]));
    scale = sqrt(sum(square(params["auto_scale_tril"]), -1));
  }
  params.set("auto_scale", scale);
}

}  // namespace tracery::detail::inline infer
