// How a fit is laid out in groups, for the writer and the reader. docs/netcdf.md describes it.
#pragma once

#include <tracery/fit/fit.h>

#include <array>
#include <string>
#include <variant>

#include "fit/statistics.h"

namespace tracery::detail::inline io::netcdf {

// Attributes of a site or coordinate that netCDF could not call by its own name,
inline constexpr const char* name_attribute = "original_name";
// and of a deterministic site.
inline constexpr const char* deterministic_attribute = "deterministic";

inline constexpr const char* chain_dim = "chain";
inline constexpr const char* draw_dim = "draw";

inline constexpr const char* posterior_group = "posterior";
inline constexpr const char* predictions_group = "predictions";
inline constexpr const char* likelihood_group = "log_likelihood";
inline constexpr const char* stats_group = "sample_stats";
inline constexpr const char* sampler_group = "sampler";
// Each fit of the surplus has these three groups too, after a prefix.
inline constexpr std::string_view surplus_prefix = "surplus_";
inline std::string prefix_of_surplus(std::size_t index) {
  return std::string(surplus_prefix) + std::to_string(index + 1) + "_";
}

// The sampler group has these for each chain.
inline constexpr std::array<Member<ChainRecord>, 7> chain_members{{
    {"id", &ChainRecord::id},
    {"warmup_seconds", &ChainRecord::warmup_seconds},
    {"sampling_seconds", &ChainRecord::sampling_seconds},
    {"transitions", &ChainRecord::transitions},
    {"leapfrog_steps", &ChainRecord::leapfrog_steps},
    {"divergences", &ChainRecord::divergences},
    {"depth_limited", &ChainRecord::depth_limited},
}};

inline constexpr std::array<Member<Adaptation>, 2> adaptation_members{{
    {"step_size", &Adaptation::step_size},
    {"overshoots", &Adaptation::overshoots},
}};

// The rest of the sampler group. Chains with less than the longest are padded with NaN.
inline constexpr const char* diagonal_field = "inverse_metric";      // [chain, coordinate]
inline constexpr const char* weights_field = "metric_weight";        // [chain, term]
inline constexpr const char* directions_field = "metric_direction";  // [chain, term, coordinate]

}  // namespace tracery::detail::inline io::netcdf
