// Values of the parameters that a user gives: `init`, a mode, and the draws of an earlier run.
#pragma once

#include "cmdstan/job.h"
#include "infer/run.h"

namespace tracery::cli::cmdstan {

// Each has the parameters one after another, in row-major order.
using ConstrainedRows = std::vector<std::vector<double>>;

// Every row of a Stan CSV file, or the one of a JSON or R file. All parameters must be there.
ConstrainedRows read_parameters(const Job& job, const CompiledModel& model,
                                const std::string& file);
Values values_of(const std::vector<Variable>& parameters, std::span<const double> row);
std::vector<double> unconstrained(const Job& job, const CompiledModel& model,
                                  std::span<const double> row);

// An unconstrained position for each chain, as `init` asks.
mcmc::Starts initial_positions(const Job& job, const CompiledModel& model, int chains = 1);

}  // namespace tracery::cli::cmdstan
