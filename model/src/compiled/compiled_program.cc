// A model's programs as a Target: its gradient and its reported values, in machine code.
#include <tracery/core/shaping.h>

#include <mutex>

#include "compiled/compiled_effects.h"
#include "compiler/executable.h"
#include "core/interpreter.h"
#include "model/flat_vector.h"
#include "model/model_program.h"

namespace tracery::detail::inline model {
namespace {

// With a site for each row, separate arguments and results would each cost code and a pointer a
// call.
constexpr std::size_t most_separate_arrays = 32;

// Joins the first `count` arguments.
Closure of_one_vector(const Closure& closure, std::size_t count) {
  const std::vector<Type> arguments = argument_types(closure);
  const std::span types = std::span(arguments).first(count);
  if (types.size() <= most_separate_arrays) return closure;
  Type all{DType::f64, {0}};
  for (const Type& type : types) all.shape[0] += type.shape.elements();
  std::vector<Type> fewer{all};
  fewer.insert(fewer.end(), arguments.begin() + std::ssize(types), arguments.end());
  return stage_function(fewer, [&](Arrays in) {
    return run(*closure.program,
               joined(joined(cut(in[0], types), in.subspan(1)), closure.captures));
  });
}

Closure as_one_vector(const Closure& closure) {
  if (closure.program->outputs.size() <= most_separate_arrays) return closure;
  return stage_function(argument_types(closure), [&](Arrays arguments) {
    return Leaves{flattened(run(*closure.program, joined(arguments, closure.captures)))};
  });
}

// Where each of these values starts when they follow one another.
std::vector<std::size_t> starts_of(const std::vector<Type>& types) {
  std::vector<std::size_t> starts{0};
  for (const Type& type : types) starts.push_back(starts.back() + type.shape.elements());
  return starts;
}

class CompiledProgram final : public Target, public HasEffects {
 public:
  CompiledProgram(const ModelProgram& program, DensityCheck check, Switches switches)
      : program_{program.coordinates, program.variables, with_canonical_data(program.density)},
        generates_(program.generates()),
        switches_(switches),
        check_(std::move(check)),
        gradient_(
            gradient_program(of_one_vector(program_.density, program.coordinates.size()), switches),
            switches),
        values_(as_one_vector(
                    of_one_vector(with_canonical_data(program.values), program.coordinates.size())),
                switches),
        starts_(starts_of(argument_types(gradient_.closure()))),
        value_starts_(
            starts_of(pick(values_.closure().program->types, values_.closure().program->outputs))) {
  }

  std::size_t dimension() const override { return starts_.back(); }
  const std::vector<Variable>& variables() const override { return program_.variables; }
  std::unique_ptr<Evaluator> evaluator() const override { return std::make_unique<Calls>(*this); }
  bool generates() const override { return generates_; }
  // A solution that oscillates also fits the data roughly at a wrong period.
  bool has_traps() const override {
    return contains_op(*program_.density.program, [](Op op) { return op == Op::ode_flow; });
  }
  double gradient_cost() const override { return count_operations(*gradient_.closure().program); }

  const Effects* effects() const override {
    std::call_once(effects_compiled_, [&] { effects_ = compile_effects(program_, switches_); });
    return effects_.get();
  }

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
      if (model.generates_) values_.set_argument(model.starts_.size() - 1, &seed_);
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
      generate(position, 0, values);
    }

    void generate(std::span<const double> position, std::uint64_t seed,
                  std::span<double> values) override {
      seed_ = static_cast<Word>(seed);
      for (std::size_t i = 0; i + 1 < model_.starts_.size(); ++i) {
        values_.set_argument(i, position.data() + model_.starts_[i]);
      }
      for (std::size_t i = 0; i + 1 < model_.value_starts_.size(); ++i) {
        values_.set_result(i, values.data() + model_.value_starts_[i]);
      }
      values_.run();
    }

    void use_threads(int count) override { gradient_.use_threads(count); }

   private:
    const CompiledProgram& model_;
    Invocation gradient_;
    Invocation values_;
    double density_ = 0;
    Word seed_ = 0;
  };

  Leaves by_latent(std::span<const double> numbers) const {
    Leaves arrays;
    for (const Variable& latent : program_.coordinates) {
      arrays.emplace_back(part(numbers, 0, latent.shape.elements()), latent.shape);
      numbers = numbers.subspan(arrays.back().size());
    }
    return arrays;
  }

  ModelProgram program_;  // without its values
  bool generates_;
  Switches switches_;
  DensityCheck check_;
  Executable gradient_;
  Executable values_;
  std::vector<std::size_t> starts_;  // of each argument among the coordinates, and their end
  std::vector<std::size_t> value_starts_;
  mutable std::once_flag effects_compiled_;
  mutable std::unique_ptr<Effects> effects_;
};

}  // namespace

std::unique_ptr<Target> compile_program(const ModelProgram& program, DensityCheck check,
                                        Switches switches) {
  return std::make_unique<CompiledProgram>(program, std::move(check), switches);
}

}  // namespace tracery::detail::inline model
