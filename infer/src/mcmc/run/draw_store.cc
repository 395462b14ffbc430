#include "infer/src/mcmc/run/draw_store.h"

#include <algorithm>
#include <new>
#include <string>
#include <utility>

namespace tracery::mcmc {

DrawStore::DrawStore(const std::vector<Variable>& variables, int chains, int draws_per_chain)
    : draws_per_chain_(draws_per_chain) {
  for (const Variable& variable : variables) {
    columns_.push_back({.shape = Shape{chains, draws_per_chain} + variable.shape,
                        .dtype = variable.dtype,
                        .width = static_cast<std::size_t>(variable.shape.elements())});
    values_per_draw_ += columns_.back().width;
  }

  const auto too_large = [&] {
    return Error("nuts: " + std::to_string(chains) + " chains of " +
                 std::to_string(draws_per_chain) + " draws, each of " +
                 std::to_string(values_per_draw_) +
                 " values, do not fit in memory; ask for fewer draws, or thin them");
  };
  const std::size_t draws = chains * draws_per_chain_;
  if (values_per_draw_ > Array::max_size / draws) throw too_large();
  try {
    for (Column& column : columns_) {
      if (column.dtype == DType::f64) {
        column.reals.resize(draws * column.width);
      } else {
        column.integers.resize(draws * column.width);
      }
    }
  } catch (const std::bad_alloc&) {
    throw too_large();
  }
}

void DrawStore::put(int chain, std::size_t draw, std::span<const double> values) {
  const std::size_t row = chain * draws_per_chain_ + draw;
  for (Column& column : columns_) {
    const std::span<const double> own = values.first(column.width);
    if (column.dtype == DType::f64) {
      std::ranges::copy(own, column.reals.data() + row * column.width);
    } else {
      std::ranges::transform(own, column.integers.data() + row * column.width,
                             [](double value) { return static_cast<std::int64_t>(value); });
    }
    values = values.subspan(column.width);
  }
}

std::vector<Array> DrawStore::release() && {
  std::vector<Array> arrays;
  arrays.reserve(columns_.size());
  for (Column& column : columns_) {
    arrays.push_back(column.dtype == DType::f64
                         ? Array(std::move(column.reals), column.shape)
                         : Array(std::move(column.integers), column.shape, column.dtype));
  }
  return arrays;
}

}  // namespace tracery::mcmc
