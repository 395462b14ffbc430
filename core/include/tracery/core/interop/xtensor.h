// Between xtensor and Array. Include it yourself, and link xtensor.
#pragma once

#include <tracery/core/shaping.h>

#if __has_include(<xtensor/core/xexpression.hpp>)  // from version 0.26
#include <xtensor/containers/xadapt.hpp>
#include <xtensor/containers/xarray.hpp>
#else
#include <xtensor/xadapt.hpp>
#include <xtensor/xarray.hpp>
#endif

#pragma GCC visibility push(default)
namespace tracery {

// A copy.
template <class Expression>
Array from_xtensor(const xt::xexpression<Expression>& expression) {
  using Scalar = typename Expression::value_type;
  const xt::xarray<Scalar, xt::layout_type::row_major> rows = expression.derived_cast();
  return reshape(array(std::span<const Scalar>(rows.data(), rows.size())),
                 std::vector<std::int64_t>(rows.shape().begin(), rows.shape().end()));
}

// A view of a concrete f64 array, valid while a copy of it lives.
inline auto as_xtensor(const Array& values) {
  const std::span<const double> elements = values.reals();
  return xt::adapt(elements.data(), elements.size(), xt::no_ownership(),
                   std::vector<std::size_t>(values.shape().begin(), values.shape().end()));
}
void as_xtensor(Array&& temporary) = delete;

}  // namespace tracery
#pragma GCC visibility pop
