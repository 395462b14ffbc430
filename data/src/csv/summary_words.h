// The words by which tables name their rows of totals and other statistics.
#pragma once

#include <string_view>

namespace tracery::detail::inline data::csv {

enum class SummaryWord {
  none,
  possible,  // such as "All", "Max" or "Average", which may also name an observation
  total,     // which hardly may
};

SummaryWord summary_word_in(std::string_view label);

}  // namespace tracery::detail::inline data::csv
