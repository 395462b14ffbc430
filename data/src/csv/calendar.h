// Puts labels that are dates, times or periods in the order of the calendar.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tracery::detail::inline data::csv {

struct Chronology {
  enum class Fault {
    none,
    ambiguous,  // it is not known which of the two culprits is the earlier
    stray,      // the first culprit is no date of the kind that the second is
  };

  // The place of each label, from 0 and without gaps. Two spellings of one date share a place.
  std::vector<std::size_t> places{};
  bool are_counts = false;  // such as "week 10", or "5 min", which may also be a number with a unit
  Fault fault = Fault::none;
  std::size_t culprit = 0;
  std::size_t other_culprit = 0;
};

// Nothing unless most of the labels are times. They differ, and come in the order of their text,
// in which those that are no times keep their places.
std::optional<Chronology> chronology_of(std::span<const std::string> labels);

struct Days {
  std::vector<double> days{};            // since 1970-01-01, for each label
  std::optional<std::size_t> culprit{};  // a label that is no date, or that could be two
  bool is_ambiguous = false;
};

Days days_of(std::span<const std::string> labels);

}  // namespace tracery::detail::inline data::csv
