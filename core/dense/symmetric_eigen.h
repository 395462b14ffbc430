// Eigenvalues and eigenvectors of a symmetric matrix. Eigen makes it tridiagonal, and the QL method
// with implicit shifts does the rest. Eigen's own takes two to three times as long, since it
// applies each rotation to whole columns without vector instructions. Here the rotations of many
// sweeps are applied together, to a strip of rows at a time.
#pragma once

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "small.h"

namespace Eigen::small {

class SymmetricEigen {
 public:
  // The matrix is finite and not empty. Returns whether the method converged.
  bool compute(const Map<const MatrixXd>& matrix) {
    n_ = matrix.rows();
    const double largest = matrix.cwiseAbs().maxCoeff();
    scale_ = largest > 0 ? largest : 1;
    reduction_.compute(matrix / scale_);
    // The method finds the first eigenvalue first, and is quickest if that is a small one. The
    // reduction leaves those last, so rows and columns are taken in reverse.
    d_ = reduction_.diagonal().reverse();
    e_.resize(n_);
    e_.head(n_ - 1) = reduction_.subDiagonal().reverse();
    start_vectors();
    return converge();
  }

  // They are in no order.
  double value(Size k) const { return scale_ * d_[k]; }
  double entry(Size row, Size k) const { return vectors_(row % width, row / width * n_ + k); }

 private:
  static constexpr int width = 16;
  static constexpr Size most_sweeps_a_value = 30;
  static constexpr Size sweeps_a_batch = 32;

  struct Rotation {
    double cosine, sine;
  };
  // Of the columns `last` - 1 and `last`, then of each pair before.
  struct Sweep {
    Size last, rotations;
  };

  // The product of the reduction's reflections.
  void start_vectors() {
    vectors_.setZero(width, (n_ + width - 1) / width * n_);
    for (Size row = 0; row < n_; ++row) vectors_(row % width, row / width * n_ + n_ - 1 - row) = 1;
    const VectorXd coefficients = reduction_.householderCoefficients();
    const Size n = n_;
    for (Size first = 0; first < vectors_.cols(); first += n) {
      double* const end = &vectors_(0, first + n - 1);
      const auto column = [end](Size j) { return strip<width>(end - j * width); };
      for (Size k = 0; k + 1 < n; ++k) {
        const double* normal = &reduction_.packedMatrix()(0, k);  // but 1 at k + 1
        Strip<width> along = column(k + 1);
        for (Size j = k + 2; j < n; ++j) along += normal[j] * column(j);
        along *= coefficients[k];
        column(k + 1) -= along;
        for (Size j = k + 2; j < n; ++j) column(j) -= normal[j] * along;
      }
    }
  }

  bool converge() {
    sweeps_.clear();
    rotations_.resize((sweeps_a_batch + 1) * n_);
    rotated_ = 0;
    Size sweeps_left = most_sweeps_a_value * n_;
    for (Size first = 0; first < n_;) {
      Size last = first;
      while (last + 1 < n_ && !is_negligible(last)) ++last;
      e_[last] = 0;
      if (last == first) {
        ++first;
        continue;
      }
      if (--sweeps_left < 0) return false;
      sweep(first, last);
      if (rotated_ >= sweeps_a_batch * n_) rotate();
    }
    rotate();
    return true;
  }

  bool is_negligible(Size i) const {
    constexpr double epsilon = std::numeric_limits<double>::epsilon();
    const double scaled = e_[i] / epsilon;
    return scaled * scaled <= std::abs(d_[i]) + std::abs(d_[i + 1]) || std::abs(scaled) < epsilon;
  }

  // Chases a bulge from the last row to the first, with Wilkinson's shift.
  void sweep(Size first, Size last) {
    double* d = d_.data();
    double* e = e_.data();
    Rotation* made = &rotations_[rotated_];
    const double half_gap = (d[first + 1] - d[first]) / (2 * e[first]);
    const double root = std::copysign(std::sqrt(half_gap * half_gap + 1), half_gap);
    double pivot = d[last] - d[first] + e[first] / (half_gap + root);
    double bulge = e[last - 1];
    double kept = bulge;
    double moved = 0;
    Size i = last;
    for (; i > first; --i) {
      const double squares = bulge * bulge + pivot * pivot;
      // The matrix has come apart here.
      if (squares < 1e-200) break;
      // Each step waits for the last, so as little as possible waits for the root and the quotient.
      const double inverse = 1 / squares;
      const double length = std::sqrt(squares);
      const double below = d[i] - moved;
      const double turn = (d[i - 1] - below) * bulge + 2 * kept * pivot;
      const Rotation rotation{pivot * inverse * length, bulge * inverse * length};
      const double next = i > 1 ? e[i - 2] : 0;
      moved = turn * bulge * inverse;
      d[i] = below + moved;
      e[i] = length;
      pivot = turn * pivot * inverse - kept;
      bulge = bulge * next * inverse * length;
      kept = rotation.cosine * next;
      *made++ = rotation;
    }
    d[i] -= moved;
    e[i] = i == first ? pivot : 0;
    e[last] = 0;
    sweeps_.push_back({last, last - i});
    rotated_ += last - i;
  }

  void rotate() {
    for (Size first = 0; first < vectors_.cols(); first += n_) {
      const Rotation* next = rotations_.data();
      for (const auto& [last, count] : sweeps_) {
        double* column = &vectors_(0, first + last);
        Strip<width> carried = strip<width>(column);
        for (Size k = 0; k < count; ++k, ++next, column -= width) {
          const auto [cosine, sine] = *next;
          const Strip<width> before = strip<width>(column - width);
          strip<width>(column) = sine * before + cosine * carried;
          carried = cosine * before - sine * carried;
        }
        strip<width>(column) = carried;
      }
    }
    sweeps_.clear();
    rotated_ = 0;
  }

  Size n_ = 0;
  double scale_ = 1;
  Tridiagonalization<MatrixXd> reduction_;
  VectorXd d_;                             // the diagonal
  VectorXd e_;                             // e_[i] joins rows i and i + 1
  Array<double, width, Dynamic> vectors_;  // all columns of one strip, then of the next
  std::vector<Rotation> rotations_;
  Size rotated_ = 0;
  std::vector<Sweep> sweeps_;
};

}  // namespace Eigen::small
