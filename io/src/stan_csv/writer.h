// Writes a finished fit whose settings are known, which a Fit does not hold.
#pragma once

#include <tracery/infer/nuts.h>
#include <tracery/io/stan_csv.h>

namespace tracery::detail {

std::string write_stan_csv(const std::string& folder, const Fit& fit, const StanCsvOptions& options,
                           const NutsOptions& settings);

}  // namespace tracery::detail
