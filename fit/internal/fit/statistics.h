// The names under which a fit's settings and the statistics of its draws are stored and shown.
#pragma once

#include <tracery/core/array.h>
#include <tracery/fit/fit.h>

#include <array>
#include <cstdint>
#include <string_view>
#include <variant>

namespace tracery::detail::inline fit {

// Calls `visit` with the name of each common setting, and that setting of each of `all`.
template <class Visit, class... Settings>
void for_each_setting(const Visit& visit, Settings&... all) {
  visit("seed", all.seed...);
  visit("warmup", all.warmup...);
  visit("draws", all.draws...);
  visit("thin", all.thin...);
  visit("target_accept", all.target_accept...);
  visit("max_tree_depth", all.max_tree_depth...);
  visit("kernel", all.kernel...);
  visit("adapt", all.adapt...);
}

// A number in a struct, by name.
template <class Record>
struct Member {
  const char* name;
  std::variant<double Record::*, int Record::*, std::int64_t Record::*, bool Record::*> pointer;
  const char* stan_name = nullptr;  // of its column, where Stan has one

  bool is_real() const { return pointer.index() == 0; }
  double of(const Record& record) const {
    return std::visit([&](auto field) { return static_cast<double>(record.*field); }, pointer);
  }
};

// In the order of Stan's columns.
inline constexpr std::array<Member<DrawStats>, 7> draw_stats_members{{
    {"lp", &DrawStats::lp, "lp__"},
    {"acceptance_rate", &DrawStats::accept_stat, "accept_stat__"},
    {"step_size", &DrawStats::step_size, "stepsize__"},
    {"tree_depth", &DrawStats::tree_depth, "treedepth__"},
    {"n_steps", &DrawStats::leapfrog_steps, "n_leapfrog__"},
    {"diverging", &DrawStats::divergent, "divergent__"},
    {"energy", &DrawStats::energy, "energy__"},
}};

// Whether Fit::with_statistics takes it.
bool is_free_statistic_name(std::string_view name);

}  // namespace tracery::detail::inline fit
