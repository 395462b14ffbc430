#include "compiled/compiled_effects.h"

#include <tracery/core/ops.h>

#include <algorithm>

#include "compiler/executable.h"
#include "core/interpreter.h"
#include "effects/effect_programs.h"

namespace tracery::detail::inline model {
namespace {

class CompiledEffects final : public Effects {
 public:
  CompiledEffects(const EffectPrograms& programs, Switches switches)
      : layout_(programs.layout),
        to_position_(programs.to_position()),
        split_(split_gradient(prepare_for_gradient(to_position_, switches))),
        forward_(split_.forward, switches),
        backward_(split_.backward, switches),
        standardise_(programs.standardise(), switches),
        survey_(programs.survey(), switches) {}

  const EffectLayout& layout() const override { return layout_; }
  double cost() const override {
    return count_operations(*forward_.closure().program) +
           count_operations(*backward_.closure().program);
  }
  std::unique_ptr<EffectCalls> calls() const override { return std::make_unique<Calls>(*this); }

  std::pair<Array, Array> to_position(const Centring& centring,
                                      const Array& standardised) const override {
    const Leaves arguments{standardised, array(centring.numbers)};
    const Leaves results = run(*to_position_.program, joined(arguments, to_position_.captures));
    Array position = results[1];
    for (const auto& [column, coordinate, weight] : centring.intercepts)
      position = position.at(coordinate).add(-weight * results[2][column]);
    return {position, results[0]};
  }

 private:
  class Calls final : public EffectCalls {
   public:
    explicit Calls(const CompiledEffects& code)
        : forward_(code.forward_),
          backward_(code.backward_),
          standardise_(code.standardise_),
          survey_(code.survey_),
          sums_(std::max<std::size_t>(1, code.layout_.columns.size())) {
      forward_.set_result(0, &log_det_);
      forward_.set_result(2, sums_.data());
      backward_.set_argument(1, sums_.data());
      standardise_.set_result(1, sums_.data());
      const Program& program = *code.forward_.closure().program;
      for (std::size_t k = 3; k < program.outputs.size(); ++k) {
        Word* residual =
            residuals_.emplace_back(program.types[program.outputs[k]].shape.elements()).data();
        forward_.set_result(k, residual);
        backward_.set_argument(k - 1, residual);
      }
    }

    double to_position(const Centring& centring, std::span<const double> standardised,
                       std::span<double> position) override {
      call(forward_, {standardised.data(), centring.numbers.data()}, 1, position);
      for (const auto& [column, coordinate, weight] : centring.intercepts)
        position[coordinate] -= weight * sums_[column];
      return log_det_;
    }

    void pull_back(const Centring& centring, std::span<const double> gradient,
                   std::span<double> standardised) override {
      std::ranges::fill(sums_, 0);
      for (const auto& [column, coordinate, weight] : centring.intercepts)
        sums_[column] -= weight * gradient[coordinate];
      call(backward_, {gradient.data()}, 0, standardised);
    }

    void standardise(const Centring& centring, std::span<const double> position,
                     std::span<double> standardised) override {
      call(standardise_, {position.data(), centring.numbers.data()}, 0, standardised);
      for (const auto& [column, coordinate, weight] : centring.intercepts)
        standardised[coordinate] += weight * sums_[column];
    }

    void survey(const Centring& centring, std::span<const double> position,
                std::span<const double> gradient, FactorSurvey& found) override {
      call(survey_, {position.data(), gradient.data(), centring.numbers.data()}, 0, found.numbers);
    }

   private:
    static void call(Invocation& code, std::initializer_list<const double*> arguments,
                     std::size_t place, std::span<double> result) {
      for (std::size_t k = 0; const double* argument : arguments) code.set_argument(k++, argument);
      code.set_result(place, result.data());
      code.run();
    }

    Invocation forward_;
    Invocation backward_;
    Invocation standardise_;
    Invocation survey_;
    std::vector<std::vector<Word>> residuals_;
    std::vector<double> sums_;  // or their cotangents
    double log_det_ = 0;
  };

  EffectLayout layout_;
  Closure to_position_;
  SplitGradient split_;
  Executable forward_;
  Executable backward_;
  Executable standardise_;
  Executable survey_;
};

}  // namespace

bool may_have_effects(const ModelProgram& model) { return !find_effects(model).empty(); }

std::unique_ptr<Effects> compile_effects(const ModelProgram& model, Switches switches) {
  Ancestry ancestry = in_ancestral_order(model.density, find_effects(model));
  if (ancestry.effects.empty()) return nullptr;
  return std::make_unique<CompiledEffects>(EffectPrograms(model, std::move(ancestry)), switches);
}

}  // namespace tracery::detail::inline model
