// Sites as draws report them, and which of them a file may show when only some are to be kept.
#pragma once

#include <tracery/fit/variable.h>
#include <tracery/handlers/site.h>

#include <functional>
#include <string>
#include <vector>

namespace tracery::detail::inline model {

// Of a sample site that a handler is processing: with an axis for each loop around it.
Shape shape_in_trace(const Site& site);

Variable variable_of(const Site& site);
// Real, and shaped as the site's log_prob.
Variable pointwise_variable_of(const Site& site);

// The names that are of `variables`, or none if all are kept. The others must be observed sites of
// the model, which may be empty.
std::vector<std::string> kept_variables(const std::vector<std::string>& sites,
                                        const std::vector<Variable>& variables,
                                        const std::function<void()>& model);

std::vector<std::string> names_of(const std::vector<Variable>& variables);
bool is_kept(const std::string& site, const std::vector<std::string>& sites);

}  // namespace tracery::detail::inline model
