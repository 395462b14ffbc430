// Runs the steps of SVI, and makes a Fit of draws from the guide.
#include <tracery/core/ops.h>
#include <tracery/distributions/bijections.h>

#include <cmath>

#include "approximation.h"
#include "core/interpreter.h"
#include "fit/draws.h"
#include "model/draw_seed.h"
#include "option_checks.h"
#include "support/thread_pool.h"
#include "svi/trainer.h"

namespace tracery {
namespace detail::inline infer {
namespace {

RunSettings settings_of(const SviOptions& options, bool has_auto_guide) {
  RunSettings settings{.seed = options.seed,
                       .options = {{"steps", text(options.steps)},
                                   {"particles", text(options.particles)},
                                   {"learning_rate", text(options.learning_rate)},
                                   {"final_learning_rate", text(options.final_learning_rate)},
                                   {"schedule", text(name_of(options.schedule))}}};
  if (has_auto_guide) settings.options["guide"] = name_of(options.guide);
  if (options.rank) settings.options["rank"] = text(*options.rank);
  if (options.clip_norm) settings.options["clip_norm"] = text(*options.clip_norm);
  return settings;
}

// The model's sites at draws from the guide, on all of the data.
class Sampler {
 public:
  Sampler(const std::function<void()>& model, const std::function<void()>& guide,
          SviOptions options, const CentredTarget* centred, bool weighs)
      : options_(without_analytic_terms(std::move(options))),
        weighs_(weighs),
        staged_(model, guide, options_, centred, SviInputs::Data::whole,
                [&](const GuideDraw& draw, SviInputs& inputs) { return outputs_of(draw, inputs); }),
        executable_(restage(staged_.closure, Runner())) {}

  // `params` are unconstrained.
  Fit fit(const Values& params, int count, Approximation record, RunSettings settings,
          bool was_stopped) const {
    std::vector<double> flat;
    for (const auto& [name, param] : staged_.inputs.params()) {
      if (!params.contains(name) || params[name].shape() != param.input.shape()) {
        throw Error("svi: the param '" + name + "' must not depend on the size of a subsample");
      }
      flat.insert(flat.end(), params[name].reals().begin(), params[name].reals().end());
    }
    std::vector<NewArray> stacks;
    Leaves draws;
    for (const Variable& site : variables_) {
      draws.push_back(stacks.emplace_back(Type{site.dtype, Shape{count} + site.shape}).array);
    }
    std::vector<double> log_weights(count);
    std::vector<double> log_p(count);
    SviCall call(executable_, staged_.inputs, flat);
    call.use_threads(threads_or_processors(options_.threads));
    mcmc::RandomStream random(options_.seed, 1);
    for (std::int64_t draw = 0; draw < count; ++draw) {
      for (std::size_t i = 0; i < stacks.size(); ++i) {
        call.set_result(i, stacks[i].words + draw * variables_[i].shape.elements());
      }
      call.set_result(stacks.size(), &log_weights[draw]);
      call.set_seed(draw_seed(options_.seed, 0, draw));
      call.set_result(stacks.size() + 1, &log_p[draw]);
      call.run(random);
    }
    if (weighs_)
      judge_weights(log_weights,
                    "Its spreads may be too narrow. Try a richer --guide, or sample with NUTS.",
                    record);
    Fit fit = fit_of_draws(variables_, draws, std::move(record), std::move(settings), was_stopped);
    if (weighs_ && options_.log_densities)
      fit = with_log_densities(fit, std::move(log_p), log_weights);
    return weighs_ ? with_log_weights(fit, std::move(log_weights)) : fit;
  }

 private:
  static SviOptions without_analytic_terms(SviOptions options) {
    options.analytic_kl = false;
    return options;
  }

  Leaves outputs_of(const GuideDraw& draw, SviInputs& inputs) {
    const Array seed = draw.model.generates() ? inputs.seed() : Array();
    const Trace sites = draw.model.trace_at(draw.coordinates, {}, seed);
    std::vector<Variable> all;
    for (const Site& site : sites) {
      if (!draw.model.reports(site) && site.kind != SiteKind::param) continue;
      all.push_back(draw.model.variable_of(site));
    }
    variables_ = Selection(all, options_.sites, options_.coords).variables();
    Leaves outputs;
    for (const Variable& variable : variables_) outputs.push_back(sites[variable.name].value);
    outputs.push_back(weighs_ ? draw.elbo : Array(0.0));
    outputs.push_back(weighs_ && options_.log_densities
                          ? draw.model.log_density_at(draw.coordinates)
                          : Array(0.0));
    return outputs;
  }

  SviOptions options_;
  bool weighs_;
  std::vector<Variable> variables_;
  StagedDraw staged_;
  Executable executable_;
};

Fit run_svi(const std::function<void()>& model, const std::function<void()>& guide,
            const SviOptions& options) {
  options.validate();
  const GuideCoordinates coordinates =
      guide ? GuideCoordinates() : GuideCoordinates(model, options);
  const CentredTarget* centred = coordinates.centred();
  Trainer trainer(model, guide, options, centred);
  const auto& params = trainer.inputs().params();
  const bool is_point = !guide && !params.contains("auto_scale");
  // With subsamples, weights would take a pass over all of the data for each draw.
  const Sampler sampler(model, guide, options, centred,
                        !is_point && !trainer.inputs().subsamples());

  Approximation record{.method = guide ? "SVI with the model's own guide"
                                       : text("SVI with a ", name_of(options.guide), " guide"),
                       .noisy_losses = true};
  bool goes_on = true;
  while (goes_on && std::ssize(record.losses) < options.steps &&
         !options.stop_token.stop_requested()) {
    goes_on = trainer.step();
    record.losses.push_back(trainer.loss());
  }
  const bool was_stopped = goes_on && std::ssize(record.losses) < options.steps;
  if (was_stopped || (goes_on && options.schedule == Schedule::plateau)) {
    record.warnings.push_back(
        text("Warning: SVI had not converged after ", record.losses.size(),
             " steps.\n  Allow more --steps, and look at the loss in a --report."));
  }
  if (trainer.skipped_steps() > 0) {
    record.warnings.push_back(
        text("Warning: ", trainer.skipped_steps(), " of ", record.losses.size(),
             " steps had no finite loss and gradient, and were left out.\n  Try a lower "
             "--learning-rate, and check that the guide stays within the model's support."));
  }

  Values unconstrained;
  std::span<const double> numbers = trainer.params();
  for (const auto& [name, param] : params) {
    unconstrained.set(name, {part(numbers, 0, param.input.size()), param.input.shape()});
    record.estimates.set(name, biject_to(param.constraint)(unconstrained[name]));
    numbers = numbers.subspan(param.input.size());
  }
  if (!guide) describe_auto_guide(options.guide, centred, record.estimates);
  const Fit fit = sampler.fit(unconstrained, is_point ? 1 : options.draws, std::move(record),
                              settings_of(options, /*has_auto_guide=*/!guide), was_stopped);
  return centred != nullptr ? centred->described(fit) : fit;
}

}  // namespace
}  // namespace detail::inline infer

std::string_view name_of(AutoGuide guide) {
  constexpr std::array names{"delta", "mean-field", "low-rank", "full-rank"};
  if (static_cast<std::size_t>(guide) < names.size()) return names[static_cast<std::size_t>(guide)];
  throw Error("svi: guide must be one of the values of AutoGuide");
}

std::string_view name_of(Schedule schedule) {
  constexpr std::array names{"plateau", "constant", "exponential", "cosine"};
  if (static_cast<std::size_t>(schedule) < names.size())
    return names[static_cast<std::size_t>(schedule)];
  throw Error("svi: schedule must be one of the values of Schedule");
}

void SviOptions::validate() const {
  const detail::OptionCheck require{"svi"};
  const auto positive = [&](const char* name, double value) {
    require(value > 0 && std::isfinite(value), name, "finite and above 0", value);
  };
  name_of(guide);
  name_of(schedule);
  if (rank) require.at_least(1, "rank", *rank);
  require.at_least(1, "steps", steps);
  require.at_least(1, "particles", particles);
  require.at_least(1, "draws", draws);
  require.at_least(0, "threads", threads);
  positive("learning_rate", learning_rate);
  positive("final_learning_rate", final_learning_rate);
  positive("tolerance", tolerance);
  if (clip_norm) positive("clip_norm", *clip_norm);
  require(beta1 >= 0 && beta1 < 1, "beta1", "at least 0 and below 1", beta1);
  require(beta2 >= 0 && beta2 < 1, "beta2", "at least 0 and below 1", beta2);
}

Fit svi(const std::function<void()>& model, const SviOptions& options) {
  return detail::run_svi(model, {}, options);
}

Fit svi(const std::function<void()>& model, const std::function<void()>& guide,
        const SviOptions& options) {
  if (!guide) throw Error("svi: the guide is empty");
  if (!options.init_values.empty()) {
    throw Error("svi: init_values are for automatic guides; your own starts from its params");
  }
  return detail::run_svi(model, guide, options);
}

}  // namespace tracery
