// Functions that take a container down to a number, and the others that go along a vector.

#include "core/origin.h"
#include "library/builtin.h"

namespace tracery::detail::inline stan {
namespace {

using In = const Arguments&;

// All the entries on one last axis.
Array in_a_row(const Value& x) { return reshape(x.array, x.lanes() + Shape{x.shape().elements()}); }

Array count_of(In x) {
  const Value& list = x.values[0];
  return list.length.has_value() ? sum(x.context.inside(list, list.array), -1)
                                 : list.shape().elements();
}

// The axes stay as they are, since a sum over all of them is what the passes know.
Array total(In x, const Array& terms) {
  return sum(x.unpadded(terms, 0), Axes::last(x.values[0].rank));
}

Array mean_of(In x) {
  if (x.values[0].shape().elements() == 0) fail("there is no mean of an empty container");
  return total(x, x[0]) / count_of(x);
}

Array variance_of(In x) {
  const Array spread = total(x, square(x[0] - Value{mean_of(x)}.widened(x.values[0].rank)));
  return spread / maximum(count_of(x) - 1, 1);
}

Array extreme(In x, double none) {
  if (x.values[0].shape().elements() == 0) {
    if (x[0].dtype() != DType::f64) fail("an empty array of ints has no least or greatest");
    return none;
  }
  const Array entries = x.unpadded(in_a_row(x.values[0]), none);
  return none < 0 ? max(entries, -1) : min(entries, -1);
}

Array squared_distance(In x) {
  require_same_shape(x.values[0], x.values[1]);
  return total(x, square(x[0] - x[1]));
}

Array mixture(In x) {
  if (x.values[0].size() != x.values[1].shape().back())
    require_same_shape(x.values[0], x.values[1]);
  const bool has_rows = x.values[1].rank == 2;
  const Array terms = logsumexp((has_rows ? expand_dims(log(x[0]), -2) : log(x[0])) + x[1], -1);
  return has_rows ? sum(terms, -1) : terms;
}

// Linear between the order statistics.
Array quantiles(In x) {
  const Value& shares = x.values[1];
  x.context.require(all(x[1] >= 0.0 && x[1] <= 1.0, Axes::last(shares.rank)),
                    "quantile: p must be from 0 to 1");
  const std::int64_t last = x.values[0].size() - 1;
  const Array place = clip(shares.widened(1), 0.0, 1.0) * last;
  const Array sorted = sort(x[0]);
  const Array below = take_along_axis(sorted, astype(floor(place), DType::i64));
  const Array above = take_along_axis(sorted, astype(ceil(place), DType::i64));
  const Array found = below + (place - floor(place)) * (above - below);
  return shares.rank == 0 ? squeeze(found, -1) : found;
}

}  // namespace

void add_reductions(Library& table) {
  const auto reduction = [&](const char* name, const char* forms, Array (*apply)(In)) {
    table.emplace(name, Builtin{forms, apply, Padding::handled});
  };
  const auto add = [&](const char* name, const char* forms, Array (*apply)(In)) {
    table.emplace(name, Builtin{forms, apply});
  };
  const char* of_any = "int[] -> int; numbers -> real";
  const char* of_reals = "numbers -> real";
  reduction("sum", of_any, [](In x) { return total(x, x[0]); });
  reduction("prod", of_any, [](In x) { return prod(x.unpadded(in_a_row(x.values[0]), 1)); });
  reduction("max", of_any, [](In x) { return extreme(x, -infinity); });
  reduction("min", of_any, [](In x) { return extreme(x, infinity); });
  reduction("mean", of_reals, mean_of);
  reduction("variance", of_reals, variance_of);
  reduction("sd", of_reals, [](In x) { return sqrt(variance_of(x)); });
  reduction("log_sum_exp", of_reals, [](In x) {
    return x.values[0].shape().elements() == 0
               ? -infinity
               : logsumexp(x.unpadded(in_a_row(x.values[0]), -infinity), -1);
  });
  reduction("dot_self", "list -> real", [](In x) { return total(x, square(x[0])); });
  reduction("norm1", "list -> real", [](In x) { return total(x, abs(x[0])); });
  reduction("norm2", "list -> real", [](In x) { return sqrt(total(x, square(x[0]))); });
  const char* of_two = "vec, vec -> real; real, real -> real";
  reduction("squared_distance", of_two, squared_distance);
  reduction("distance", of_two, [](In x) { return sqrt(squared_distance(x)); });

  add("log_mix", "list, list -> real; list, vectors -> real", mixture);
  add("quantile", "list, real -> real; list, real[] -> real[]", quantiles);
  const char* same = "int[] -> =0; list -> =0";
  table.emplace("cumulative_sum",
                Builtin{same, [](In x) { return cumsum(x[0]); }, Padding::passed_on});
  add("softmax", "vec -> =0", [](In x) { return x[0].size() == 0 ? x[0] : softmax(x[0]); });
  add("log_softmax", "vec -> =0", [](In x) { return log_softmax(x[0]); });
  add("sort_asc", same, [](In x) { return sort(x[0]); });
  add("sort_desc", same, [](In x) { return -sort(-x[0]); });
  add("sort_indices_asc", "list -> int[]", [](In x) { return argsort(x[0]) + 1; });
  add("sort_indices_desc", "list -> int[]", [](In x) { return argsort(-x[0]) + 1; });
  add("rank", "list, int -> int", [](In x) {
    const Array place = clip(x[1], 1, x.values[0].size());
    x.context.require(place == x[1], "rank: the index is out of range");
    return sum(x[0] < take_along_axis(x[0], expand_dims(place - 1, -1)), -1);
  });
}

}  // namespace tracery::detail::inline stan
