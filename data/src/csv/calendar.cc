#include "csv/calendar.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "csv/time_label.h"

namespace tracery::detail::inline data::csv {
namespace {

using Order = DateStyle::Order;

// The commonest kind among some evenly spaced labels, which spares plain text a full reading.
TimeLabel::Kind likely_kind(std::span<const std::string> labels) {
  constexpr std::size_t most_tried = 64;
  std::map<TimeLabel::Kind, std::size_t> counts;
  for (std::size_t i = 0; i < labels.size(); i += 1 + labels.size() / most_tried) {
    ++counts[TimeLabel(labels[i]).kind()];
  }
  counts.erase(TimeLabel::Kind::none);
  const auto most = std::ranges::max_element(counts, {}, [](const auto& it) { return it.second; });
  return most == counts.end() ? TimeLabel::Kind::none : most->first;
}

// The labels that are times in one style, from the earliest on.
using Reading = std::vector<std::pair<Time, std::size_t>>;

Reading read_in(const DateStyle& style, const std::vector<TimeLabel>& labels,
                TimeLabel::Kind kind) {
  Reading reading;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const std::optional<Time> time =
        labels[i].kind() == kind ? labels[i].time(style) : std::nullopt;
    if (time) reading.emplace_back(*time, i);
  }
  if (!std::ranges::is_sorted(reading)) std::ranges::sort(reading);
  return reading;
}

// Those that read the most labels.
std::vector<Reading> best_readings(const std::vector<TimeLabel>& labels, TimeLabel::Kind kind,
                                   bool may_start_with_year) {
  const bool needs_style = std::ranges::any_of(labels, &TimeLabel::needs_style);
  std::vector<Reading> best;
  for (const Order order : {Order::day_first, Order::month_first, Order::year_first}) {
    const bool has_whole = !best.empty() && best[0].size() == labels.size();
    if (has_whole && order == Order::year_first && !may_start_with_year) break;
    // Spreadsheets and POSIX put the turn of the century in different places.
    for (const int first_year : {1930, 1969}) {
      Reading reading = read_in({order, first_year}, labels, kind);
      if (!best.empty() && reading.size() > best[0].size()) best.clear();
      if (best.empty() || reading.size() == best[0].size()) best.push_back(std::move(reading));
      if (!needs_style) return best;
    }
  }
  return best;
}

// As 24-01-05 may.
bool may_start_with_year(const std::string& label) {
  return label.size() >= 8 && label[2] == '-' && label[5] == '-';
}

}  // namespace

std::optional<Chronology> chronology_of(std::span<const std::string> labels) {
  const TimeLabel::Kind kind = likely_kind(labels);
  if (kind == TimeLabel::Kind::none) return std::nullopt;
  const std::vector<TimeLabel> parsed(labels.begin(), labels.end());
  const std::vector<Reading> readings =
      best_readings(parsed, kind, std::ranges::all_of(labels, may_start_with_year));
  const Reading& reading = readings[0];
  if (reading.empty() || 2 * reading.size() < labels.size()) return std::nullopt;

  Chronology found{.are_counts = kind == TimeLabel::Kind::count};
  std::vector<std::size_t> slots;  // the places that the times take
  for (const auto& [time, label] : reading) slots.push_back(label);
  const bool is_in_text_order = std::ranges::is_sorted(slots);
  std::ranges::sort(slots);
  if (kind == TimeLabel::Kind::date && slots.size() < labels.size() &&
      (!is_in_text_order || readings.size() > 1)) {
    found.fault = Chronology::Fault::stray;
    while (found.culprit < slots.size() && slots[found.culprit] == found.culprit) ++found.culprit;
    found.other_culprit = slots[0];
    return found;
  }
  for (const Reading& other : readings) {
    const auto label = [](const auto& entry) { return entry.second; };
    const auto [mine, theirs] = std::ranges::mismatch(reading, other, {}, label, label);
    if (mine == reading.end()) continue;
    found.fault = Chronology::Fault::ambiguous;
    found.culprit = mine->second;
    found.other_culprit = theirs->second;
    return found;
  }

  found.places.resize(labels.size());
  for (std::size_t slot = 0, next = 0, places = 0; slot < labels.size(); ++slot) {
    if (next == slots.size() || slots[next] != slot) {
      found.places[slot] = places++;
      continue;
    }
    const bool repeats =
        kind == TimeLabel::Kind::date && next > 0 && reading[next].first == reading[next - 1].first;
    found.places[reading[next].second] =
        repeats ? found.places[reading[next - 1].second] : places++;
    ++next;
  }
  return found;
}

Days days_of(std::span<const std::string> labels) {
  constexpr double seconds_a_day = 86'400;
  std::vector<TimeLabel> parsed(labels.begin(), labels.end());
  for (TimeLabel& label : parsed) label.as_first_day();
  const std::vector<Reading> readings = best_readings(
      parsed, TimeLabel::Kind::date, std::ranges::all_of(labels, may_start_with_year));
  const auto in_days = [&](const Reading& reading) {
    std::vector<double> days(labels.size(), NAN);
    for (const auto& [time, label] : reading)
      days[label] = (static_cast<double>(time.whole) + time.fraction) / seconds_a_day;
    return days;
  };
  Days found{in_days(readings[0])};
  for (const Reading& reading : readings) {
    const auto differing = std::ranges::mismatch(found.days, in_days(reading)).in1;
    if (differing == found.days.end()) continue;
    return {.culprit = differing - found.days.begin(), .is_ambiguous = !std::isnan(*differing)};
  }
  return found;
}

}  // namespace tracery::detail::inline data::csv
