#include "csv/time_label.h"

#include <absl/strings/ascii.h>
#include <absl/time/civil_time.h>

#include <algorithm>
#include <span>
#include <string>

#include "csv/cells.h"

namespace tracery::detail::inline data::csv {
namespace {

using namespace std::string_view_literals;
using Order = DateStyle::Order;

// In English, German, French, Spanish, Italian, Portuguese and Dutch.
constexpr std::array months{
    " january januar jänner janvier enero gennaio janeiro januari "sv,
    " february februar février fevrier febrero febbraio fevereiro februari "sv,
    " march märz maerz mrz mars marzo março maart mrt "sv,
    " april avril abril aprile "sv,
    " may mai mayo maggio maio mei "sv,
    " june juni juin junio giugno junho "sv,
    " july juli juillet julio luglio julho "sv,
    " august août aout agosto augustus "sv,
    " september septembre septiembre settembre setembro "sv,
    " october oktober octobre octubre ottobre outubro "sv,
    " november novembre noviembre novembro "sv,
    " december dezember décembre diciembre dicembre dezembro "sv};
constexpr std::array weekdays{" monday montag lundi lunes "sv,
                              " tuesday dienstag mardi martes "sv,
                              " wednesday mittwoch mercredi miércoles "sv,
                              " thursday donnerstag jeudi jueves "sv,
                              " friday freitag vendredi viernes "sv,
                              " saturday samstag samedi sábado "sv,
                              " sunday sonntag dimanche domingo "sv};
constexpr std::string_view fillers = " st nd rd th er of de at t fy 年 月 日 년 월 일 ";

constexpr int day = 24 * 60;
constexpr int week = 7 * day;
constexpr int month = 30 * day;
constexpr int quarter = 3 * month;
constexpr int half_year = 6 * month;
struct Unit {
  std::string_view names;
  int minutes;
};
constexpr std::array units{
    Unit{" minute minutes min visit wave period session round cycle time timepoint ", 1},
    Unit{" hour hours hr hrs ", 60},
    Unit{" day days ", day},
    Unit{" week weeks wk w kw ", week},
    Unit{" month months m ", month},
    Unit{" quarter qtr q ", quarter},
    Unit{" h ", half_year},
    Unit{" year years yr ", 365 * day}};

bool lists(std::string_view words, std::string_view word) {
  return words.find(std::string(" ").append(word) += ' ') != std::string_view::npos;
}

// From 1, or 0. Three or four letters may stand for a name.
int position_of(std::string_view word, std::span<const std::string_view> names) {
  constexpr std::size_t longest_abbreviation = 5;  // in bytes, with an accent
  const bool may_be_short = word.size() >= 3 && word.size() <= longest_abbreviation;
  const std::string wanted = std::string(" ").append(word).append(may_be_short ? "" : " ");
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i].find(wanted) != std::string_view::npos) return static_cast<int>(i) + 1;
  }
  return 0;
}

bool is_letter(char c) { return absl::ascii_isalpha(c) || !absl::ascii_isascii(c); }

std::string_view take_while(std::string_view& rest, bool (*test)(char)) {
  const std::string_view run = rest.substr(0, std::ranges::find_if_not(rest, test) - rest.begin());
  rest.remove_prefix(run.size());
  return run;
}

// Of at most nine digits.
int number_of_digits(std::string_view digits) {
  int value = 0;
  for (const char digit : digits) value = 10 * value + (digit - '0');
  return value;
}

// Two digits after a colon, or -1.
int take_sixtieths(std::string_view& rest) {
  if (rest.size() < 3 || rest[0] != ':' || !is_digit(rest[1]) || !is_digit(rest[2])) return -1;
  const int value = number_of_digits(rest.substr(1, 2));
  rest.remove_prefix(3);
  return value;
}

// The seconds by which a zone is ahead of UTC. One that is only named counts as UTC.
int take_zone(std::string_view& rest) {
  std::string_view after = trimmed(rest);
  const std::string_view name = take_while(after, is_letter);
  if (name == "z" || name == "utc" ||
      (name.size() >= 3 && name.size() <= 4 && name.back() == 't' &&
       position_of(name, months) == 0)) {
    rest = after;
  }
  after = trimmed(rest);
  const int sign = consume(after, "+") ? 1 : consume(after, "-") ? -1 : 0;
  const std::string_view digits = take_while(after, is_digit);
  if (sign == 0 || (digits.size() != 2 && digits.size() != 4)) return 0;
  const int minutes =
      digits.size() == 4 ? number_of_digits(digits.substr(2)) : take_sixtieths(after);
  rest = after;
  return sign * (3600 * number_of_digits(digits.substr(0, 2)) + 60 * std::max(minutes, 0));
}

}  // namespace

TimeLabel::TimeLabel(std::string_view label) {
  constexpr std::size_t longest = 64;
  if (label.size() > longest) return;
  std::string lower(label);
  absl::AsciiStrToLower(&lower);
  for (std::string_view rest = lower; !rest.empty();) {
    if (is_letter(rest[0])) {
      if (!take_word(take_while(rest, is_letter))) return;
    } else if (!is_digit(rest[0])) {
      if (" -/.,'_"sv.find(rest[0]) == std::string_view::npos) return;
      if (separator_ == 0) separator_ = rest[0];
      rest.remove_prefix(1);
    } else if (!take_clock(rest)) {
      const std::string_view digits = take_while(rest, is_digit);
      if (digits.size() > 4 || count_ == std::ssize(numbers_)) return;
      numbers_[count_++] = {number_of_digits(digits), static_cast<int>(digits.size())};
    }
  }
  kind_ = classify();
  // In "week -2" the sign matters.
  if (kind_ == Kind::count && lower.find(" -") != std::string::npos) numbers_[0].value *= -1;
}

bool TimeLabel::take_clock(std::string_view& rest) {
  std::string_view after = rest;
  const std::string_view digits = take_while(after, is_digit);
  if (digits.size() > 2 || clock_) return false;
  int hours = number_of_digits(digits);
  const int minutes = take_sixtieths(after);
  const int seconds = take_sixtieths(after);
  double fraction = 0;
  if (seconds >= 0 && (consume(after, ".") || consume(after, ","))) {
    double place = 1;
    for (const char digit : take_while(after, is_digit)) fraction += (digit - '0') * (place /= 10);
  }
  std::string_view half = trimmed(after);
  const bool is_late = consume(half, "pm") || consume(half, "p.m.");
  if (is_late || consume(half, "am") || consume(half, "a.m.")) {
    hours = hours % 12 + (is_late ? 12 : 0);
    after = half;
  } else if (minutes < 0) {
    return false;
  }
  const int zone = take_zone(after);
  clock_ = {3600 * hours + 60 * std::max(minutes, 0) + std::max(seconds, 0) - zone, fraction};
  rest = after;
  return true;
}

bool TimeLabel::take_word(std::string_view word) {
  if (count_ > 0 ? lists(fillers, word) : word == "fy") return true;
  const auto unit = std::ranges::find_if(units, [&](Unit it) { return lists(it.names, word); });
  const int named = unit == units.end() ? position_of(word, months) : 0;
  if (unit == units.end() && named == 0) {
    weekday_ = position_of(word, weekdays);
    return weekday_ != 0;
  }
  if (month_ != 0 || unit_ != 0) return false;
  month_ = named;
  // A single letter, as in M12, is a unit only beside a year.
  if (named == 0) unit_ = word.size() == 1 ? -unit->minutes : unit->minutes;
  named_at_ = count_;
  return true;
}

TimeLabel::Kind TimeLabel::classify() {
  const auto is_year = [](Number it) { return it.digits == 4 && it.value >= 1000; };
  auto& [first, second, third] = numbers_;
  if (count_ + (month_ != 0 ? 1 : 0) == 3 && unit_ == 0) return Kind::date;
  if (clock_) return count_ == 0 && month_ == 0 && unit_ == 0 ? Kind::clock : Kind::none;
  if (count_ == 0) {
    return month_ != 0 ? Kind::month : weekday_ != 0 && unit_ == 0 ? Kind::weekday : Kind::none;
  }
  if (count_ == 1 && month_ == 0) return unit_ > 0 ? Kind::count : Kind::none;
  if (count_ == 1) {
    // Spreadsheets write a month of 2024 as Jan-24, and a day as 24-Jan.
    const bool has_short_year = named_at_ == 0 && first.digits == 2 && separator_ != ' ';
    if (!is_year(first) && !has_short_year && first.value <= 31) return Kind::day_of_year;
    second = {month_, 2};
    return Kind::part_of_year;
  }
  if (count_ != 2) return Kind::none;
  // From here on the year is the first number.
  const bool is_quarter = std::abs(unit_) == quarter;
  if (is_year(second) || (is_quarter && !is_year(first) && first.digits == 1)) {
    std::swap(first, second);
  }
  const bool has_year = is_year(first) || (is_quarter && first.digits == 2);
  return has_year && second.digits <= 3 ? Kind::part_of_year : Kind::none;
}

void TimeLabel::as_first_day() {
  const bool is_quarter = std::abs(unit_) == quarter;
  if (kind_ != Kind::part_of_year || numbers_[0].digits != 4 || !(is_quarter || unit_ == 0)) return;
  if (is_quarter) numbers_[1].value = 3 * numbers_[1].value - 2;
  numbers_[2] = {1, 1};
  month_ = 0;
  kind_ = Kind::date;
}

bool TimeLabel::needs_style() const {
  return (kind_ == Kind::date || kind_ == Kind::part_of_year) && numbers_[0].digits != 4;
}

std::optional<Time> TimeLabel::time(const DateStyle& style) const {
  const auto& [first, second, third] = numbers_;
  switch (kind_) {
    case Kind::date:
      return date(style);
    case Kind::part_of_year: {
      const int century = first.digits == 4                       ? 0
                          : 1900 + first.value < style.first_year ? 2000
                                                                  : 1900;
      return Time{1000 * (century + first.value) + second.value};
    }
    case Kind::day_of_year:
      return Time{100 * month_ + first.value};
    case Kind::month:
      return Time{month_};
    case Kind::weekday:
      return Time{weekday_};
    case Kind::clock:
      return clock_;
    case Kind::count:
      return Time{std::int64_t{unit_} * first.value};
    case Kind::none:
      break;
  }
  return std::nullopt;
}

std::optional<Time> TimeLabel::date(const DateStyle& style) const {
  const auto& [first, second, third] = numbers_;
  const bool year_leads = first.digits == 4 || (style.order == Order::year_first &&
                                                (month_ != 0 ? second : third).digits != 4);
  std::array<Number, 3> parts = numbers_;  // the year, the month and the day
  if (month_ != 0) {
    parts = {year_leads ? first : second, {month_, 2}, year_leads ? second : first};
  } else if (!year_leads) {
    if (style.order == Order::year_first) return std::nullopt;
    // Those who separate them with points put the day first.
    const bool month_leads = style.order == Order::month_first && separator_ != '.';
    parts = {third, month_leads ? first : second, month_leads ? second : first};
  }
  auto [year, digits] = parts[0];
  if (digits != 2 && digits != 4) return std::nullopt;
  if (digits == 2) year += 1900 + year < style.first_year ? 2000 : 1900;
  const absl::CivilDay date(year, parts[1].value, parts[2].value);
  if (date.month() != parts[1].value || date.day() != parts[2].value || date.year() != year) {
    return std::nullopt;
  }
  const Time clock = clock_.value_or(Time());
  return Time{(date - absl::CivilDay()) * day * 60 + clock.whole, clock.fraction};
}

}  // namespace tracery::detail::inline data::csv
