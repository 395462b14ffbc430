// The method `generate_quantities`.
#include "cmdstan/columns.h"
#include "cmdstan/parameter_values.h"
#include "fit/draws.h"
#include "model/draw_seed.h"
#include "support/thread_pool.h"

namespace tracery::cli::cmdstan {

void generate_quantities(const Job& job) {
  if (job.arguments().text("fitted_params").empty())
    throw Error("generate_quantities needs fitted_params=FILE");
  // Its positions are the parameters' own values, so a draw on a bound is no trouble.
  const CompiledModel model(
      job, {.method = "generate_quantities", .jacobians = false, .constrained = true});
  const Target& target = *model.target;
  const std::vector<detail::NamedColumn> columns =
      stan_columns(job.program(), target.variables(), StanVariable::Block::generated_quantities);
  if (columns.empty()) throw Error("the program has no generated quantities");

  const int chains = job.arguments().count("num_chains");
  const Words files = job.inputs("fitted_params", chains);
  const auto run_chain = [&](int chain) {
    const ConstrainedRows rows = read_parameters(job, model, files[chain]);
    std::vector<double> values(detail::values_per_draw(target.variables()));
    const std::unique_ptr<detail::CmdStanCsv> csv = job.open_output(chain);
    csv->header({}, columns, values.size());
    const std::unique_ptr<Evaluator> evaluator = target.evaluator();
    const std::uint64_t seed = job.seed_of(chain);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      detail::record_values(target, *evaluator, {seed, 0, row}, rows[row], values);
      csv->row({}, values);
    }
    csv->commit();
  };
  detail::parallel_for(chains, 1, job.threads(chains), [&](std::int64_t first, std::int64_t end) {
    for (auto chain = static_cast<int>(first); chain < end; ++chain) run_chain(chain);
  });
}

}  // namespace tracery::cli::cmdstan
