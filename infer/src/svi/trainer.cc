#include "svi/trainer.h"

#include <algorithm>
#include <cmath>

#include "core/staging.h"
#include "model/model_program.h"
#include "optimize/widths.h"
#include "support/thread_pool.h"
#include "svi/adam.h"

namespace tracery::detail::inline infer {
namespace {

constexpr int most_skipped_in_a_row = 100;
constexpr int skipped_by_chance = 20;  // after more in a row, the params are to blame

std::vector<double> first_params(const SviInputs& inputs) {
  std::vector<double> params;
  for (const auto& [name, param] : inputs.params()) {
    params.insert(params.end(), param.start.reals().begin(), param.start.reals().end());
  }
  if (!params.empty()) return params;
  throw Error("svi: there is nothing to fit: neither a param, nor a latent for an automatic guide");
}

// That param's entries among those of all; none if there is no such param.
auto part_of(const SviInputs& inputs, std::string_view name, Adam::Numbers& all) {
  Eigen::Index first = 0;
  for (const auto& [own, param] : inputs.params()) {
    if (own == name) return all.segment(first, param.input.size());
    first += param.input.size();
  }
  return all.segment(0, 0);
}

// For probes far from anywhere that the steps would go, so an error there counts as no density.
class FunctionEvaluator final : public Evaluator {
 public:
  using Density = std::function<double(std::span<const double>, std::span<double>)>;

  explicit FunctionEvaluator(Density density) : density_(std::move(density)) {}

  double log_density(std::span<const double> position, std::span<double> gradient) override {
    try {
      return density_(position, gradient);
    } catch (const Error&) {
      return NAN;
    }
  }
  void constrain(std::span<const double> position, std::span<double> values) override {
    std::ranges::copy(position, values.begin());
  }

 private:
  Density density_;
};

Closure slopes_in_params(const StagedDraw& elbo) {
  Closure gradient = gradient_program(elbo.closure);
  auto program = std::make_shared<Program>(*gradient.program);
  program->outputs.resize(1 + elbo.inputs.params().size());
  gradient.program = program;
  return gradient;
}

}  // namespace

StagedDraw::StagedDraw(const std::function<void()>& model, const std::function<void()>& guide,
                       const SviOptions& options, const CentredTarget* centred,
                       SviInputs::Data data, const Outputs& outputs)
    : inputs(*Stage::innermost(), data) {
  const Leaves results = outputs(guide ? draw_from_guide(model, guide, options.analytic_kl, inputs)
                                       : draw_from_auto_guide(model, options, centred, inputs),
                                 inputs);
  closure = stage.finish(inputs.all(), results);
  if (!all_concrete(closure.captures))
    fail("svi cannot run inside a staged function, on its symbolic arrays");
}

struct Trainer::Climb {
  Climb(const SviOptions& options, const std::vector<double>& start)
      : params(Eigen::Map<const Adam::Numbers>(start.data(), std::ssize(start))),
        adam(options, params.size()) {}

  Adam::Numbers params;
  Adam::Numbers gradient{params.size()};
  Adam::Numbers slopes{params.size()};  // of one particle
  Adam adam;
};

Trainer::Trainer(const std::function<void()>& model, const std::function<void()>& guide,
                 const SviOptions& options, const CentredTarget* centred)
    : options_(options),
      elbo_(model, guide, options, centred, SviInputs::Data::subsampled,
            [](const GuideDraw& draw, SviInputs& /*inputs*/) { return Leaves{draw.elbo}; }),
      executable_(slopes_in_params(elbo_)),
      climb_(std::make_unique<Climb>(options, first_params(elbo_.inputs))),
      call_(executable_, elbo_.inputs, params()),
      random_(options.seed, 0) {
  call_.use_threads(threads_or_processors(options.threads));
  call_.set_result(0, &value_);
  std::size_t result = 1;
  double* next = climb_->slopes.data();
  for (const auto& [name, param] : elbo_.inputs.params()) {
    call_.set_result(result++, next);
    next += param.input.size();
  }
  if (options.schedule == Schedule::plateau) fit_to_widths();
}

// Where a param is very sensitive, as the coefficient of an income is, the usual first step or the
// usual spread of an automatic guide would take the density past all bounds.
void Trainer::fit_to_widths() {
  constexpr double widths_a_spread = 10;
  constexpr double widths_a_unit = 100;
  const Adam::Numbers start = climb_->params;
  part_of(elbo_.inputs, "auto_scale", climb_->params).setConstant(log_scale_of_a_point);
  FunctionEvaluator one_draw([&](std::span<const double> params, std::span<double> slopes) {
    std::ranges::copy(params, climb_->params.begin());
    mcmc::RandomStream same = random_;
    call_.run(same);
    std::ranges::copy(climb_->slopes, slopes.begin());
    return value_;
  });
  const Iterate here(one_draw, climb_->params.matrix());
  Adam::Numbers widths = Adam::Numbers::Ones(start.size());
  if (here.is_finite()) widths = widths_at(one_draw, here, Widths(start.size())).values;

  climb_->params = start;
  if (auto log_scales = part_of(elbo_.inputs, "auto_scale", climb_->params);
      log_scales.size() > 0) {
    log_scales =
        log_scales.min((widths_a_spread * part_of(elbo_.inputs, "auto_loc", widths)).log());
  }
  climb_->adam.set_units((widths_a_unit * widths).min(1));
}

Trainer::~Trainer() = default;

std::span<const double> Trainer::params() const {
  return {climb_->params.data(), static_cast<std::size_t>(climb_->params.size())};
}

bool Trainer::estimate() {
  const double share = 1.0 / options_.particles;
  loss_ = 0;
  for (int particle = 0; particle < options_.particles; ++particle) {
    call_.run(random_);
    loss_ -= share * value_;
    if (!std::isfinite(value_ + climb_->slopes.square().sum())) return false;
    if (particle == 0) climb_->gradient.setZero();
    climb_->gradient += share * climb_->slopes;
  }
  return true;
}

bool Trainer::step() {
  if (estimate()) {
    skipped_in_a_row_ = 0;
    return climb_->adam.step(climb_->params, climb_->gradient, loss_);
  }
  ++skipped_;
  loss_ = NAN;
  if (++skipped_in_a_row_ >= std::min(most_skipped_in_a_row, options_.steps)) explain_failure();
  if (skipped_in_a_row_ > skipped_by_chance) retreat();
  return true;
}

// The steps may have been too long, or an automatic guide too wide.
void Trainer::retreat() {
  climb_->adam.step_back(climb_->params);
  part_of(elbo_.inputs, "auto_scale", climb_->params) -= 1;
}

void Trainer::explain_failure() const {
  std::string cause = "its gradient is not finite";
  try {
    require_finite_density(elbo_.closure, call_.arguments());
  } catch (const Error& error) {
    cause = error.what();
  }
  throw Error(text(
      "svi: ", skipped_in_a_row_, " steps in a row had no finite loss and gradient. Try a lower ",
      "learning rate, other initial values, or a guide with the model's support. At the last, ",
      cause));
}

}  // namespace tracery::detail::inline infer
