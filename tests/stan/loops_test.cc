// Loops stay loops: the program that is staged does not grow with the data.

#include "core/program.h"
#include "model/model_program.h"
#include "model/staged_model.h"
#include "stan/stan_programs.h"

namespace tracery::testing {
namespace {

struct LoopCase {
  const char* name;
  const char* statements;
  bool needs_scan;
};

Data rows_of_data(std::int64_t count) {
  return {{"N", count}, {"y", seeded(1, {count})}, {"g", rng::randint(rng::key(2), {count}, 1, 4)}};
}

std::string with_model(const std::string& statements) {
  return R"(
    functions { real hurdle_lpdf(real y, real a) { if (y < 0) return -a; return normal_lpdf(y | a, 1); } }
    data { int N; vector[N] y; array[N] int g; }
    parameters { vector[3] a; vector[N] x; }
    model { )" +
         statements + "}";
}

class StanLoops : public ::testing::TestWithParam<LoopCase> {};

TEST_P(StanLoops, DoNotGrowWithTheData) {
  const auto density = [](std::int64_t count) {
    const detail::StagedModel model(stan(with_model(GetParam().statements), rows_of_data(count)));
    return detail::program_of(model).density.program;
  };
  const auto small = density(60);
  const auto large = density(600);
  EXPECT_LT(detail::count_equations(*small), 200);
  EXPECT_LT(detail::count_equations(*large), 200);
  const auto is_loop = [](detail::Op op) {
    return op == detail::Op::scan || op == detail::Op::while_loop;
  };
  EXPECT_EQ(detail::contains_op(*large, is_loop), GetParam().needs_scan);
}

INSTANTIATE_TEST_SUITE_P(
    Kinds, StanLoops,
    ::testing::Values(
        LoopCase{"Rows", "for (n in 1:N) y[n] ~ normal(a[g[n]], 1);", false},
        LoopCase{"Filled", "vector[N] m; for (n in 1:N) m[n] = a[g[n]] * x[n]; y ~ normal(m, 1);",
                 false},
        LoopCase{"Branches",
                 "for (n in 1:N) if (y[n] > 0) y[n] ~ normal(x[n], 1); else target += -x[n];",
                 false},
        LoopCase{"OnParameters", "for (n in 1:N) if (x[n] > 0) target += -x[n];", false},
        LoopCase{"Returns", "for (n in 1:N) y[n] ~ hurdle(x[n]);", false},
        LoopCase{"Continues", "for (v in y) { if (v < 0) continue; v ~ normal(a[1], 1); }", false},
        LoopCase{"Scratch",
                 "vector[3] p; for (n in 1:N) { for (k in 1:3) p[k] = a[k] * y[n]; target += "
                 "log_sum_exp(p); }",
                 false},
        LoopCase{"Sums",
                 "vector[3] s = a; for (n in 1:N) s[g[n]] = s[g[n]] + x[n]; s ~ normal(0, 1);",
                 false},
        LoopCase{"Ragged", "for (n in 1:N) for (k in 1:g[n]) x[n] ~ normal(a[k], 1);", false},
        LoopCase{
            "RaggedSizes",
            "for (n in 1:N) { vector[g[n]] v = head(a, g[n]); target += softmax(v * x[n])[1]; }",
            false},
        LoopCase{"Segments",
                 "int at = 1; for (n in 1:N %/% 3) { segment(y, at, g[n]) ~ normal(x[n], 1); at += "
                 "g[n]; }",
                 false},
        LoopCase{"Counted",
                 "int k = 0; for (n in 1:N) if (y[n] > 0) { k += 1; y[n] ~ normal(x[k], 1); }",
                 false},
        LoopCase{"Symmetric",
                 "matrix[N, N] m; for (i in 1:N) for (j in i:N) { m[i, j] = x[i] * y[j]; m[j, i] = "
                 "m[i, j]; } target += m;",
                 false},
        LoopCase{"Recurrence",
                 "vector[N] e = y; for (n in 2:N) e[n] = y[n] - a[1] * e[n - 1]; e ~ normal(0, 1);",
                 true},
        LoopCase{"History",
                 "vector[N] e = x; for (n in 2:N) e[n] = dot_product(head(e, n - 1), tail(y, n - "
                 "1)); target += e[N];",
                 true},
        LoopCase{"Subjects",
                 "for (n in 1:N) { real v = 0; for (t in 1:10 * g[n]) v = tanh(v + x[n]); target "
                 "+= v; }",
                 true},
        LoopCase{"Breaks", "for (n in 1:N) { if (x[n] > 1) break; target += x[n]; }", true},
        LoopCase{"While", "int n = 1; while (n <= N) { target += x[n]; n += 1; }", true}),
    [](const auto& test) { return test.param.name; });

TEST(StanLoops, OfTheDataAloneAreCompiledWhenLong) {
  constexpr int count = 20000;
  const Data data = rows_of_data(count);
  const std::string program = R"(
    data { int N; vector[N] y; }
    transformed data { vector[N] s = y; for (n in 2:N) s[n] = s[n - 1] + y[n]; }
    generated quantities { vector[N] sums = s; })";
  EXPECT_TRUE(close(sites_at(stan(program, data))["sums"].value, cumsum(data["y"]), 1e-9, 1e-9));
}

TEST(StanLoops, WhoseSizesChangeWithEachStepAreUnrolled) {
  const auto model = stan(R"(
    parameters { real a; }
    model { real s = a; for (n in 1:20) { vector[n] v = rep_vector(s, n); s = mean(v) + 1; } target += s; })");
  EXPECT_TRUE(close(log_density(model, {{"a", 0.5}}), 20.5));
}

}  // namespace
}  // namespace tracery::testing
