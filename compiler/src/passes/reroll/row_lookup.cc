#include "passes/reroll/row_lookup.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <vector>

#include "core/staging.h"

namespace tracery::detail::inline compiler {
namespace {

struct EvenRun {
  std::int64_t start;
  std::int64_t step = 1;
  std::int64_t count = 1;
};

Array rows_in(const Array& x, const EvenRun& run) {
  if (run.step == 0)
    return broadcast_to(x.slice(run.start, run.start + 1), x.shape().with(0, run.count));
  if (run.step == 1) return x.slice(run.start, run.start + run.count);
  return apply_op(Op::slice, {x}, attr::Window{0, run.start, run.step, run.count});
}

}  // namespace

Array rows_of(const Array& x, std::span<const std::int64_t> rows) {
  // Each run is a loop of its own, so there may be few, and they must be long.
  const std::size_t most_runs = std::min<std::size_t>(4, 1 + rows.size() / 16);
  std::vector<EvenRun> runs;
  for (std::size_t i = 0; i < rows.size() && runs.size() <= most_runs; ++i) {
    const std::int64_t step = i == 0 ? 0 : rows[i] - rows[i - 1];
    // A lone row does not take the first of a run of neighbours, which may then be a whole array.
    const bool starts_run = step != 1 && i + 1 < rows.size() && rows[i + 1] == rows[i] + 1;
    if (runs.empty() || (runs.back().count > 1 ? runs.back().step != step : starts_run)) {
      runs.push_back({rows[i]});
    } else {
      runs.back() = {runs.back().start, step, runs.back().count + 1};
    }
  }
  if (runs.empty() || runs.size() > most_runs) {
    return apply_op(Op::gather, {x, Array(std::vector(rows.begin(), rows.end()), {rows.size()})});
  }
  Leaves parts;
  for (const EvenRun& run : runs) parts.push_back(rows_in(x, run));
  return parts.size() == 1 ? parts[0] : concatenate(parts);
}

}  // namespace tracery::detail::inline compiler
