// Normal guides over all of a model's unconstrained coordinates.
#include <tracery/core/ops.h>
#include <tracery/distributions/distributions.h>

#include <cmath>

#include "handlers/handling.h"
#include "model/flat_vector.h"
#include "model/initial_values.h"
#include "model/model_program.h"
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
  return parts.empty() ? zeros({0}) : flattened(parts);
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
  // (Roeder, Wu and Duvenaud 2017). Of a point, that score would swamp the model's gradient.
  const Array slope = stop_gradient(where(log_scale < log_scale_of_a_point / 2, 0.0,
                                          solve_triangular(lower, noise, {.transpose = true})));
  return {draw, stop_gradient(sum(Normal().log_prob(noise) - log_scale)) -
                    dot(slope, draw - stop_gradient(draw))};
}

// The spread of each of the model's coordinates, for independent moves of these sizes. Coordinates
// share a probe, with random signs, once there are many.
Array own_spreads(const CentredTarget& centred, const Array& loc, const Array& scale) {
  const std::int64_t probes = std::min<std::int64_t>(loc.size(), 200);
  const Array signs = where(rng::uniform(rng::key(0), loc.shape()) < 0.5, -1.0, 1.0);
  Array squares = 0.0;
  for (std::int64_t k = 0; k < probes; ++k) {
    const Array probe = where(arange(loc.size()) % probes == k, signs * scale, 0.0);
    squares += square(squeeze(centred.own_directions(loc, expand_dims(probe, 1)), 1));
  }
  return sqrt(squares);
}

// To first order about the guide's centre.
void restate_in_own_coordinates(const CentredTarget& centred, Values& params) {
  const Array loc = params["auto_loc"];
  params.set("auto_loc", centred.own_position(loc).first);
  if (params.contains("auto_scale_tril")) {
    const Array root = centred.own_directions(loc, params["auto_scale_tril"]);
    params.set("auto_scale_tril", cholesky(matmul(root, transpose(root))));
    params.set("auto_scale", sqrt(sum(square(root), -1)));
    return;
  }
  params.set("auto_scale", own_spreads(centred, loc, params["auto_scale"]));
  if (params.contains("auto_cov_factor"))
    params.set("auto_cov_factor", centred.own_directions(loc, params["auto_cov_factor"]));
}

}  // namespace

GuideCoordinates::GuideCoordinates(const std::function<void()>& model, const SviOptions& options) {
  if (!options.auto_geometry || options.guide == AutoGuide::delta) return;
  std::vector<double> start;
  try {
    const StagedModel staged(model);
    if (!may_have_effects(program_of(staged))) return;
    target_ = compile_staged(staged);
    if (!options.init_values.empty()) start = first_location(model, staged, options).to_vector();
  } catch (const Error&) {
    return;  // a sampler cannot take it; SVI may, and else will say why not
  }
  centred_ =
      CentredTarget::of(*target_, {start, options.seed, options.threads, options.stop_token});
}

StagedModel stage_for_svi(const std::function<void()>& model, SviInputs& inputs, bool jacobians) {
  return StagedModel(
      [&] {
        const OnProcess supplied([&](Site& site) { inputs.supply(site); });
        model();
      },
      {.method = "SVI", .inside_stage = true, .jacobians = jacobians, .whole_plates = true});
}

GuideDraw draw_from_auto_guide(const std::function<void()>& model, const SviOptions& options,
                               const CentredTarget* centred, SviInputs& inputs) {
  const StagedModel staged = stage_for_svi(model, inputs, options.guide != AutoGuide::delta);
  for (const auto& [name, param] : inputs.params()) {
    if (!name.starts_with("auto_")) continue;
    throw Error("svi: names that start with auto_ are the guide's; rename the param '" + name +
                "'");
  }
  Array first = first_location(model, staged, options);
  if (centred != nullptr && !options.init_values.empty())
    first = array(centred->standardised(first.reals()));
  auto [draw, log_density] = draw_around(inputs.param("auto_loc", first), options, inputs);
  if (centred != nullptr) {
    const auto [own, log_det] = centred->own_position(draw);
    draw = own;
    log_density -= log_det;
  }
  const Leaves coordinates = cut(draw, staged.coordinate_types());
  return {staged, coordinates, staged.log_density_at(coordinates) - log_density};
}

void describe_auto_guide(AutoGuide guide, const CentredTarget* centred, Values& params) {
  if (!params.contains("auto_scale")) return;
  Array scale = exp(params["auto_scale"]);
  if (guide == AutoGuide::low_rank) {
    params.set("auto_cov_factor", shared_factor(scale, params["auto_cov_factor"]));
  } else if (guide == AutoGuide::full_rank) {
    params.set("auto_scale_tril", lower_factor(scale, params["auto_scale_tril"]));
    scale = sqrt(sum(square(params["auto_scale_tril"]), -1));
  }
  params.set("auto_scale", scale);
  if (centred != nullptr) restate_in_own_coordinates(*centred, params);
}

}  // namespace tracery::detail::inline infer
