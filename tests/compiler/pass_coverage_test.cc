// Random programs that reach every pass, at the sizes on either side of each threshold.
#include <tracery/core/linalg.h>
#include <tracery/core/random.h>

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "compiler/programs.h"
#include "compiler/random_programs.h"
#include "llvm/printer.h"
#include "rows/row_split.h"

namespace tracery::testing::pass_coverage_test {
namespace {

using detail::Pass;
using detail::Switches;

constexpr std::int64_t parameters = 16;

// What a case builds its program from. The same seed gives the same program.
struct Parts {
  Array p;
  std::int64_t size;
  int seed;

  Array data(int which = 0) const { return seeded(seed + which, {size}); }
  Array blend(const Array& x, const Array& y) const { return ProgramMaker(seed).blend(x, y); }
  // A random function of the parameters for each row.
  Array rows() const { return blend(data(), p[0]) + p[1]; }
};

struct Threshold {
  std::string name;
  Pass pass;
  std::int64_t applies_at;
  std::int64_t skipped_at;
  std::function<Array(const Parts&)> program;
};

void PrintTo(const Threshold& threshold, std::ostream* out) {
  *out << threshold.name;
}  // NOLINT(readability-identifier-naming): GoogleTest's name

Threshold from(std::string name, Pass pass, std::int64_t least,
               std::function<Array(const Parts&)> program) {
  return {std::move(name), pass, least, least - 1, std::move(program)};
}

Threshold up_to(std::string name, Pass pass, std::int64_t most,
                std::function<Array(const Parts&)> program) {
  return {std::move(name), pass, most, most + 1, std::move(program)};
}

Array wide_scan(const Parts& at) {
  const auto step = [&](const Array& h, const Array& row) {
    return std::pair{tanh(h + mean(at.blend(row, at.p[0]))), h};
  };
  return sum(scan(step, at.p[1], seeded(at.seed, {6, at.size})).second);
}

Array linear_scan(const Parts& at) {
  const auto step = [&](const Array& h, const Array& x) {
    return std::pair{0.5 * at.p[2] * h + x, h};
  };
  return sum(sin(scan(step, at.p[3], at.rows(), {.reverse = at.seed % 2 == 0}).second));
}

// Its slope changes, and its chain has `size` ops, of which there must be two.
Array changing_linear_scan(const Parts& at) {
  const auto step = [&](const Array& h, const Array& x) {
    Array next = h * sin(x) + x;
    for (std::int64_t k = 2; k < at.size; ++k) next = k % 2 == 0 ? next * cos(x) : next - h;
    return std::pair{next, h};
  };
  const Array series = 0.3 * at.blend(seeded(at.seed, {40}), at.p[0]);
  return sum(sin(scan(step, at.p[3], series, {.reverse = at.seed % 2 == 0}).second));
}

Array regression(const Parts& at) {
  const Array design = at.blend(seeded(at.seed, {at.size, parameters}), 0.7);
  return sum(square((at.data(1) - matmul(design + seeded(at.seed + 2, design.shape()), at.p)) *
                    exp(at.p[0])));
}

Array grouped(const Parts& at) {
  const Array group = rng::randint(rng::key(at.seed), {at.size}, 0, 4);
  return sum(at.blend(at.data(), at.p[group]));
}

// The short axis is of that size, beside a long one.
Array short_axis(const Parts& at, bool is_summed) {
  const Array terms = at.blend(seeded(at.seed, {100, at.size}), at.p.slice(0, at.size));
  return sum(sin(is_summed ? sum(terms, 1) : terms));
}

Array logarithms(const Parts& at) { return sum(log(3 + at.rows())); }

Array calls(const Parts& at) { return sum(sin(exp(at.rows())) * cos(at.data(1) * at.p[2])); }

Array draws(const Parts& at) {
  const Array key = rng::fold_in(rng::key(at.seed), astype(at.p[2] > 0, DType::i64));
  return sum(at.rows() * rng::normal(key, {at.size}));
}

Array heavy_rows(const Parts& at) {
  return sum(sin(at.blend(matmul(seeded(at.seed, {at.size, parameters}), at.p), at.data(1))));
}

Array unrolled(const Parts& at, std::int64_t turns, std::int64_t width) {
  const Array x = seeded(at.seed, {turns, width});
  Array total = zeros({width});
  for (std::int64_t i = 0; i < turns; ++i) total += at.blend(x[i], at.p[0]);
  return sum(sin(total));
}

Array filled(const Parts& at) {
  const auto step = [&](const Array& t, const Array& h) {
    return h.at(t).set(at.blend(h[t - 1], at.p[0]) + at.p[1]);
  };
  return sum(fori_loop(1, at.size, step, at.data()) * at.data(1));
}

Array picked(const Parts& at) {
  const Array all = at.blend(at.data(), at.p[0]);
  return sum(sin(all[array({5, 0, 9, 2, 7, 1, 8, 3})]));
}

Array sparse(const Parts& at) {
  const Array is_nonzero = reshape(arange(96 * parameters) % at.size == 0, {96, parameters});
  return sum(
      at.blend(matmul(where(is_nonzero, seeded(at.seed, is_nonzero.shape()), 0.0), at.p), 0.7));
}

Array triangular(const Parts& at) {
  return sum(sin(matmul(tril(seeded(at.seed, {at.size, at.size})), at.rows())));
}

std::vector<Threshold> thresholds() {
  using enum Pass;
  namespace limit = detail;
  return {
      from("RerollTurns", reroll_loops, limit::fewest_rerolled_turns,
           [](const Parts& at) { return unrolled(at, at.size, 1); }),
      up_to("RerollWidth", reroll_loops, limit::widest_rerolled_value,
            [](const Parts& at) { return unrolled(at, 16, at.size); }),
      from("ForwardStores", forward_stores, limit::shortest_forwarded_array, filled),
      // Its size is that of the data's range.
      {"DropIdentities", drop_identities, 0, 1,
       [](const Parts& at) {
         return sum(at.blend(seeded(at.seed, {9}), at.p[0]) * (1 + at.size * seeded(1, {9})));
       }},
      from("NarrowLookups", narrow_lookups, 8 * limit::fewest_entries_a_pick, picked),
      // Its size is the number of 64 steps that are read.
      up_to("TrimScans", trim_scans, 56,
            [](const Parts& at) {
              const auto step = [&](const Array& h, const Array& x) {
                return std::pair{at.blend(h + x, at.p[0]), h};
              };
              return sum(sin(scan(step, at.p[1], seeded(at.seed, {64})).second.slice(0, at.size)));
            }),
      from("PoolRows", pool_rows, limit::fewest_pooled_rows,
           [](const Parts& at) { return sum(at.blend(round(at.data() * 4) + 0.5, at.p[0])); }),
      from("SparseProducts", sparse_products, limit::fewest_entries_a_nonzero, sparse),
      from(
          "TabulateCalls", tabulate_calls, limit::fewest_tabulated_calls,
          [](const Parts& at) { return sum(at.blend(at.data(), exp(at.p[arange(at.size) % 5]))); }),
      from("BandedProducts", banded_products, limit::fewest_banded_rows, triangular),
      up_to("SplitScans", split_scans, limit::widest_split_step, wide_scan),
      // It applies where the factor is less work than the rows, so there is no one size.
      {"CompressSquares", compress_squares, 600, parameters / 2, regression},
      from("TileSegments", tile_segments, limit::fewest_tiled_rows, grouped),
      from("ExpandGamma", expand_gamma, limit::fewest_gamma_elements,
           [](const Parts& at) { return sum(lgamma(3 + at.rows())); }),
      from("ExpandNormalTail", expand_normal_tail, limit::fewest_normal_tails,
           [](const Parts& at) { return sum(log_ndtr(at.rows())); }),
      up_to("UnrollAnyAxis", unroll_axes, limit::longest_usual_axis,
            [](const Parts& at) { return short_axis(at, false); }),
      up_to("UnrollSummedAxis", unroll_axes, limit::longest_unrolled_axis,
            [](const Parts& at) { return short_axis(at, true); }),
      from("BlockRecurrences", block_recurrences, limit::shortest_blocked_scan, linear_scan),
      from("ShortenRecurrences", block_recurrences, limit::least_ops_for_changing_slope,
           changing_linear_scan),
      from("SimplifySums", simplify_sums, limit::shortest_product_of_logs,
           [](const Parts& at) { return sum(log(3 + at.rows()) + at.data(1) * at.p[2]); }),
      from("MultiplyLogs", multiply_logs, limit::shortest_product_of_logs, logarithms),
      from("InlineExp", inline_exp, limit::shortest_long_loop, calls),
      from("InlineLog", inline_log, limit::shortest_long_loop,
           [](const Parts& at) { return sum(log(3 + at.rows()) * log1p(square(at.rows()))); }),
      from("StripMining", cut_phases, limit::shortest_long_loop, calls),
      from("InlineRandom", inline_random, limit::shortest_long_loop, draws),
      from("OpenSizes", open_sizes, limit::shortest_long_loop,
           [](const Parts& at) { return sum(sin(at.data() * at.p[at.seed])); }),
      from("ShareRows", share_rows, limit::fewest_shared_rows, heavy_rows),
  };
}

// The code that runs, as text.
std::string code_of(const Function& f, Pass pass, Switches switches) {
  // A gradient has longer sums than its function, and so other turns to count.
  const detail::Closure closure = pass == Pass::reroll_loops
                                      ? staged(f, {parameters})
                                      : with_gradient(f, {parameters}, switches);
  const detail::Machine& machine = detail::host_machine();
  if (switches.has(Pass::share_rows) && split_rows(closure, switches, machine, Array::max_size))
    return "blocks of rows";
  return print_llvm(loops_of(closure, switches), machine, switches).text;
}

class PassCoverage : public ::testing::TestWithParam<Threshold> {};

TEST_P(PassCoverage, AppliesOnOneSideAndChangesNoResultOnEither) {
  const Threshold& threshold = GetParam();
  for (const std::int64_t size : {threshold.applies_at, threshold.skipped_at}) {
    for (int seed = 1; seed <= 4; ++seed) {
      SCOPED_TRACE(::testing::Message() << "size " << size << ", seed " << seed);
      const Function f = [&](const Array& p) { return threshold.program({p, size, seed}); };
      const bool is_reached = code_of(f, threshold.pass, {}) !=
                              code_of(f, threshold.pass, Switches().without(threshold.pass));
      EXPECT_EQ(is_reached, size == threshold.applies_at);
      expect_unchanged_by(threshold.pass, f, seeded(seed + 9, {parameters}), 1e-9);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Thresholds, PassCoverage, ::testing::ValuesIn(thresholds()),
                         [](const auto& test) { return test.param.name; });

TEST(PassTable, HasEveryPass) {
  const std::vector<Threshold> all = thresholds();
  for (std::size_t i = 0; i < detail::pass_names.size(); ++i) {
    EXPECT_GT(std::ranges::count(all, static_cast<Pass>(i), &Threshold::pass), 0)
        << "no random program reaches " << detail::pass_names[i];
  }
}

// expand_composites has no switch.
TEST(PassTable, OnlySmallFactorisationsAreSpelledOut) {
  for (const std::int64_t size :
       {detail::largest_inlined_matrix, detail::largest_inlined_matrix + 1}) {
    const Function f = [&](const Array& p) {
      const Array half = ProgramMaker(size).blend(seeded(1, {size, size}), p[0]);
      return sum(cholesky(matmul(half, transpose(half)) + eye(size)));
    };
    const detail::Closure ready = prepare_for_loops(with_gradient(f, {parameters}), {});
    EXPECT_EQ(contains_op(*ready.program, [](detail::Op op) { return op == detail::Op::cholesky; }),
              size > detail::largest_inlined_matrix);
    expect_unchanged_by(Pass::unroll_axes, f, seeded(2, {parameters}));
  }
}

}  // namespace
}  // namespace tracery::testing::pass_coverage_test
