// The methods `log_prob` and `diagnose`, which show the log density and its gradient.
#include <tracery/core/ops.h>

#include <algorithm>
#include <iomanip>

#include "cmdstan/columns.h"
#include "cmdstan/parameter_values.h"
#include "support/text.h"

namespace tracery::cli::cmdstan {
namespace {

mcmc::Starts unconstrained_positions(const Job& job, const CompiledModel& model) {
  const std::string& free = job.arguments().text("unconstrained_params");
  const std::string& constrained = job.arguments().text("constrained_params");
  if (free.empty() == constrained.empty())
    throw Error("log_prob needs either unconstrained_params=FILE or constrained_params=FILE");
  mcmc::Starts positions;
  if (free.empty()) {
    for (const std::vector<double>& row : read_parameters(job, model, constrained))
      positions.push_back(unconstrained(job, model, row));
    return positions;
  }
  const Array given = astype(Data::read(free)["params_r"], DType::f64);
  const Array rows = given.rank() == 2 ? given : reshape(given, {1, given.size()});
  const auto dimension = static_cast<std::int64_t>(model.target->dimension());
  if (given.rank() > 2 || rows.shape()[1] != dimension) {
    throw Error(detail::text("params_r in '", free, "' has shape ", given.shape(),
                             ", but the model has ",
                             detail::counted(dimension, "unconstrained parameter")));
  }
  for (std::int64_t row = 0; row < rows.shape()[0]; ++row)
    positions.push_back(rows[row].to_vector());
  return positions;
}

// As in CmdStan, the names go through each parameter by columns, and the numbers in the order of
// the coordinates.
std::vector<detail::NamedColumn> gradient_columns(const CompiledModel& model) {
  const std::vector<Variable> parameters = model.parameters();
  Words names;
  for (const detail::StagedModel::Latent& latent : model.staged.latents()) {
    const Shape& own = std::ranges::find(parameters, latent.name, &Variable::name)->shape;
    const Shape& shape = own.elements() == latent.shape.elements() ? own : latent.shape;
    for (std::int64_t column = 0; column < shape.elements(); ++column)
      names.push_back(detail::column_of("g_" + latent.name, shape, column).name);
  }
  return real_columns(names);
}

template <class... Cells>
std::string gradient_row(const Cells&... cells) {
  return (detail::text(' ', std::setw(15), cells) + ...);
}

}  // namespace

void log_prob(const Job& job) {
  const std::unique_ptr<detail::CmdStanCsv> csv = job.open_output();
  const CompiledModel model(job,
                            {.method = "log_prob", .jacobians = job.arguments().flag("jacobian")});
  std::vector<double> gradient(model.target->dimension());
  csv->header(real_columns({"lp__"}), gradient_columns(model), gradient.size());
  const std::unique_ptr<Evaluator> evaluator = model.target->evaluator();
  evaluator->use_threads(std::max(job.threads(1), 1));
  for (const std::vector<double>& position : unconstrained_positions(job, model)) {
    const double density = evaluator->log_density(position, gradient);
    if (!std::isfinite(density)) job.warn({"Warning: " + model.target->explain(position)});
    csv->row({&density, 1}, gradient);
  }
  csv->commit();
}

void test_gradient(const Job& job) {
  const std::unique_ptr<detail::CmdStanCsv> csv = job.open_output();
  const CompiledModel model(job, {.method = "diagnose"});
  const std::vector<double> position = initial_positions(job, model)[0];
  const std::unique_ptr<Evaluator> evaluator = model.target->evaluator();
  std::vector<double> gradient(position.size());
  std::vector<double> unused(position.size());
  Words lines{"", detail::text(" Log probability=", evaluator->log_density(position, gradient)), "",
              gradient_row("param idx", "value", "model", "finite diff", "error")};
  const double step = job.arguments().real("epsilon");
  std::int64_t failures = 0;
  for (std::size_t i = 0; i < position.size(); ++i) {
    const auto density_at = [&](double offset) {
      std::vector<double> moved = position;
      moved[i] += offset;
      return evaluator->log_density(moved, unused);
    };
    const double slope = (density_at(step) - density_at(-step)) / (2 * step);
    if (!(std::abs(gradient[i] - slope) <= job.arguments().real("error"))) ++failures;
    lines.push_back(gradient_row(i, position[i], gradient[i], slope, gradient[i] - slope));
  }
  for (const std::string& line : lines) {
    job.say(line + '\n');
    csv->comment("# " + line + '\n');
  }
  csv->commit();
  if (failures > 0) {
    throw Error("the gradient differs from finite differences by more than error=" +
                job.arguments().text("error") + " in " + detail::counted(failures, "coordinate"));
  }
}

}  // namespace tracery::cli::cmdstan
