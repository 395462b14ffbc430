// Which optimisations run. Each changes results by rounding alone.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tracery::detail::inline compiler {

enum class Pass {
  reroll_loops,
  forward_stores,
  split_scans,
  drop_identities,
  compress_squares,
  narrow_lookups,
  trim_scans,
  pool_rows,
  tabulate_calls,
  sparse_products,
  banded_products,
  tile_segments,
  expand_gamma,
  expand_normal_tail,
  unroll_axes,
  block_recurrences,
  simplify_sums,
  multiply_logs,
  inline_exp,
  inline_log,
  cut_phases,
  inline_random,
  open_sizes,
  share_rows,
};

inline constexpr std::array<std::string_view, 24> pass_names{
    "reroll_loops",     "forward_stores",     "split_scans",     "drop_identities",
    "compress_squares", "narrow_lookups",     "trim_scans",      "pool_rows",
    "tabulate_calls",   "sparse_products",    "banded_products", "tile_segments",
    "expand_gamma",     "expand_normal_tail", "unroll_axes",     "block_recurrences",
    "simplify_sums",    "multiply_logs",      "inline_exp",      "inline_log",
    "cut_phases",       "inline_random",      "open_sizes",      "share_rows"};

class Switches {
 public:
  static Switches none() {
    Switches switches;
    switches.skipped_ = ~0U;
    return switches;
  }
  // All but those in a list of names with commas or spaces between them.
  static Switches all_but(std::string_view names);
  // All but those that TRACERY_SKIP_PASSES lists.
  static Switches from_environment();

  bool has(Pass pass) const { return (skipped_ & bit(pass)) == 0; }
  Switches without(Pass pass) const {
    Switches fewer = *this;
    fewer.skipped_ |= bit(pass);
    return fewer;
  }

 private:
  static std::uint32_t bit(Pass pass) { return 1U << static_cast<unsigned>(pass); }

  std::uint32_t skipped_ = 0;
};

}  // namespace tracery::detail::inline compiler
