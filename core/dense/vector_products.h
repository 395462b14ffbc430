// A row-major matrix times a vector, and a vector times one, which is that product's gradient.
#pragma once

#include <algorithm>
#include <array>

#include "small.h"

namespace Eigen::small {

// Two sums of such a row fill the registers.
inline constexpr Size longest_short_row = 24;

// Eigen reads eight rows at a time, an order that memory does not foresee.
inline void short_rows_by_vector(Size rows, Size inner, const double* x, const double* y,
                                 double* out) {
  constexpr Size ahead = 512;
  constexpr Size cache_line = 8;
  for_each_strip<longest_short_row>(inner, [&](Size /*first*/, auto width) {
    const Strip<width> vector = strip<width>(y);
    for (Size i = 0; i < rows; ++i) {
      for (Size k = 0; k < width; k += cache_line) __builtin_prefetch(x + i * width + ahead + k);
      out[i] = (strip<width>(x + i * width) * vector).sum();
    }
  });
}

template <int Rows>
void rows_by_vector(Size inner, const double* x, const double* y, double* out) {
  std::array<Strip<8>, Rows> totals;
#pragma GCC unroll 4
  for (Strip<8>& total : totals) total.setZero();
  Size k = 0;
  for (; k + 8 <= inner; k += 8) {
    const Strip<8> part = strip<8>(y + k);
#pragma GCC unroll 4
    for (Size i = 0; i < Rows; ++i) totals[i] += strip<8>(x + i * inner + k) * part;
  }
#pragma GCC unroll 4
  for (Size i = 0; i < Rows; ++i) {
    double total = totals[i].sum();
    for (Size rest = k; rest < inner; ++rest) total += x[i * inner + rest] * y[rest];
    out[i] = total;
  }
}

inline void matrix_by_vector(Size rows, Size inner, const double* x, const double* y, double* out) {
  if (inner <= longest_short_row) return short_rows_by_vector(rows, inner, x, y, out);
  Size i = 0;
  for (; i + 4 <= rows; i += 4) rows_by_vector<4>(inner, x + i * inner, y, out + i);
  for (; i < rows; ++i) rows_by_vector<1>(inner, x + i * inner, y, out + i);
}

// The whole result stays in registers, in groups of four of which the last may overlap the one
// before. Two sums take turns, so that neither waits for its last addition.
template <int Groups>
void vector_by_short_rows(Size inner, Size columns, const double* x, const double* y, double* out) {
  const auto start = [&](Size group) { return group + 1 < Groups ? 4 * group : columns - 4; };
  std::array<Strip<4>, Groups> even;
  std::array<Strip<4>, Groups> odd;
#pragma GCC unroll 6
  for (Size g = 0; g < Groups; ++g) {
    even[g].setZero();
    odd[g].setZero();
    if (inner % 2 == 1) odd[g] = x[inner - 1] * strip<4>(y + (inner - 1) * columns + start(g));
  }
  for (Size k = 0; k + 1 < inner; k += 2) {
#pragma GCC unroll 6
    for (Size g = 0; g < Groups; ++g) {
      even[g] += x[k] * strip<4>(y + k * columns + start(g));
      odd[g] += x[k + 1] * strip<4>(y + (k + 1) * columns + start(g));
    }
  }
#pragma GCC unroll 6
  for (Size g = 0; g < Groups; ++g) strip<4>(out + start(g)) = even[g] + odd[g];
}

template <int Rows>
void add_rows(Size columns, const double* x, const double* y, double* out) {
  std::array<double, Rows> weights;
  std::copy_n(x, Rows, weights.begin());
  Size j = 0;
  for (; j + 4 <= columns; j += 4) {
    Strip<4> total = strip<4>(out + j);
#pragma GCC unroll 4
    for (Size k = 0; k < Rows; ++k) total += weights[k] * strip<4>(y + k * columns + j);
    strip<4>(out + j) = total;
  }
  for (; j < columns; ++j) {
#pragma GCC unroll 4
    for (Size k = 0; k < Rows; ++k) out[j] += weights[k] * y[k * columns + j];
  }
}

// Needs four columns.
inline void vector_by_matrix(Size inner, Size columns, const double* x, const double* y,
                             double* out) {
  constexpr std::array by_groups{vector_by_short_rows<1>, vector_by_short_rows<2>,
                                 vector_by_short_rows<3>, vector_by_short_rows<4>,
                                 vector_by_short_rows<5>, vector_by_short_rows<6>};
  if (columns <= longest_short_row) return by_groups[(columns - 1) / 4](inner, columns, x, y, out);
  std::fill_n(out, columns, 0.0);
  // Long rows are taken from the last, which the product has left in the cache. Memory foresees
  // short ones only in their own order.
  constexpr Size shortest_reversed_row = 256;
  const Size blocks = inner / 4;
  for (Size k = 4 * blocks; k < inner; ++k) add_rows<1>(columns, x + k, y + k * columns, out);
  for (Size block = 0; block < blocks; ++block) {
    const Size k = 4 * (columns < shortest_reversed_row ? block : blocks - 1 - block);
    add_rows<4>(columns, x + k, y + k * columns, out);
  }
}

}  // namespace Eigen::small
