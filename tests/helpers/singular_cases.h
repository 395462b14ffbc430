// Functions whose derivatives meet zero times infinity, or zero over zero, on the way. Each has a
// twin that is the same function, written so that they do not.
#pragma once

#include <tracery/core/control_flow.h>
#include <tracery/core/transforms.h>

#include "helpers/arrays.h"

namespace tracery::testing {

struct SingularCase {
  std::string name;
  std::function<Array(Array)> f;
  std::function<Array(Array)> twin;
  Array at = array({1.5, 0.7});
  bool twice = true;
};

#define OF_P(...) [=](const Array& p) -> Array { return __VA_ARGS__; }

// A sum over data whose first entry adds the constant `first`.
inline SingularCase with_a_zero(const std::string& name, double first,
                                Array (*term)(const Array& p, const Array& x)) {
  const Array x = array({0.0, 0.4, 1.1, 2.0, 2.3, 3.0});
  return {name, OF_P(sum(term(p, x))), OF_P(first + sum(term(p, x.slice(1, 6))))};
}

#define OF_P_X(...) [](const Array& p, const Array& x) -> Array { return __VA_ARGS__; }

inline Array roots_in_a_loop(const Array& p, const Array& x) {
  const auto step = [&](Array level, Array input) {
    const Array next = p[1] * sqrt(level) + p[0] * input;
    return std::pair{next, next};
  };
  return scan(step, 0.0, x).second;
}

inline std::vector<SingularCase> zeros_in_data() {
  return {
      with_a_zero("root", 1, OF_P_X((1 + sqrt(x / p[0])) * exp(-p[1] * sqrt(x / p[0])))),
      with_a_zero("power", 0, OF_P_X(pow(x / p[0], p[1]))),
      with_a_zero("power of a ratio", 0, OF_P_X(1 / (1 + pow(p[0] / x, p[1])))),
      with_a_zero("log of data", 0, OF_P_X(sigmoid(p[1] * (log(x) - p[0])))),
      with_a_zero("log of a product", 0, OF_P_X(exp(p[1] * log(p[0] * x)))),
      with_a_zero("log of a chance", 0, OF_P_X(exp(p[1] * log(1 - exp(-p[0] * x))))),
      with_a_zero("infinite bound", 1, OF_P_X(ndtr((1 / x - p[0]) / p[1]))),
      with_a_zero("angle", 0, OF_P_X(p[1] * acos(cos(0.5 * p[0] * x)))),
      with_a_zero("gamma tail", 1, OF_P_X(gammaincc(p[1], p[0] * x))),
      with_a_zero("beta tail", 0, OF_P_X(betainc(p[1], p[0], 0.1 * p[0] * x))),
      with_a_zero("lookup", 0, OF_P_X(sqrt(flip(p[0] * x)[arange(x.size())] * p[1]))),
      with_a_zero("product of matrices", 0, OF_P_X(sqrt(matmul(outer(x, array({1, 2})), p)))),
      with_a_zero("loop", 0, roots_in_a_loop),
      with_a_zero("branch", 0,
                  OF_P_X(sqrt(cond(
                      p[0] > 0, [&] { return p[1] * x; }, [&] { return p[0] + x; })))),
  };
}

inline std::vector<SingularCase> zeros_in_parameters() {
  const Array weights = array({0.0, 2.0});
  const Array wide = concatenate({zeros({1, 40}), seeded(1, {39, 40}, 0, 1)});
  const Array kept = arange(40) != 1;
  const auto masked = [=](const Array& rows, const Array& flags, const Array& p) {
    const Array mixed = p[0] * rows;
    return sum(where(flags, sqrt(matmul(mixed, tile(p, 20))), 0));
  };
  const Array origin = array({0.0, 0.7});
  return {
      {"distances", OF_P(sum(exp(-sqrt(square(expand_dims(p, 1) - p))))),
       OF_P(2 + 2 * exp(p[1] - p[0]))},
      {"clipped", OF_P(p[1] * sqrt(maximum(p[0] * p[0] - p[0] * p[0], 0))), OF_P(0 * p[0])},
      {"masked product", OF_P(masked(where(expand_dims(kept, 1), wide, NAN), kept, p)),
       OF_P(masked(wide.slice(2, 40), kept.slice(2, 40), p))},
      {"weight of zero", OF_P(sum(weights * sqrt(p))), OF_P(2 * sqrt(p[1])), origin, false},
      {"row of zeros", OF_P(matmul(weights, sqrt(p))), OF_P(2 * sqrt(p[1])), origin, false},
      {"vanishing factor", OF_P(sum(p * sqrt(p))), OF_P(sum(pow(p, 1.5))), origin, false},
      {"overflow", OF_P(1 / (1 + p[1] * exp(600 * p[0])) + p[1]), OF_P(p[1]), array({1.5, 0.7}),
       false},
      {"underflow", OF_P(sqrt(exp(-600 * p[0])) + p[1]), OF_P(p[1]), array({1.5, 0.7}), false},
      {"guarded, at its least", OF_P(sum(where(p > 0, square(xlogy(weights, p)), 0))),
       OF_P(square(2 * log(p[1]))), array({1.5, 1.0})},
  };
}

inline std::vector<SingularCase> impossible_states() {
  const Array y = array({0.1, 0.9, 1.7, 2.2});
  const Array start = array({1.0, 0.0, 0.0});
  const auto moves = OF_P(p[1] * eye(3) + (1 - p[1]) * array({{0, 1, 0}, {0, 0, 1}, {0, 0, 1}}));
  const auto emitted = [](const Array& p, const Array& x) { return -square(x - p[0] * arange(3)); };
  const auto forward = [=](const std::function<Array(Array)>& total) {
    return [=](const Array& p) {
      const auto step = [&](Array logs, Array x) {
        return std::pair{total(expand_dims(logs + emitted(p, x), 1) + log(moves(p))), none};
      };
      return total(scan(step, log(start), y).first);
    };
  };
  const auto by_products = [=](const Array& p) {
    const auto step = [&](Array chances, Array x) {
      return std::pair{matmul(chances * exp(emitted(p, x)), moves(p)), none};
    };
    return log(sum(scan(step, start, y).first));
  };
  return {
      {"logsumexp", forward([](Array x) { return logsumexp(x, 0); }), by_products},
      {"logaddexp", forward([](Array x) { return logaddexp(logaddexp(x[2], x[1]), x[0]); }),
       by_products},
      {"log of a sum", forward([](Array x) { return log(sum(exp(x), 0)); }), by_products},
      {"tempered", OF_P(logsumexp(where(start == 0, p[0] * arange(3), -INFINITY) / p[1])),
       OF_P(logsumexp(p[0] * arange(1, 3) / p[1]))},
  };
}

inline std::vector<SingularCase> degenerate_matrices() {
  const Array y = array({1.0, -2.0, 0.5, 3.0});
  const Array turn = eigh(seeded(1, {4, 4})).eigenvectors;
  const Array noise = seeded(2, {4, 4});
  const Array push = noise + transpose(noise);
  // The first parameter splits the repeated eigenvalues, and the second does not.
  const auto with_spectrum = [=](const Array& values) {
    return OF_P(p[1] * matmul(turn * values, transpose(turn)) + (p[0] - 1.5) * push);
  };
  const auto of_matrix = [](const Array& a, Array (*f)(const Array&)) {
    const auto [values, vectors] = eigh(a);
    return matmul(vectors * f(values), transpose(vectors));
  };
  const auto inverse = [](const Array& x) { return 1 / x; };
  std::vector<SingularCase> cases;
  const auto add = [&](const std::string& name, const std::function<Array(Array)>& f,
                       const std::function<Array(Array)>& twin) {
    cases.push_back({name, f, twin, array({1.5, 0.5}), false});
  };
  for (const double gap : {0.0, 1e-10}) {
    const auto a = with_spectrum(array({2.0, 2.0 + gap, 2.0 - gap, 5.0}));
    add("inverse", OF_P(dot(y, dot(of_matrix(a(p), inverse), y))), OF_P(dot(y, solve(a(p), y))));
  }
  const auto low_rank = with_spectrum(array({0.0, 0.0, 3.0, 3.0}));
  add("of a function",
      OF_P(dot(y, dot(of_matrix(of_matrix(low_rank(p), [](const Array& x) { return x * x + 1; }),
                                inverse),
                      y))),
      OF_P(dot(y, solve(matmul(low_rank(p), low_rank(p)) + eye(4), y))));
  const auto unit = OF_P(2 * p[1] * eye(4) + (p[0] - 1.5) * push);
  add("logarithm of one",
      OF_P(sum(noise * of_matrix(unit(p), [](const Array& x) { return log(x); }))),
      OF_P(sum(noise * (unit(p) - eye(4)))));
  const auto singular = OF_P(stack({p, array({2.0, 1.0}) * (p[0] - 0.5)}));
  cases.push_back({"determinant", OF_P(det(singular(p))), OF_P((p[0] - 2 * p[1]) * (p[0] - 0.5)),
                   array({1.5, 0.75})});
  add("determinant of zeros", OF_P(det((p[0] - 1.5) * noise) + p[1]), OF_P(p[1]));
  return cases;
}

inline std::vector<SingularCase> singular_cases() {
  std::vector<SingularCase> all;
  for (const auto& kind :
       {zeros_in_data(), zeros_in_parameters(), impossible_states(), degenerate_matrices()}) {
    all.insert(all.end(), kind.begin(), kind.end());
  }
  return all;
}

}  // namespace tracery::testing
