// Reads one label as a date, a time of day or a period.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tracery::detail::inline data::csv {

struct Time {
  std::int64_t whole = 0;  // in seconds for dates and clocks
  double fraction = 0;

  friend auto operator<=>(const Time&, const Time&) = default;
};

// What a label such as 01/02/03 does not say.
struct DateStyle {
  enum class Order { day_first, month_first, year_first };

  Order order;
  int first_year;  // the earliest that two digits can mean
};

class TimeLabel {
 public:
  // Only times of one kind can be compared.
  enum class Kind {
    none,
    date,          // with or without a time of day
    part_of_year,  // Jan 2024, Q1 2024, 2024-W5
    day_of_year,   // 5 March
    month,
    weekday,
    clock,
    count,  // week 10, 3 months
  };

  explicit TimeLabel(std::string_view label);

  Kind kind() const { return kind_; }
  // Makes a month or a quarter of some year the date of its first day.
  void as_first_day();
  // Whether its time can depend on the style.
  bool needs_style() const;
  // Nothing if it is no time in that style.
  std::optional<Time> time(const DateStyle& style) const;

 private:
  struct Number {
    int value = 0;
    int digits = 0;
  };

  bool take_clock(std::string_view& rest);
  bool take_word(std::string_view word);
  Kind classify();
  std::optional<Time> date(const DateStyle& style) const;

  Kind kind_ = Kind::none;
  std::array<Number, 3> numbers_{};
  int count_ = 0;
  char separator_ = 0;  // the first
  int month_ = 0;       // from its name
  int weekday_ = 0;
  int named_at_ = 0;  // how many numbers come before the name of the month or the unit
  int unit_ = 0;      // in minutes
  std::optional<Time> clock_;
};

}  // namespace tracery::detail::inline data::csv
