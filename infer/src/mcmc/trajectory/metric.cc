#include "mcmc/trajectory/metric.h"

#include <cmath>

#include "mcmc/simd.h"

namespace tracery::mcmc {

// The vector loops. They are inlined into the cloned functions below.
struct MetricLoops {
  // along = (D U)^T vector
  [[gnu::always_inline]] void project(const Vector& vector, Vector& along) const {
    const Lanes* tile = lanes_of(metric.columns_);
    const Lanes* v = lanes_of(vector);
    for (std::size_t block = 0; block < blocks; ++block) {
      Lanes a{};
      Lanes b{};
      Lanes c{};
      Lanes d{};
      for (std::size_t i = 0; i < groups; ++i, tile += Vector::lanes) {
        a += tile[0] * v[i];
        b += tile[1] * v[i];
        c += tile[2] * v[i];
        d += tile[3] * v[i];
      }
      store_totals(a, b, c, d, lanes_of(along)[block]);
    }
  }

  // Adds one block of the columns of D U, each times its weight.
  [[gnu::always_inline]] void add_columns(std::size_t block, const Lanes& weights,
                                          Vector& vector) const {
    const Lanes* tile = lanes_of(metric.columns_) + block * groups * Vector::lanes;
    Lanes* v = lanes_of(vector);
    const double a = weights[0];
    const double b = weights[1];
    const double c = weights[2];
    const double d = weights[3];
    for (std::size_t i = 0; i < groups; ++i, tile += Vector::lanes) {
      v[i] += (a * tile[0] + b * tile[1]) + (c * tile[2] + d * tile[3]);
    }
  }

  // Takes the momentum from y to x, and returns its kinetic energy.
  [[gnu::always_inline]] double scale_momentum(PhasePoint& point) const {
    const Lanes* scale = lanes_of(metric.momentum_scale_);
    Lanes* p = lanes_of(point.momentum);
    Lanes squares{};
    for (std::size_t i = 0; i < groups; ++i) {
      squares += p[i] * p[i];
      p[i] *= scale[i];
    }
    if (blocks > 0) {
      project(point.gradient, point.gradient_along);
      project(point.momentum, point.momentum_along);
      for (std::size_t i = 0; i < groups; ++i) p[i] *= variances[i];
      for (std::size_t block = 0; block < blocks; ++block) {
        Lanes& along = lanes_of(point.momentum_along)[block];
        const Lanes change = along * lanes_of(metric.momentum_excess_)[block];
        add_columns(block, change, point.momentum);
        along += change;
      }
      for (std::size_t i = 0; i < groups; ++i) p[i] *= scale[i] * scale[i];
    }
    return 0.5 * total(squares);
  }

  // Moves the momentum for the time `kick`, then the position for `step`. Returns the product of
  // the step's velocity and the momentum before it.
  [[gnu::always_inline]] double kick_and_drift(const PhasePoint& from, double kick, double step,
                                               PhasePoint& to) const {
    const Lanes* x = lanes_of(from.position);
    const Lanes* p = lanes_of(from.momentum);
    const Lanes* gradient = lanes_of(from.gradient);
    Lanes* next_x = lanes_of(to.position);
    Lanes* next_p = lanes_of(to.momentum);
    Lanes agreement{};
    for (std::size_t i = 0; i < groups; ++i) {
      const Lanes before = p[i];
      const Lanes halfway = before + kick * gradient[i];
      const Lanes velocity = variances[i] * halfway;
      agreement += velocity * before;
      next_x[i] = x[i] + step * velocity;
      next_p[i] = halfway;
    }
    for (std::size_t block = 0; block < blocks; ++block) {
      const Lanes before = lanes_of(from.momentum_along)[block];
      const Lanes halfway = before + kick * lanes_of(from.gradient_along)[block];
      const Lanes velocity = excess[block] * halfway;
      agreement += velocity * before;
      add_columns(block, step * velocity, to.position);
      lanes_of(to.momentum_along)[block] = halfway;
    }
    return total(agreement);
  }

  // Moves the momentum at the new position, which sets the energy. Returns the product of the
  // step's velocity and the momentum after it.
  [[gnu::always_inline]] double kick(double time, PhasePoint& point) const {
    Lanes squares{};
    Lanes agreement{};
    const auto kick_part = [&](const Lanes* weights, std::size_t count, const Lanes* gradient,
                               Lanes* p) __attribute__((always_inline)) {
      for (std::size_t i = 0; i < count; ++i) {
        const Lanes kicked = p[i] + time * gradient[i];
        const Lanes velocity = weights[i] * kicked;
        squares += velocity * kicked;
        agreement += velocity * p[i];
        p[i] = kicked;
      }
    };
    kick_part(variances, groups, lanes_of(point.gradient), lanes_of(point.momentum));
    project(point.gradient, point.gradient_along);
    kick_part(excess, blocks, lanes_of(point.gradient_along), lanes_of(point.momentum_along));
    point.energy = 0.5 * total(squares) - point.log_density;
    return total(agreement);
  }

  const Metric& metric;
  const Lanes* variances = lanes_of(metric.variances_);
  const Lanes* excess = lanes_of(metric.excess_);
  std::size_t groups = metric.variances_.groups();
  std::size_t blocks = metric.excess_.groups();
};

namespace {

TRACERY_SIMD_CLONES double scale_momentum(const Metric& metric, PhasePoint& point) {
  return MetricLoops{metric}.scale_momentum(point);
}

TRACERY_SIMD_CLONES double kick_and_drift(const Metric& metric, const PhasePoint& from, double kick,
                                          double step, PhasePoint& to) {
  return MetricLoops{metric}.kick_and_drift(from, kick, step, to);
}

TRACERY_SIMD_CLONES double kick(const Metric& metric, double time, PhasePoint& point) {
  return MetricLoops{metric}.kick(time, point);
}

}  // namespace

Metric::Metric(std::size_t dimension) : Metric(std::vector(dimension, 1.0)) {}

Metric::Metric(std::span<const double> variances, std::span<const Axis> axes)
    : axes_(axes.begin(), axes.end()),
      variances_(variances.size()),
      momentum_scale_(variances.size()),
      excess_(axes.size()),
      momentum_excess_(axes.size()),
      columns_(variances_.groups() * excess_.groups() * Vector::lanes * Vector::lanes) {
  for (std::size_t i = 0; i < variances.size(); ++i) {
    const double scale = std::sqrt(variances[i]);
    variances_[i] = variances[i];
    momentum_scale_[i] = 1 / scale;
    for (std::size_t k = 0; k < rank(); ++k) {
      columns_[place(i, k)] = scale * axes[k].direction[i];
    }
  }
  for (std::size_t k = 0; k < rank(); ++k) {
    excess_[k] = axes[k].variance - 1;
    momentum_excess_[k] = 1 / std::sqrt(axes[k].variance) - 1;
  }
}

std::size_t Metric::place(std::size_t coordinate, std::size_t k) const {
  constexpr std::size_t lanes = Vector::lanes;
  const std::size_t tile = k / lanes * variances_.groups() + coordinate / lanes;
  return (tile * lanes + k % lanes) * lanes + coordinate % lanes;
}

std::vector<double> Metric::column(std::size_t k) const {
  std::vector<double> elements(variances_.size());
  for (std::size_t i = 0; i < elements.size(); ++i) elements[i] = columns_[place(i, k)];
  return elements;
}

void Metric::draw_momentum(PhasePoint& point, RandomStream& random) const {
  random.fill_normal(point.momentum.span());
  point.energy = scale_momentum(*this, point) - point.log_density;
}

bool Metric::leapfrog(Evaluator& evaluator, const PhasePoint& from, double step,
                      PhasePoint& to) const {
  const double before = kick_and_drift(*this, from, 0.5 * step, step, to);
  to.evaluate(evaluator);
  const double after = kick(*this, 0.5 * step, to);
  return before > 0 && after > 0;
}

void Metric::two_stage_step(Evaluator& evaluator, const PhasePoint& from, double step,
                            PhasePoint& to) const {
  // Two leapfrog steps have 0.5. This one is from Blanes, Casas and Sanz-Serna (2014).
  constexpr double outer_kick = 2 * 0.211781;
  kick_and_drift(*this, from, outer_kick * step, step, to);
  to.evaluate(evaluator);
  kick(*this, 2 * (1 - outer_kick) * step, to);
  if (!std::isfinite(to.energy)) return;
  kick_and_drift(*this, to, 0, step, to);
  to.evaluate(evaluator);
  kick(*this, outer_kick * step, to);
}

}  // namespace tracery::mcmc
