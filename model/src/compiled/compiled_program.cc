// A model's programs as a Target: its gradient and its reported values, in machine code.
#include "compiler/executable.h"
#include "model/model_program.h"

namespace tracery::detail::inline model {
namespace {

class CompiledProgram final : public Target {
 public:
  CompiledProgram(const ModelProgram& program, DensityCheck check, Switches switches)
      : coordinates_(program.coordinates),
        variables_(program.variables),
        check_(std::move(check)),
        gradient_(gradient_program(with_canonical_data(program.density), switches), switches),
        values_(with_canonical_data(program.values), switches) {
    for (const Variable& latent : coordinates_) {
      starts_.push_back(starts_.back() + latent.shape.elements());
    }
  }

  std::size_t dimension() const override { return starts_.back(); }
  const std::vector<Variable>& variables() const override { return variables_; }
  std::unique_ptr<Evaluator> evaluator() const override { return std::make_unique<Calls>(*this); }
  double gradient_cost() const override { return count_operations(*gradient_.closure().program); }

  std::string explain(std::span<const double> position) const override {
    try {
      std::vector<double> gradient(dimension());
      Calls(*this).log_density(position, gradient);
      if (check_) check_(by_latent(position), by_latent(gradient));
    } catch (const Error& error) {
      return error.what();
    }
    return Target::explain(position);
  }

 private:
  class Calls final : public Evaluator {
   public:
    explicit Calls(const CompiledProgram& model)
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

    void use_threads(int count) override { gradient_.use_threads(count); }

   private:
    const CompiledProgram& model_;
    Invocation gradient_;
    Invocation values_;
    double density_ = 0;
  };

  Leaves by_latent(std::span<const double> numbers) const {
    Leaves arrays;
    for (std::size_t i = 0; i < coordinates_.size(); ++i) {
      arrays.emplace_back(part(numbers, starts_[i], starts_[i + 1]), coordinates_[i].shape);
    }
    return arrays;
  }

  std::vector<Variable> coordinates_;
  std::vector<Variable> variables_;
  DensityCheck check_;
  Executable gradient_;
  Executable values_;
  std::vector<std::size_t> starts_{0};  // of each latent's coordinates, and their end
};

}  // namespace

std::unique_ptr<Target> compile_program(const ModelProgram& program, DensityCheck check,
                                        Switches switches) {
  return std::make_unique<CompiledProgram>(program, std::move(check), switches);
}

}  // namespace tracery::detail::inline model
