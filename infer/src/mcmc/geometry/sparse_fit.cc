#include "mcmc/geometry/sparse_fit.h"

#include <Eigen/Cholesky>
#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
#include <algorithm>
#include <cmath>
#include <utility>

namespace tracery::mcmc {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr std::size_t most_neighbours = 16;
constexpr std::size_t draws_per_neighbour = 4;
constexpr double least_link = 0.003;  // a partial correlation
constexpr double probe_size = 1e-3;   // in conditional standard deviations
// A shear must move its coordinate by this many of those, and stand out this far from the noise.
constexpr double least_shift = 0.1;
constexpr double least_t_statistic = 4;

// Positions or gradients about their means, with a column for each coordinate.
MatrixXd about_means(std::span<const Point> draws, Vector Point::* part) {
  MatrixXd numbers(draws.size(), draws[0].position.size());
  for (Index d = 0; d < numbers.rows(); ++d)
    numbers.row(d) = Eigen::Map<const VectorXd>((draws[d].*part).data(), numbers.cols());
  return numbers.rowwise() - numbers.colwise().mean();
}

// The conditional standard deviation, from a coordinate's gradients.
double width_of(const MatrixXd& gradients, Index i) {
  const double width = std::sqrt(static_cast<double>(gradients.rows())) / gradients.col(i).norm();
  return std::isnormal(width) ? width : 0;
}

using Ranked = std::vector<std::pair<double, std::uint32_t>>;

void keep_strongest(Ranked& ranked, std::size_t most) {
  most = std::min(most, ranked.size());
  std::ranges::partial_sort(ranked, ranked.begin() + static_cast<std::ptrdiff_t>(most),
                            std::greater());
  ranked.resize(most);
}

// The gradient of coordinate i is about -precision * (x[i] + sum(weight * x[by])).
std::vector<Shear> regress(const MatrixXd& x, const MatrixXd& g, std::uint32_t i,
                           std::vector<std::uint32_t> others) {
  while (!others.empty()) {
    const Index count = std::ssize(others) + 1;
    MatrixXd predictors(x.rows(), count);
    for (Index k = 0; k < count; ++k) predictors.col(k) = x.col(k == 0 ? i : others[k - 1]);
    const VectorXd norms = predictors.colwise().norm();
    predictors.array().rowwise() /= norms.transpose().array();
    const MatrixXd inverse = MatrixXd(predictors.transpose() * predictors)
                                 .ldlt()
                                 .solve(MatrixXd::Identity(count, count));
    const VectorXd slopes = inverse * VectorXd(predictors.transpose() * g.col(i));
    if (!slopes.allFinite() || slopes[0] >= 0) break;
    const double noise =
        (g.col(i) - predictors * slopes).norm() / std::sqrt(static_cast<double>(x.rows() - count));

    std::vector<Shear> shears;
    for (Index k = 1; k < count; ++k) {
      const double size = std::abs(slopes[k]);
      if (size > least_shift * g.col(i).norm() &&
          size > least_t_statistic * noise * std::sqrt(inverse(k, k)))
        shears.push_back({i, others[k - 1], slopes[k] / norms[k] * norms[0] / slopes[0]});
    }
    if (shears.size() == others.size()) return shears;
    others.clear();
    for (const Shear& shear : shears) others.push_back(shear.by);
  }
  return {};
}

}  // namespace

SparsePattern::SparsePattern(std::span<const Point> draws, Evaluator& evaluator)
    : order_(draws[0].position.size()), turns_(order_.size()), neighbours_(order_.size()) {
  const auto dimension = static_cast<std::uint32_t>(order_.size());
  const MatrixXd gradients = about_means(draws, &Point::gradient);
  std::vector<double> widths(dimension);
  for (std::uint32_t i = 0; i < dimension; ++i) widths[i] = width_of(gradients, i);

  // A coordinate with many neighbours keeps few of them, but each of those keeps it.
  const Point centre(draws.back().position.span(), evaluator);
  Point probe = centre;
  std::vector<Eigen::Triplet<double>> entries;
  Ranked moved;
  for (std::uint32_t j = 0; j < dimension; ++j) {
    probe.position[j] += probe_size * widths[j];
    probe.evaluate(evaluator);
    probe.position[j] = centre.position[j];
    moved.clear();
    for (std::uint32_t i = 0; i < dimension && std::isfinite(probe.log_density); ++i) {
      const double size = std::abs(probe.gradient[i] - centre.gradient[i]) * widths[i] / probe_size;
      if (i != j && size > least_link) moved.emplace_back(size, i);
    }
    keep_strongest(moved, most_neighbours);
    entries.emplace_back(j, j, 1);
    for (const auto& [size, i] : moved) entries.emplace_back(i, j, size);
  }

  Eigen::SparseMatrix<double> pattern(dimension, dimension);
  pattern.setFromTriplets(entries.begin(), entries.end());
  Eigen::PermutationMatrix<Eigen::Dynamic> permutation;
  Eigen::AMDOrdering<int>()(pattern, permutation);
  for (std::uint32_t turn = 0; turn < dimension; ++turn)
    turns_[order_[turn] = permutation.indices()[turn]] = turn;
  for (const Eigen::Triplet<double>& entry : entries) {
    const auto [first, later] = turns_[entry.row()] < turns_[entry.col()]
                                    ? std::pair(entry.row(), entry.col())
                                    : std::pair(entry.col(), entry.row());
    if (first != later) neighbours_[first][later] = entry.value();
  }
}

std::vector<Shear> SparsePattern::fit(std::span<const Point> draws) const {
  const MatrixXd x = about_means(draws, &Point::position);
  MatrixXd g = about_means(draws, &Point::gradient);
  std::vector<Neighbours> neighbours = neighbours_;
  std::vector<Shear> all;
  for (const std::uint32_t i : order_) {
    Ranked ranked;
    for (const auto& [j, size] : std::exchange(neighbours[i], {})) ranked.emplace_back(size, j);
    keep_strongest(ranked, std::min(most_neighbours, draws.size() / draws_per_neighbour));
    std::vector<std::uint32_t> others;
    for (const auto& [size, j] : ranked) others.push_back(j);

    // Once a coordinate follows its neighbours, they feel each other through it.
    const std::vector<Shear> shears = regress(x, g, i, others);
    std::vector<double> sizes;
    for (const Shear& shear : shears) {
      g.col(shear.by) -= shear.weight * g.col(i);
      sizes.push_back(std::abs(shear.weight) * g.col(i).norm() / g.col(shear.by).norm());
    }
    for (std::size_t a = 0; a < shears.size(); ++a) {
      for (std::size_t b = 0; b < shears.size(); ++b) {
        if (turns_[shears[a].by] < turns_[shears[b].by] && sizes[a] * sizes[b] > least_link)
          neighbours[shears[a].by][shears[b].by] += sizes[a] * sizes[b];
      }
    }
    all.insert(all.end(), shears.begin(), shears.end());
  }
  return all;
}

}  // namespace tracery::mcmc
