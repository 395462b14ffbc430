// Sets of values: the supports of distributions and the domains of their parameters.
#pragma once

#include <tracery/core/trees.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

class Constraint {
 public:
  // Saved treedefs hold these numbers, so a new kind goes last.
  enum class Kind : std::uint8_t {
    anything,       // even NaN: for what is checked in another way
    real,           // finite
    extended_real,  // anything but NaN
    positive,
    nonnegative,
    greater_than,  // bounds belong to their sets
    less_than,
    interval,
    unit_interval,
    simplex,
    ordered_vector,  // ties included
    positive_ordered_vector,
    zero_sum,
    lower_cholesky,
    corr_cholesky,
    positive_definite,
    corr_matrix,
    boolean,
    integer,
    nonnegative_integer,
    integer_greater_than,
    integer_interval,
    circular,  // an interval whose ends are one point
    zero_sum_groups,
  };

  constexpr Constraint() = default;
  constexpr explicit Constraint(Kind kind, int independent_axes = 0)
      : kind_(kind), independent_axes_(independent_axes) {}
  // A bound that the kind lacks is an Array without a value.
  Constraint(Kind kind, const Array& lower, const Array& upper, int independent_axes = 0,
             int zero_sum_axes = 1, std::vector<std::int64_t> groups = {});

  Kind kind() const { return kind_; }
  const Array& lower() const { return lower_; }
  const Array& upper() const { return upper_; }
  // The number of last axes that make up one value, and how many of those were independent.
  int event_rank() const;
  int independent_axes() const { return independent_axes_; }
  // Of a zero_sum set: along how many of the last axes its values sum to zero.
  int zero_sum_axes() const { return zero_sum_axes_; }
  // Of a zero_sum_groups set: the group of each entry.
  std::vector<std::int64_t> groups() const;
  bool is_discrete() const;

  // Whether each value belongs to the set.
  Array check(const Operand& value) const;

 private:
  Kind kind_ = Kind::real;
  int independent_axes_ = 0;
  int zero_sum_axes_ = 1;
  Array lower_;
  Array upper_;
  Array groups_;
};

// Completes "it must be ...": "positive", "between 0 and 2".
std::string to_string(const Constraint& constraint);

namespace constraints {

inline const Constraint real{Constraint::Kind::real};
inline const Constraint real_vector{Constraint::Kind::real, 1};
inline const Constraint extended_real{Constraint::Kind::extended_real};
inline const Constraint positive{Constraint::Kind::positive};
inline const Constraint nonnegative{Constraint::Kind::nonnegative};
inline const Constraint unit_interval{Constraint::Kind::unit_interval};
inline const Constraint simplex{Constraint::Kind::simplex};
inline const Constraint ordered_vector{Constraint::Kind::ordered_vector};
inline const Constraint positive_ordered_vector{Constraint::Kind::positive_ordered_vector};
inline const Constraint lower_cholesky{Constraint::Kind::lower_cholesky};
inline const Constraint corr_cholesky{Constraint::Kind::corr_cholesky};
inline const Constraint positive_definite{Constraint::Kind::positive_definite};
inline const Constraint corr_matrix{Constraint::Kind::corr_matrix};
inline const Constraint integer{Constraint::Kind::integer};
inline const Constraint boolean{Constraint::Kind::boolean};
inline const Constraint nonnegative_integer{Constraint::Kind::nonnegative_integer};
inline const Constraint counts_vector{Constraint::Kind::nonnegative_integer, 1};

// Bounds may be symbolic, and so depend on other latents. An infinite one is no bound.
Constraint greater_than(const Operand& lower);
Constraint less_than(const Operand& upper);
Constraint interval(const Operand& lower, const Operand& upper);
// The same numbers as the interval, but a sampler may pass from one end to the other.
Constraint circular(const Operand& lower, const Operand& upper);
Constraint integer_greater_than(const Operand& lower);
Constraint integer_interval(const Operand& lower, const Operand& upper);
// Arrays that sum to zero along each of their last `axes` axes.
Constraint zero_sum(int axes = 1);
// Vectors whose entries sum to zero within each group. Groups count from 0, and entries of -1 are
// free.
Constraint zero_sum_within(const Operand& groups);
// Takes `axes` more of the last axes as one value.
Constraint independent(const Constraint& base, int axes);

}  // namespace constraints

namespace detail::inline distributions {
struct ConstraintLayout {
  Constraint::Kind kind;
  int independent_axes;
  int zero_sum_axes = 1;
  std::vector<std::int64_t> groups{};

  friend bool operator==(const ConstraintLayout&, const ConstraintLayout&) = default;
  std::size_t hash() const { return static_cast<std::size_t>(kind) * 16 + independent_axes; }
  std::string serialize() const;
  static ConstraintLayout deserialize(std::string_view bytes);
};
std::ostream& operator<<(std::ostream& out, const ConstraintLayout& layout);
}  // namespace detail::inline distributions

template <>
struct tree::Node<Constraint> {
  static constexpr const char* name = "Constraint";
  using Children = std::tuple<std::optional<Array>, std::optional<Array>>;
  using Aux = tracery::detail::ConstraintLayout;
  static std::pair<Children, Aux> flatten(const Constraint& constraint);
  static Constraint unflatten(const Aux& layout, const Children& bounds);
  static std::vector<Key> keys(const Aux& layout);
};

}  // namespace tracery
#pragma GCC visibility pop
