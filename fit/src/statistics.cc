#include "fit/statistics.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <string>
#include <vector>

#include "support/text.h"

namespace tracery {

bool detail::fit::is_free_statistic_name(std::string_view name) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  const auto is_allowed = [&](char c) {
    return is_letter(c) || (c >= '0' && c <= '9') || c == '_';
  };
  const auto is_taken = [&](const Member<DrawStats>& member) {
    return name == member.name || text(name, "__") == member.stan_name;
  };
  return !name.empty() && is_letter(name[0]) && std::ranges::all_of(name, is_allowed) &&
         name != "chain" && name != "draw" && std::ranges::none_of(draw_stats_members, is_taken);
}

Fit Fit::with_statistics(const Values& statistics) const {
  const Shape layout{std::ssize(chains_), draws_per_chain_};
  Fit described = *this;
  for (const auto& [name, values] : statistics) {
    if (!detail::is_free_statistic_name(name)) {
      throw Error(
          detail::text("Fit: '", name, "' cannot name a statistic. Use letters, digits and ",
                       "underscores, and not the name of an axis or of a sampler's statistic"));
    }
    if (values.shape() != layout) {
      throw Error(detail::text("Fit: the statistic '", name, "' has shape ", values.shape(),
                               ", not ", layout));
    }
    described.statistics_.set(name, astype(values, DType::f64));
  }
  return described;
}

Values Fit::statistics() const {
  if (std::ranges::any_of(chains_, [](const auto& chain) { return chain.stats.empty(); }))
    return statistics_;
  Values all;
  for (const auto& member : detail::draw_stats_members) {
    std::vector<double> values;
    for (const ChainRecord& chain : chains_) {
      for (const DrawStats& stats : chain.stats) values.push_back(member.of(stats));
    }
    const bool is_flag = std::holds_alternative<bool DrawStats::*>(member.pointer);
    all.set(member.name, astype(Array(std::move(values), {std::ssize(chains_), draws_per_chain_}),
                                member.is_real() ? DType::f64
                                : is_flag        ? DType::boolean
                                                 : DType::i64));
  }
  for (const auto& [name, values] : statistics_) all.set(name, values);
  return all;
}

}  // namespace tracery
