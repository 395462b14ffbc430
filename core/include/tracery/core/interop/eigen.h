// Between Eigen and Array. Include it yourself, and link Eigen3::Eigen.
#pragma once

#include <tracery/core/shaping.h>

#include <Eigen/Core>

#pragma GCC visibility push(default)
namespace tracery {

// A copy: a vector if Eigen's type is one, and otherwise a matrix.
template <class Derived>
Array from_eigen(const Eigen::DenseBase<Derived>& dense) {
  using Scalar = typename Derived::Scalar;
  Eigen::Array<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> rows = dense.derived();
  const Array elements = array(std::span<const Scalar>(rows.data(), rows.size()));
  return Derived::IsVectorAtCompileTime ? elements : reshape(elements, {rows.rows(), rows.cols()});
}

using EigenView = Eigen::Map<const Eigen::MatrixXd, Eigen::Unaligned,
                             Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;

// A view of a concrete f64 matrix, or of a vector as a column, valid while a copy of it lives.
inline EigenView as_eigen(const Array& matrix) {
  if (matrix.rank() > 2)
    throw Error("as_eigen: the shape " + to_string(matrix.shape()) + " has over two axes");
  const Shape shape = matrix.shape() + Shape{1, 1};
  const auto [data, given] = matrix.strided_reals();
  const Shape strides = given + Shape{0, 0};
  return {data, shape[0], shape[1], {strides[1], strides[0]}};
}
EigenView as_eigen(Array&& temporary) = delete;

}  // namespace tracery
#pragma GCC visibility pop
