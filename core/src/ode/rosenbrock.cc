#include "ode/rosenbrock.h"

#include <tracery/core/ops.h>

#include <array>

#include "core/control.h"
#include "ode/flow.h"

namespace tracery::detail::inline core {
namespace {

// Stage i solves (1 / (gamma h) - J) k_i = f(s + node h, y + sum a_j k_j) + sum c_j k_j / h + d h
// df/ds.
struct RosenbrockStage {
  double node;
  double d;
  std::array<double, 6> a;
  std::array<double, 6> c;
};

constexpr double rodas_gamma = 0.25;
constexpr std::array<RosenbrockStage, 6> rodas{{
    {0, 0.25, {}, {}},
    {0.75, -0.5, {3}, {-12}},
    {0.21,
     -0.023504,
     {1.831036793486759, 0.4955183967433795},
     {-8.791795173947035, -2.207865586973518}},
    {0.63,
     -0.0362,
     {2.304376582692669, -0.05249275245743001, -1.176798761832782},
     {10.81793056857153, 6.780270611428266, 19.53485944642410}},
    {1,
     0,
     {-7.170454962423024, -4.741636671481785, -16.31002631330971, -1.062004044111401},
     {34.19095006749676, 15.49671153725963, 54.74760875964130, 14.16005392148534}},
    {1,
     0,
     {-7.170454962423024, -4.741636671481785, -16.31002631330971, -1.062004044111401, 1},
     {34.62605830930532, 15.30084976114473, 56.99955578662667, 18.40807009793095,
      -5.714285714285717}},
}};

template <class Field>
Array of_each_stage(Field RosenbrockStage::* field) {
  Leaves rows;
  rows.reserve(rodas.size());
  for (const RosenbrockStage& stage : rodas) {
    if constexpr (std::is_arithmetic_v<Field>) {
      rows.emplace_back(stage.*field);
    } else {
      rows.push_back(array(stage.*field));
    }
  }
  return stack(rows);
}

// The rate near one point. Its Jacobian is block triangular, and each block on the diagonal is that
// of the own state, so one small inverse serves all sensitivities.
class Linearised {
 public:
  Linearised(const StepProblem& problem, const Array& s, const Array& y, const Array& step)
      : problem_(problem), at_{s, y}, shift_(1.0 / (rodas_gamma * step)) {
    const Array places = arange(problem.own_size);
    Loop each(problem.own_size);
    const Array unit = astype(arange(y.size()) == each.position(), DType::f64);
    columns_ = each.finish_scan({}, Leaves{change({}, unit).slice(0, problem.own_size)})[0];
    inverse_ = solve(where(expand_dims(places, 1) == places, shift_, 0.0) - columns_,
                     astype(expand_dims(places, 1) == places, DType::f64));
  }

  Array change(const Array& of_s, const Array& of_y) const {
    return directional_derivative([&](Arrays in) { return Leaves{problem_.rate(in[0], in[1])}; },
                                  at_, Leaves{of_s, of_y})[0];
  }

  // Solves (shift - J) x = b. Each round makes one more order of sensitivities exact.
  Array divide(const Array& b) const {
    Array x = divide_blocks(b);
    for (int round = 0; round < problem_.order; ++round)
      x += divide_blocks(b - shift_ * x + change({}, x));
    return x;
  }

  // About the largest eigenvalue, in whatever units the states are.
  Array fastest_rate() const { return sqrt(max(sum(abs(columns_ * transpose(columns_)), 1))); }

 private:
  Array divide_blocks(const Array& b) const {
    return reshape(matmul(reshape(b, {-1, problem_.own_size}), inverse_), b.shape());
  }

  const StepProblem& problem_;
  Leaves at_;
  Array shift_;
  Array columns_;  // of the own Jacobian, as rows
  Array inverse_;  // likewise
};

}  // namespace

TrialStep rosenbrock(const StepProblem& problem, const Array& s, const Array& y,
                     const Array& step) {
  const Linearised linear(problem, s, y, step);
  const Array drift = step * linear.change(1.0, {});

  Loop loop(std::ssize(rodas));
  const Array increments = loop.carry(zeros(Shape{rodas.size()} + y.shape()));
  loop.carry(y);
  const auto own = [&](auto field) { return loop.element(of_each_stage(field)); };
  const auto weighted = [&](auto field) { return sum(expand_dims(own(field), 1) * increments, 0); };
  const Array point = y + weighted(&RosenbrockStage::a);
  const Array increment =
      linear.divide(problem.rate(s + own(&RosenbrockStage::node) * step, point) +
                    weighted(&RosenbrockStage::c) / step + own(&RosenbrockStage::d) * drift);
  const Array known =
      where(expand_dims(arange(rodas.size()), 1) == loop.position(), increment, increments);
  const Leaves last = loop.finish_scan(Leaves{known, point + increment}, {});
  return {
      last[1], last[0][-1], problem.rate(s + step, last[1]),
      step * linear.fastest_rate() > rosenbrock_cost(problem.own_size) && all(isfinite(last[1]))};
}

}  // namespace tracery::detail::inline core
