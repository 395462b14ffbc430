// A summary as a table of text that stays short however many elements there are.
#pragma once

#include <tracery/infer/summary.h>

#include <string>

namespace tracery::cli {

std::string summary_table(const Summary& summary);

}  // namespace tracery::cli
