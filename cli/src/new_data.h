// Prepares a new table for prediction.
#pragma once

#include <tracery/infer/fit.h>
#include <tracery/io/data.h>

#include <cstdint>
#include <optional>

namespace tracery::cli {

// Gives each column of categories the codes that it had in the fit, whose labels are those of its
// plates or of the `fitted` data. If new labels are allowed, they follow the old. A column that
// cannot be recoded becomes an error for the model that asks for it.
void align_labels(Data& data, const Fit& fit, Data fitted, bool allows_new);

// The length that the data's vectors share, if they do.
std::optional<std::int64_t> rows_of(Data data);

}  // namespace tracery::cli
