// A sum over rows that look up a parameter by constant indices is reordered, so that rows of one
// index form the columns of a table. One lookup then serves a whole column, and the derivative adds
// to the parameter once for each column. The rows left over are ordered so that neighbours differ.
#include <tracery/core/ops.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "core/internal_ops.h"
#include "core/interpreter.h"
#include "core/staging.h"
#include "passes/passes.h"
#include "thresholds.h"

namespace tracery::detail::inline compiler {
namespace {

using Integers = std::vector<std::int64_t>;

constexpr std::size_t most_equations = 256;

// Rows in columns of one index each, and those left over.
struct Tiling {
  Array table;
  Array rest;
};

// Takes `count` rows of each segment in turn, for as long as it has so many, and moves its start.
Integers deal(const Integers& sorted, Integers& starts, const Integers& ends, std::int64_t count) {
  Integers segments(starts.size());
  std::iota(segments.begin(), segments.end(), 0);
  Integers dealt;
  while (!segments.empty()) {
    std::erase_if(segments, [&](std::int64_t k) { return ends[k] - starts[k] < count; });
    for (const std::int64_t k : segments) {
      dealt.insert(dealt.end(), &sorted[starts[k]], &sorted[starts[k]] + count);
      starts[k] += count;
    }
  }
  return dealt;
}

class Segments {
 public:
  Segments(const Array& indices, std::int64_t size) : indices_(indices), counts_(size) {
    for (const std::int64_t index : indices.integers()) ++counts_[index];
    for (const std::int64_t height : {4, 8, 16, 32}) {
      if (lookups(height) < lookups(height_)) height_ = height;
    }
  }

  const Array& indices() const { return indices_; }
  std::int64_t lookups() const { return lookups(height_); }

  Tiling tiling() const {
    Integers starts(counts_.size());
    std::exclusive_scan(counts_.begin(), counts_.end(), starts.begin(), std::int64_t{0});
    Integers sorted(indices_.size());
    Integers ends = starts;
    std::int64_t row = 0;
    for (const std::int64_t index : indices_.integers()) sorted[ends[index]++] = row++;
    Integers columns = deal(sorted, starts, ends, height_);
    Integers rest = deal(sorted, starts, ends, 1);
    const Shape table{columns.size() / height_, height_};
    const Shape list{rest.size()};
    return {transpose(Array(std::move(columns), table)), Array(std::move(rest), list)};
  }

 private:
  std::int64_t lookups(std::int64_t height) const {
    std::int64_t total = 0;
    for (const std::int64_t count : counts_) total += count / height + count % height;
    return total;
  }

  Array indices_;
  Integers counts_;
  std::int64_t height_ = 1;
};

// A narrow product keeps the rows' shape throughout, so that it can join their loop.
Array product_at(const Array& rows, const Array& matrix, const Array& column) {
  const Array vector = reshape(column, {-1});
  if (vector.size() <= longest_unrolled_axis) return sum(matrix[rows] * vector, -1);
  return reshape(matmul(matrix[reshape(rows, {-1})], vector), rows.shape());
}

// The equations that compute each row of a vector from that row's data alone.
class RowProgram {
 public:
  explicit RowProgram(const Array& terms) : terms_(terms), valid_(add(terms)) {}

  // The lookup that tiling saves most of, if that is at least half.
  std::optional<Segments> best_segments() const {
    std::optional<Segments> best;
    for (const auto& [result, step] : steps_) {
      if (!valid_ || step.op != Op::gather) continue;
      Segments segments(step.operands[1], step.operands[0].size());
      if (segments.lookups() <= (best ? best->lookups() : terms_.size() / 2))
        best = std::move(segments);
    }
    return best;
  }

  // The sum over the given rows. In a table, `key` does not change down a column.
  Array total(const Array& rows, const Array& key) const {
    if (rows.size() == 0) return 0.0;
    std::unordered_map<ValueId, Array> values;
    std::vector<std::pair<Array, Array>> reordered;
    const auto at_rows = [&](const Array& x) {
      if (x.size() == 1) return reshape(x, {});
      if (!x.is_concrete()) return values.at(node_of(x).id);
      for (const auto& [data, result] : reordered) {
        if (identical(data, x)) return result;
      }
      return reordered.emplace_back(x, x[rows.rank() == 2 && identical(x, key) ? rows[0] : rows])
          .second;
    };
    for (const auto& [result, step] : steps_) {
      const Leaves& in = step.operands;
      Array& value = values[result];
      if (step.op == Op::gather) {
        value = apply_op(Op::gather, {in[0], at_rows(in[1])});
      } else if (step.op == Op::matmul) {
        value = product_at(rows, in[0], in[1]);
      } else if (step.op == Op::broadcast) {
        value = at_rows(in[0]);
      } else {
        Leaves operands;
        for (const Array& operand : in) operands.push_back(at_rows(operand));
        value = apply_op({step.op, operands, step.attributes});
      }
    }
    return sum(broadcast_to(at_rows(terms_), rows.shape()));
  }

 private:
  bool add(const Array& x) {
    if (x.size() == 1 || x.is_concrete()) return true;
    const ValueId id = node_of(x).id;
    if (std::ranges::find(steps_, id, &Step::first) != steps_.end())
      return node_of(x).stage == node_of(terms_).stage;
    auto step = producer_of(x);
    if (!step || ++visited_ > most_equations || node_of(x).stage != node_of(terms_).stage)
      return false;
    if (step->op == Op::reshape) step = producer_of(step->operands[0]);
    if (!step || !accepts(*step, x)) return false;
    steps_.emplace_back(id, std::move(*step));
    return true;
  }

  bool accepts(const Producer& step, const Array& result) {
    const Leaves& in = step.operands;
    if (step.op == Op::gather) {
      return in[0].rank() == 1 && in[1].is_concrete() && in[1].shape() == result.shape();
    }
    if (step.op == Op::matmul)
      return step.attributes == attr::Product{} && in[0].is_concrete() && in[0].rank() == 2 &&
             in[1].shape().back() == 1;
    return (step.op == Op::broadcast || is_elementwise(step.op)) &&
           std::ranges::all_of(in, [&](const Array& x) {
             return (x.size() == 1 || x.shape() == result.shape()) && add(x);
           });
  }

  using Step = std::pair<ValueId, Producer>;

  Array terms_;
  std::vector<Step> steps_;  // operands first
  std::size_t visited_ = 0;
  bool valid_;
};

class Tiler final : public Runner {
  Array on_op(const Call& call) const override {
    if (call.op != Op::reduce_sum || call[0].rank() != 1 || call[0].size() < fewest_tiled_rows ||
        call[0].dtype() != DType::f64) {
      return apply_op(call);
    }
    const RowProgram rows(call[0]);
    const std::optional<Segments> segments = rows.best_segments();
    if (!segments) return apply_op(call);
    const auto [table, rest] = segments->tiling();
    return reshape(rows.total(table, segments->indices()) + rows.total(rest, segments->indices()),
                   {1});
  }
};

}  // namespace

Closure tile_segments(const Closure& closure) { return restage(closure, Tiler()); }

}  // namespace tracery::detail::inline compiler
