// The methods `optimize`, `laplace`, `pathfinder` and `variational`.
#include <tracery/core/ops.h>
#include <tracery/fit/warnings.h>
#include <tracery/infer/svi.h>

#include <algorithm>

#include "cmdstan/columns.h"
#include "cmdstan/parameter_values.h"
#include "fit/draws.h"
#include "infer/starts.h"
#include "model/draw_seed.h"
#include "support/text.h"

namespace tracery::cli::cmdstan {
namespace {

void write_header(detail::CmdStanCsv& csv, const Job& job, const Fit& fit,
                  const Words& statistics) {
  std::vector<detail::NamedColumn> columns = real_columns(statistics);
  for (detail::NamedColumn& column : columns) column.is_integer = column.name == "converged__";
  csv.header(columns, stan_columns(job.program(), fit.variables()),
             detail::values_per_draw(fit.variables()));
}

// Each statistic has a number for each draw, or one for all.
void write_draws(detail::CmdStanCsv& csv, const Fit& fit, std::vector<Array> statistics) {
  for (Array& numbers : statistics) numbers = numbers + zeros({1, fit.draws_per_chain()});
  std::vector<Array> draws;
  for (const Variable& variable : fit.variables()) draws.push_back(fit[variable.name]);
  std::vector<double> numbers;
  std::vector<double> values;
  for (std::int64_t row = 0; row < fit.draws_per_chain(); ++row) {
    detail::read_draw(statistics, row, numbers);
    detail::read_draw(draws, row, values);
    csv.row(numbers, values);
  }
  csv.commit();
}

void report_on(const Job& job, const Fit& fit) {
  job.say(describe(fit.approximation().value()) + '\n');
  job.warn(fit.approximation().value().warnings);
}

Array log_p_of(const Job& job, const Fit& fit) {
  return job.arguments().flag("calculate_lp") ? fit.statistics()["log_p"] : Array(std::nan(""));
}

OptimizeOptions optimize_options_of(const Job& job) {
  return {.seed = job.seed_of(), .threads = job.threads(0), .log_densities = true};
}

}  // namespace

void optimize(const Job& job) {
  // Stan's codes for a small gradient, the limit on iterations, and a failure.
  constexpr double converged = 31;
  constexpr double at_limit = 40;
  constexpr double failed = -1;
  const std::unique_ptr<detail::CmdStanCsv> csv = job.open_output();
  OptimizeOptions options = optimize_options_of(job);
  options.iterations = job.arguments().count("iter");
  options.jacobian = job.arguments().flag("jacobian");
  const CompiledModel model(job, {.method = "optimize", .jacobians = options.jacobian});
  const Fit fit = detail::find_mode(*model.target, options, initial_positions(job, model));

  const Approximation& record = fit.approximation().value();
  const bool met_limit =
      job.arguments().has("iter") && std::ssize(record.losses) >= options.iterations;
  const double code = record.warnings.empty() ? converged : met_limit ? at_limit : failed;
  write_header(*csv, job, fit, {"lp__", "converged__"});
  write_draws(*csv, fit, {-record.losses.back(), code});
  report_on(job, fit);
  // The clients look for these words.
  job.say(code == failed ? "Optimization terminated with error:\n"
                         : "Optimization terminated normally:\n");
  if (code == failed)
    throw Error("Line search failed to find a mode; the file has its highest point");
  job.say(code == converged ? "  the mode was found\n" : "  the limit on iter was reached\n");
}

void laplace(const Job& job) {
  const Arguments& arguments = job.arguments();
  if (arguments.text("mode").empty()) throw Error("laplace needs mode=FILE");
  const std::unique_ptr<detail::CmdStanCsv> csv = job.open_output();
  OptimizeOptions options = optimize_options_of(job);
  options.draws = arguments.count("draws");
  options.auto_geometry = false;  // in other coordinates the mode is elsewhere
  const CompiledModel model(job, {.method = "laplace", .jacobians = arguments.flag("jacobian")});
  const std::vector<double> mode =
      unconstrained(job, model, read_parameters(job, model, arguments.text("mode")).back());
  std::vector<double> gradient(mode.size());
  if (!std::isfinite(model.target->evaluator()->log_density(mode, gradient)))
    throw Error("laplace: at the mode, " + model.target->explain(mode));

  const Fit fit = detail::run_laplace(*model.target, options, {mode});
  write_header(*csv, job, fit, {"log_p__", "log_q__"});
  write_draws(*csv, fit, {log_p_of(job, fit), fit.statistics()["log_q"]});
  report_on(job, fit);
}

void pathfinder(const Job& job) {
  const Arguments& arguments = job.arguments();
  const std::unique_ptr<detail::CmdStanCsv> csv = job.open_output();
  OptimizeOptions options = optimize_options_of(job);
  options.iterations = arguments.count("max_lbfgs_iters");
  options.paths = arguments.count("num_paths");
  options.draws = arguments.count("num_psis_draws");
  options.draws_per_path = arguments.count("num_draws");
  options.resample =
      options.paths > 1 && arguments.flag("psis_resample") && arguments.flag("calculate_lp");
  const CompiledModel model(job, {.method = "pathfinder"});

  const Fit fit =
      detail::run_pathfinder(*model.target, options, initial_positions(job, model, options.paths));
  const Values statistics = fit.statistics();
  // CmdStan has path__ too, which brms cannot read.
  write_header(*csv, job, fit, {"lp_approx__", "lp__"});
  write_draws(*csv, fit, {statistics["log_q"], log_p_of(job, fit)});
  report_on(job, fit);
}

void variational(const Job& job) {
  const Arguments& arguments = job.arguments();
  const std::unique_ptr<detail::CmdStanCsv> csv = job.open_output();
  SviOptions options{.guide = arguments.text("algorithm") == "fullrank" ? AutoGuide::full_rank
                                                                        : AutoGuide::mean_field,
                     .steps = arguments.count("variational.iter"),
                     .particles = arguments.count("grad_samples"),
                     .draws = arguments.count("output_samples"),
                     .seed = job.seed_of(),
                     .threads = job.threads(0),
                     .log_densities = true};
  const CompiledModel model(job, {.method = "variational"});
  const Target& target = *model.target;
  if (target.dimension() == 0) throw Error("variational: the program has no parameters");
  const std::unique_ptr<Evaluator> evaluator = target.evaluator();
  std::vector<double> values(detail::values_per_draw(target.variables()));
  if (arguments.has("init")) {
    evaluator->constrain(initial_positions(job, model)[0], values);
    const Values all = values_of(target.variables(), values);
    for (const Variable& parameter : model.parameters())
      options.init_values.set(parameter.name, all[parameter.name]);
  }

  const Fit fit = svi(job.model(), options);
  const Approximation& record = fit.approximation().value();
  write_header(*csv, job, fit, {"lp__", "log_p__", "log_g__"});
  csv->comment(
      detail::text("# Stepsize adaptation complete.\n# eta = ", options.learning_rate, '\n'));
  // The first row is at the guide's mean.
  detail::record_values(target, *evaluator, {options.seed, 1, 0},
                        record.estimates["auto_loc"].to_vector(), values);
  csv->row(std::array{0.0, 0.0, 0.0}, values);
  const Values statistics = fit.statistics();
  write_draws(*csv, fit, {0.0, statistics["log_p"], statistics["log_q"]});
  report_on(job, fit);
  // CmdStanPy looks for these words.
  if (std::ssize(record.losses) == options.steps)
    job.say("The algorithm may not have converged.\n");
}

}  // namespace tracery::cli::cmdstan
