#include "passes/squares/triangles.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <exception>
#include <mutex>

#include "support/thread_pool.h"

namespace tracery::detail::inline compiler {
namespace {

using Numbers = std::vector<double>;

template <class Real>
Real dot(const Real* x, const Real* y, std::size_t count) {
  std::array<Real, 4> sums{};
  std::size_t i = 0;
  for (; i + sums.size() <= count; i += sums.size()) {
    for (std::size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += x[i + lane] * y[i + lane];
  }
  for (; i < count; ++i) sums[0] += x[i] * y[i];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// The R of a QR factorisation that takes in rows a block at a time, by Householder reflections.
template <class Real>
class Triangle {
 public:
  explicit Triangle(std::size_t width)
      : width_(width), upper_(width * width), block_(width * block_rows) {}

  template <class Number>
  void add_row(const Number* row) {
    for (std::size_t j = 0; j < width_; ++j) column(j)[waiting_] = static_cast<Real>(row[j]);
    if (++waiting_ == block_rows) absorb();
  }

  // Appends rows `begin` to `end`, from column `begin` on, to `out`, and clears them.
  void take_rows(std::size_t begin, std::size_t end, Numbers& out, Numbers* roundoff = nullptr) {
    absorb();
    for (std::size_t i = begin; i < end; ++i) {
      Real* row = &upper_[i * width_];
      for (std::size_t j = begin; j < width_; ++j) {
        out.push_back(static_cast<double>(row[j]));
        if (roundoff != nullptr) roundoff->push_back(static_cast<double>(row[j] - out.back()));
      }
      std::fill_n(row, width_, 0.0);
    }
  }

  // Appends the first rows to `out` as they are, and clears them.
  void take_whole_rows(std::size_t count, std::vector<Real>& out) {
    absorb();
    out.insert(out.end(), upper_.data(), upper_.data() + count * width_);
    std::fill_n(upper_.data(), count * width_, 0.0);
  }

 private:
  static constexpr std::size_t block_rows = 120;  // no power of two, which would share cache sets
  static constexpr double least_square = 1e-290;  // below, a reflection would not be orthogonal

  Real* column(std::size_t j) { return &block_[j * block_rows]; }

  void absorb() {
    for (std::size_t k = 0; k < width_; ++k) {
      const Real* below = column(k);
      const Real squares = dot(below, below, waiting_);
      if (squares < least_square) continue;
      Real* row = &upper_[k * width_];
      const Real norm = std::sqrt(row[k] * row[k] + squares);
      const Real head = row[k] + norm;  // the diagonal is never negative
      for (std::size_t j = k + 1; j < width_; ++j) {
        Real* other = column(j);
        const Real entry = (row[k] * row[j] + dot(below, other, waiting_)) / norm;
        const Real share = (entry + row[j]) / head;
        for (std::size_t i = 0; i < waiting_; ++i) other[i] -= share * below[i];
        row[j] = entry;
      }
      row[k] = norm;
    }
    waiting_ = 0;
  }

  std::size_t width_;
  std::vector<Real> upper_;  // row-major
  std::vector<Real> block_;  // column-major
  std::size_t waiting_ = 0;
};

class Reduction {
 public:
  explicit Reduction(const Design& design)
      : design_(design),
        local_(design.local),
        shared_(design.shared),
        width_(local_ + shared_ + 1),
        cell_count_(design.cell_starts.size() - 1),
        cell_centres_(cell_count_ * local_),
        centre_(shared_) {}

  // The first pass finds the centres, and the second reduces the residuals there.
  std::optional<Triangles> run() {
    if (!reduce<double>()) return std::nullopt;
    const Numbers pooled = merge_pools();
    find_centres(pooled);
    const bool cancels = nearly_dependent(pooled);
    if (!(cancels ? reduce<long double>() : reduce<double>())) return std::nullopt;
    const Shape pools{design_.pool_starts.size() - 1, shared_ + 1, shared_ + 1};
    return Triangles{{std::move(cells_), {cell_count_, local_, width_}},
                     {std::move(pools_), pools},
                     {std::move(cell_centres_), {cell_count_, local_}},
                     {std::move(centre_), {shared_}},
                     cancels ? Array(std::move(roundoff_), pools) : Array()};
  }

 private:
  static constexpr std::size_t rows_a_run = 1 << 15;
  static constexpr double largest = 1e100;

  // What a run of rows reduces to: for each of its cells in turn, the rows of the cell's triangle,
  // and those of a pool's after the pool's last cell or the run's.
  template <class Real>
  struct Run {
    std::vector<Real> rows;
    std::vector<std::size_t> cells;  // by row
    Numbers sizes;
    bool is_finite = true;
  };

  // The runs do not depend on the number of threads, and so neither does the result.
  template <class Real>
  bool reduce() {
    std::vector<Run<Real>> runs((design_.cell_starts.back() + rows_a_run - 1) / rows_a_run);
    std::atomic<std::size_t> next = 0;
    std::exception_ptr failure;
    std::once_flag has_failed;
    const int threads =
        runs.size() < 4 ? 1
                        : std::min<int>(threads_or_processors(0), static_cast<int>(runs.size()));
    ThreadPool(threads, [&](int /*member*/) {
      try {
        for (std::size_t k = next++; k < runs.size(); k = next++)
          runs[k] = reduce_run<Real>(k * rows_a_run);
      } catch (...) {
        std::call_once(has_failed, [&] { failure = std::current_exception(); });
      }
    }).run();
    if (failure) std::rethrow_exception(failure);

    sizes_.assign(width_, 0);
    for (const Run<Real>& run : runs) {
      if (!run.is_finite) return false;
      for (std::size_t j = 0; j < width_; ++j) sizes_[j] = std::max(sizes_[j], run.sizes[j]);
    }
    join(runs);
    return std::ranges::none_of(sizes_, [](double size) { return size > 0 && size < 1 / largest; });
  }

  bool ends_a_pool(std::size_t cell) const {
    return std::ranges::binary_search(design_.pool_starts, design_.cell_starts[cell + 1]);
  }

  template <class Real>
  Run<Real> reduce_run(std::size_t begin) const {
    const std::vector<std::size_t>& starts = design_.cell_starts;
    const std::size_t end = std::min(begin + rows_a_run, starts.back());
    Run<Real> run{{}, {}, Numbers(width_)};
    Triangle<Real> triangle(width_);
    std::vector<long double> row(width_);
    std::size_t cell = std::ranges::upper_bound(starts, begin) - starts.begin() - 1;
    for (; starts[cell] < end; ++cell) {
      for (std::size_t i = std::max(starts[cell], begin); i < std::min(starts[cell + 1], end);
           ++i) {
        design_.read(i, row);
        long double residual = row.back();
        for (std::size_t j = 0; j < local_; ++j)
          residual += row[j] * cell_centres_[cell * local_ + j];
        for (std::size_t j = 0; j < shared_; ++j) residual += row[local_ + j] * centre_[j];
        row.back() = residual;
        for (std::size_t j = 0; j < width_; ++j) {
          const double size = std::abs(static_cast<double>(row[j]));
          if (!(size < largest)) return {{}, {}, {}, false};
          run.sizes[j] = std::max(run.sizes[j], size);
        }
        triangle.add_row(row.data());
      }
      triangle.take_whole_rows(starts[cell + 1] >= end || ends_a_pool(cell) ? width_ : local_,
                               run.rows);
      run.cells.resize(run.rows.size() / width_, cell);
    }
    return run;
  }

  template <class Real>
  void join(const std::vector<Run<Real>>& runs) {
    cells_.clear();
    pools_.clear();
    roundoff_.clear();
    Triangle<Real> triangle(width_);
    std::size_t cell = 0;
    const auto finish_cells_before = [&](std::size_t end) {
      for (; cell < end; ++cell) {
        triangle.take_rows(0, local_, cells_);
        if (ends_a_pool(cell)) triangle.take_rows(local_, width_, pools_, &roundoff_);
      }
    };
    for (const Run<Real>& run : runs) {
      for (std::size_t i = 0; i < run.cells.size(); ++i) {
        finish_cells_before(run.cells[i]);
        triangle.add_row(&run.rows[i * width_]);
      }
    }
    finish_cells_before(cell_count_);
  }

  Numbers merge_pools() const {
    const std::size_t side = shared_ + 1;
    Triangle<double> all(side);
    for (std::size_t at = 0; at < pools_.size(); at += side) all.add_row(&pools_[at]);
    Numbers pooled;
    all.take_rows(0, side, pooled);
    return pooled;
  }

  // Whether some column is all but a combination of those before it.
  bool nearly_dependent(const Numbers& upper) const {
    constexpr double least_sine = 1e-3;
    const std::size_t side = shared_ + 1;
    for (std::size_t k = 0; k < shared_; ++k) {
      double norm = 0;
      for (std::size_t i = 0; i <= k; ++i) norm = std::hypot(norm, upper[i * side + k]);
      if (upper[k * side + k] < least_sine * norm) return true;
    }
    return false;
  }

  void find_centres(const Numbers& pooled) {
    const std::size_t rows = design_.cell_starts.back();
    const double spread = pooled.back() / std::sqrt(static_cast<double>(rows));
    Numbers point(width_);
    point.back() = 1;
    solve(pooled.data(), local_, width_ - 1, rows, spread, point);
    std::copy_n(point.data() + local_, shared_, centre_.data());
    for (std::size_t cell = 0; cell < cell_count_ && local_ > 0; ++cell) {
      const std::size_t count = design_.cell_starts[cell + 1] - design_.cell_starts[cell];
      solve(&cells_[cell * local_ * width_], 0, local_, count, spread, point);
      std::copy_n(point.data(), local_, &cell_centres_[cell * local_]);
    }
  }

  // Back substitution for entries `begin` to `end` of `point`. One that the data do not tell from
  // zero stays there: its best fit may be huge, and far from where a prior keeps it.
  void solve(const double* upper, std::size_t begin, std::size_t end, std::size_t rows,
             double spread, Numbers& point) const {
    constexpr double standard_errors = 8;
    constexpr double least_pivot = 1e-12;
    const double root = std::sqrt(static_cast<double>(rows));
    for (std::size_t k = end; k-- > begin;) {
      const double* diagonal = upper + (k - begin) * (width_ - begin + 1);
      const double rest = dot(diagonal + 1, &point[k + 1], width_ - k - 1);
      const bool determined =
          *diagonal > least_pivot * root * sizes_[k] && std::abs(rest) > standard_errors * spread;
      point[k] = determined ? -rest / *diagonal : 0;
    }
  }

  const Design& design_;
  std::size_t local_;
  std::size_t shared_;
  std::size_t width_;
  std::size_t cell_count_;
  Numbers cell_centres_;
  Numbers centre_;
  Numbers cells_;
  Numbers pools_;
  Numbers roundoff_;  // of the pools
  Numbers sizes_;     // the largest in each column
};

}  // namespace

std::optional<Triangles> triangulate(const Design& design) { return Reduction(design).run(); }

}  // namespace tracery::detail::inline compiler
