#include "fit/draws.h"

#include <algorithm>
#include <new>
#include <string>
#include <utility>

namespace tracery::detail::inline fit {

DrawStore::DrawStore(const std::vector<Variable>& variables, int chains, int draws_per_chain)
    : variables_(&variables), draws_per_chain_(draws_per_chain) {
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
  if (draws > 0 && values_per_draw_ > Array::max_size / draws) throw too_large();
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

DrawStore DrawStore::part(std::span<const int> chains, int first, int length) const {
  DrawStore result(*variables_, static_cast<int>(chains.size()), length);
  const std::size_t count = std::min(draws_per_chain_ - first, result.draws_per_chain_);
  for (std::size_t k = 0; k < columns_.size(); ++k) {
    const Column& column = columns_[k];
    for (std::size_t i = 0; i < chains.size(); ++i) {
      const auto copy = [&](const auto& from, auto& to) {
        std::copy_n(from.data() + (chains[i] * draws_per_chain_ + first) * column.width,
                    count * column.width, to.data() + i * result.draws_per_chain_ * column.width);
      };
      if (column.dtype == DType::f64) {
        copy(column.reals, result.columns_[k].reals);
      } else {
        copy(column.integers, result.columns_[k].integers);
      }
    }
  }
  return result;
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

}  // namespace tracery::detail::inline fit
