// What a file may show when only some sites are to be kept.
#pragma once

#include <tracery/infer/fit.h>

#include <functional>
#include <string>
#include <vector>

namespace tracery::detail {

// The names that are of `variables`, or none if all are kept. The others must be observed sites of
// the model, which may be empty.
std::vector<std::string> kept_variables(const std::vector<std::string>& sites,
                                        const std::vector<Variable>& variables,
                                        const std::function<void()>& model);

std::vector<std::string> names_of(const std::vector<Variable>& variables);
bool is_kept(const std::string& site, const std::vector<std::string>& sites);

}  // namespace tracery::detail
