// The sizes from which, or up to which, a pass applies. The tests take programs to both sides of
// each.
#pragma once

#include <cstdint>

namespace tracery::detail::inline compiler {

// reroll_loops takes so many terms of a sum, or parts of an array, for the turns of a loop.
inline constexpr std::int64_t fewest_rerolled_turns = 16;
// Larger arrays are worth a loop each, and would have to be copied to be stacked.
inline constexpr std::int64_t widest_rerolled_value = 256;
inline constexpr std::int64_t shortest_forwarded_array = 16;
inline constexpr std::int64_t fewest_pooled_rows = 128;
inline constexpr std::int64_t fewest_tabulated_calls = 32;
// narrow_lookups computes only the picked entries of an array that has so many for each of them.
inline constexpr std::int64_t fewest_entries_a_pick = 4;
// A lookup and its gradient take as long as so many entries of a dense product.
inline constexpr std::int64_t fewest_entries_a_nonzero = 12;
// banded_products needs as many columns too.
inline constexpr std::int64_t fewest_banded_rows = 48;
// split_scans stores what leaves a loop for every step.
inline constexpr std::int64_t widest_split_step = 64;
inline constexpr std::int64_t fewest_tiled_rows = 256;
// For fewer, a fit would not win back the time that the longer code of expand_gamma takes to
// compile.
inline constexpr std::int64_t fewest_gamma_elements = 32;
inline constexpr std::int64_t fewest_normal_tails = 32;
inline constexpr std::int64_t largest_inlined_matrix = 4;
// unroll_axes takes any axis up to the first, and up to the second one that is summed over.
inline constexpr std::int64_t longest_usual_axis = 4;
inline constexpr std::int64_t longest_unrolled_axis = 12;
inline constexpr std::int64_t shortest_blocked_scan = 32;
// Fewer do not repay storing the slopes and offsets of a linear recurrence.
inline constexpr std::int64_t least_ops_for_changing_slope = 4;
inline constexpr std::int64_t shortest_product_of_logs = 32;
// Shorter loops are not worth the longer code of inlined functions and of strip mining.
inline constexpr std::int64_t shortest_long_loop = 64;
// An overlapping last vector serves every length, but costs shorter inner loops up to a quarter.
inline constexpr std::int64_t shortest_overlapped_inner_loop = 256;
inline constexpr std::int64_t fewest_shared_rows = 8192;

}  // namespace tracery::detail::inline compiler
