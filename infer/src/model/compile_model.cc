// A staged model as a Target: its gradient and its reported values, in machine code.
#include <tracery/core/ops.h>
#include <tracery/infer/compile_model.h>

#include "compiler/src/executable.h"
#include "compiler/src/passes/passes.h"
#include "core/src/interpreter.h"
#include "core/src/transforms/reverse.h"
#include "distributions/src/validity.h"
#include "handlers/src/stack.h"
#include "infer/src/model/gradient_program.h"
#include "infer/src/model/operation_count.h"
#include "infer/src/model/site_variable.h"

namespace tracery {
namespace detail {

Closure gradient_program(const StagedModel& model, Switches switches) {
  const std::vector<Type> types = model.coordinate_types();
  const Closure density = prepare_for_gradient(
      stage_function(types,
                     [&](Arrays coordinates) { return Leaves{model.log_density_at(coordinates)}; }),
      switches);
  return stage_function(types, [&](Arrays coordinates) {
    const Tape tape(*density.program, joined(coordinates, density.captures),
                    joined(Flags(types.size(), true), Flags(density.captures.size())));
    const std::vector<Cotangent> slopes = tape.pull_back(std::vector{Cotangent{1.0}});
    Leaves outputs = tape.outputs();
    for (std::size_t i = 0; i < types.size(); ++i) {
      outputs.push_back(or_zeros(slopes[i].value, types[i].shape));
    }
    return outputs;
  });
}

namespace {

Closure values_program(const StagedModel& model, std::vector<Variable>& variables) {
  return stage_function(model.coordinate_types(), [&](Arrays coordinates) {
    Leaves values;
    for (const Site& site : model.trace_at(coordinates)) {
      const bool is_latent = site.kind == SiteKind::sample && !site.observed;
      if (!is_latent && site.kind != SiteKind::deterministic) continue;
      variables.push_back(variable_of(site));
      values.push_back(astype(site.value, DType::f64));
    }
    return values;
  });
}

class CompiledModel final : public Target {
 public:
  explicit CompiledModel(const std::function<void()>& model)
      : model_(model),
        gradient_(gradient_program(model_)),
        values_(values_program(model_, variables_)) {
    for (const Type& type : model_.coordinate_types()) {
      starts_.push_back(starts_.back() + type.shape.elements());
    }
  }

  std::size_t dimension() const override { return starts_.back(); }
  const std::vector<Variable>& variables() const override { return variables_; }
  std::unique_ptr<Evaluator> evaluator() const override { return std::make_unique<Calls>(*this); }
  double gradient_cost() const override { return count_operations(*gradient_.closure().program); }

  std::string explain(std::span<const double> position) const override {
    Leaves coordinates;
    for (const Type& type : model_.coordinate_types()) {
      const std::size_t i = coordinates.size();
      coordinates.emplace_back(part(position, starts_[i], starts_[i + 1]), type.shape);
    }
    const Trace sites = model_.trace_at(coordinates);
    try {
      for (const Site& site : sites) check_density(site);
      std::vector<double> slopes(dimension());
      Calls(*this).log_density(position, slopes);
      for (std::size_t i = 0; i < coordinates.size(); ++i) {
        const Site& site = sites[model_.latents()[i].name];
        const OriginScope origin(site.location, &site.name);
        require_finite("the gradient",
                       Array(part(slopes, starts_[i], starts_[i + 1]), coordinates[i].shape()));
      }
    } catch (const Error& error) {
      return error.what();
    }
    return Target::explain(position);
  }

 private:
  class Calls final : public Evaluator {
   public:
    explicit Calls(const CompiledModel& model)
        : model_(model), gradient_(model.gradient_), values_(model.values_) {
      gradient_.set_result(0, &density_);
    }

    double log_density(std::span<const double> position, std::span<double> gradient) override {
      for (std::size_t i = 0; i + 1 < model_.starts_.size(); ++i) {
        gradient_.set_argument(i, position.data() + model_.starts_[i]);
        gradient_.set_result(1 + i, gradient.data() + model_.starts_[i]);
      }
      gradient_.run();
      return density_;
    }

    void constrain(std::span<const double> position, std::span<double> values) override {
      for (std::size_t i = 0; i + 1 < model_.starts_.size(); ++i) {
        values_.set_argument(i, position.data() + model_.starts_[i]);
      }
      double* next = values.data();
      for (std::size_t i = 0; i < model_.variables_.size(); ++i) {
        values_.set_result(i, next);
        next += model_.variables_[i].shape.elements();
      }
      values_.run();
    }

   private:
    const CompiledModel& model_;
    Invocation gradient_;
    Invocation values_;
    double density_ = 0;
  };

  static void require_finite(const char* what, const Array& numbers) {
    const Array bad = !isfinite(numbers);
    if (any(bad).item<bool>()) fail(what, first_position(bad), " is not finite");
  }

  static void check_density(const Site& site) {
    const OriginScope origin(site.location, &site.name);
    validate(site);
    require_finite("the log density", site.log_prob());
  }

  StagedModel model_;
  std::vector<Variable> variables_;
  Executable gradient_;
  Executable values_;
  std::vector<std::size_t> starts_{0};  // of each latent's coordinates, and their end
};

}  // namespace
}  // namespace detail

std::unique_ptr<Target> compile_model(const std::function<void()>& model) {
  return std::make_unique<detail::CompiledModel>(model);
}

}  // namespace tracery
