// The columns of a Stan program's variables, with Stan's names and in its order.
#pragma once

#include <tracery/stan/stan_model.h>

#include <optional>

#include "io/cmdstan_csv.h"

namespace tracery::cli::cmdstan {

// "t" for the site "t.1:2" of an array of tuples.
std::string variable_of_site(const std::string& site);

// For draws that hold the `sites` one after another. Without a block, for all of them.
std::vector<detail::NamedColumn> stan_columns(const StanModel& model,
                                              const std::vector<Variable>& sites,
                                              std::optional<StanVariable::Block> block = {});

// For numbers that come in the order of these names.
std::vector<detail::NamedColumn> real_columns(const std::vector<std::string>& names);

}  // namespace tracery::cli::cmdstan
