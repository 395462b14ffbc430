// Random programs of loops, branches and assignments. Each must give what the same statements give
// when they are run one by one.

#include <tracery/core/transforms.h>

#include <cstdlib>
#include <random>

#include "stan/stan_programs.h"
#include "support/text.h"

namespace tracery::testing {
namespace {

using detail::text;

constexpr int side = 10;

// Writes loops in two spellings. The second has `while`, which on data alone runs turn by turn.
class ProgramWriter {
 public:
  explicit ProgramWriter(int seed) : random_(seed) {
    for (int count = 1 + below(2); count > 0; --count) loop();
  }

  const std::string& with_for() const { return texts_[0]; }
  const std::string& with_while() const { return texts_[1]; }

 private:
  int below(int count) { return static_cast<int>(random_() % count); }

  void write(const std::string& words) {
    for (std::string& each : texts_) each += words;
  }

  std::string turn() {
    return turns_[below(3) == 0 ? below(static_cast<int>(turns_.size())) : turns_.size() - 1];
  }

  // Turns run from 2 to side - 1 at most, so a step of one stays in range.
  std::string index() {
    std::string number = turn();
    switch (below(10)) {
      case 0:
        return number + " - 1";
      case 1:
        return number + " + 1";
      case 2:
        return "group[" + number + "]";
      case 3:
        return "order[" + number + "]";
      case 4:
        return below(3) == 0 ? text(1 + below(side)) : below(2) == 0 ? "at" : "count % N + 1";
      default:
        return number;
    }
  }

  std::string range() {
    const std::string number = turn();
    switch (below(4)) {
      case 0:
        return "1 : " + number;
      case 1:
        return number + " - 1 : " + number + " + 1";
      case 2:
        return "group[" + number + "] : " + number;
      default:
        return "2 : 4";
    }
  }

  std::string entry() {
    const std::string first = index();
    switch (below(5)) {
      case 0:
        return below(2) == 0 ? "s" : "t";
      case 1:
        return text("m[", first, ", ", index(), "]");
      case 2:
        return "v[" + first + "]";
      default:
        return (locals_ > 0 && below(2) == 0 ? text("local", below(locals_)) : "u") + "[" + first +
               "]";
    }
  }

  std::string term() {
    switch (below(8)) {
      case 0:
        return "y[" + index() + "]";
      case 1:
        return text("sum(sin(", below(2) == 0 ? "x" : "u", "[", range(), "]))");
      case 2:
        return text("folded(", below(2) == 0 ? "x[" : "y[", index(), "], group[", turn(), "])");
      case 3:
      case 4:
        return "x[" + index() + "]";
      default:
        return entry();
    }
  }

  std::string value() {
    const std::string first = term();
    if (below(8) > 0) return "sin(" + first + " + 0.7 * " + term() + ")";
    const std::string test = condition();
    return "(" + test + " ? " + first + " : " + term() + ")";
  }

  std::string condition() {
    switch (below(5)) {
      case 0:
        return turn() + " > " + text(2 + below(5));
      case 1:
        return "x[" + index() + "] > 0";
      case 2:
        return "y[" + index() + "] > 0 || " + entry() + " > 0.5";
      default:
        return "y[" + index() + "] > 0";
    }
  }

  void statement() {
    const int choice = below(depth_ < 3 ? 17 : 12);
    if (choice < 7) {
      const std::string place = entry();
      write(place + (below(3) == 0 ? " += " : " = "));
      write(value() + ";\n");
    } else if (choice == 7) {
      const std::string part = range();
      write("v[" + part + "] = x[" + part + "] * ");
      write(term() + ";\n");
    } else if (choice == 8) {
      write(below(2) == 0 ? "m[" + index() + "] = sin(u') * "
                          : "m[ : , " + index() + "] += sin(x) * ");
      write(term() + ";\n");
    } else if (choice == 9) {
      const int kind = below(4);
      write(kind == 0   ? "at = at % 9 + 1;\n"
            : kind == 1 ? "at = " + turn() + ";\n"
                        : "count += group[" + turn() + "];\n");
    } else if (choice == 10) {
      write(below(3) == 0 ? "u = cos(x) * " + term() + ";\n" : "t = " + value() + ";\n");
    } else if (choice == 11) {
      write("if (" + condition() + ") ");
      write(below(2) == 0 ? "break;\n" : "continue;\n");
    } else if (choice < 14) {
      write("if (" + condition() + ") {\n");
      statements();
      write("} else {\n");
      if (below(2) == 0) statements();
      write("}\n");
    } else {
      loop();
    }
  }

  void statements() {
    ++depth_;
    const int outer = locals_;
    if (below(5) == 0) write(text("vector[N] local", locals_++, " = y;\n"));
    for (int count = 1 + below(3); count > 0; --count) statement();
    if (locals_ > outer) write(text("s += sin(local", outer, "[", index(), "]);\n"));
    locals_ = outer;
    --depth_;
  }

  void loop() {
    const std::string name = text("i", turns_.size());
    const bool is_ragged = !turns_.empty() && below(2) == 0;
    const std::string first = is_ragged && below(2) == 0 ? turn() : "2";
    const std::string last = is_ragged && first == "2" ? turn() : below(3) == 0 ? "4" : "N - 1";
    texts_[0] += text("for (", name, " in ", first, " : ", last, ") {{\n");
    texts_[1] += text("{ int ", name, " = ", first, " - 1; while (", name, " < ", last, ") { ",
                      name, " += 1;\n");
    turns_.push_back(name);
    statements();
    turns_.pop_back();
    write("}}\n");
  }

  std::mt19937 random_;
  std::array<std::string, 2> texts_;
  std::vector<std::string> turns_;
  int depth_ = 0;
  int locals_ = 0;
};

std::string program_with(const std::string& loops, const std::string& blocks) {
  return R"(functions {
    real folded(real x, int k) { if (k > 3) return x; if (x < 0) return -x; return x * k; }
    vector run(vector x, vector y, array[] int group, array[] int order) {
      int N = rows(x); int at = 1; int count = 0; real s = 0.1; real t = y[1];
      vector[N] u = y / 2; vector[N] v = x / 2; matrix[N, N] m = y * y';
)" + loops +
         R"(
      return append_row([s, t, at + 10 * count]', append_row(append_row(u, v), to_vector(m)));
    } }
    data { int N; vector[N] given; vector[N] y; array[N] int group; array[N] int order; vector[N] slope; }
)" + blocks;
}

void check_program(const ProgramWriter& writer, bool compiles) {
  const Data data{{"N", side},
                  {"given", seeded(1, {side})},
                  {"y", seeded(2, {side})},
                  {"slope", seeded(3, {side})},
                  {"group", array({2, 1, 1, 4, 2, 5, 5, 3, 1, 2})},
                  {"order", array({3, 7, 1, 10, 2, 9, 5, 4, 8, 6})}};
  const std::string of_data = R"(
      transformed data { vector[3 + N * (N + 2)] at = run(given, y, group, order);
        real change = sum(sin(run(given + 1e-6 * slope, y, group, order))
                          - sin(run(given - 1e-6 * slope, y, group, order))) / 2e-6; }
      generated quantities { vector[rows(at)] out = at; real derivative = change; })";
  const Trace expected = sites_at(stan(program_with(writer.with_while(), of_data), data));
  const Array out = expected["out"].value;
  ASSERT_TRUE(close(sites_at(stan(program_with(writer.with_for(), of_data), data))["out"].value,
                    out, 1e-9, 1e-9));

  const auto model = stan(program_with(writer.with_for(), R"(
      parameters { vector[N] x; }
      transformed parameters { vector[3 + N * (N + 2)] out = run(x, y, group, order); }
      model { target += sin(out); })"),
                          data);
  const Array x = data["given"];
  ASSERT_TRUE(close(sites_at(model, {{"x", x}})["out"].value, out, 1e-9, 1e-9));
  const Array gradient = compiles
                             ? density_and_gradient(model, x).second
                             : grad([&](Array at) { return log_density(model, {{"x", at}}); })(x);
  ASSERT_TRUE(close(dot(gradient, data["slope"]), expected["derivative"].value, 1e-4, 1e-5));
}

// TRACERY_RANDOM_PROGRAMS sets how many each case tries.
class RandomLoops : public ::testing::TestWithParam<int> {};

TEST_P(RandomLoops, KeepTheirMeaning) {
  const char* setting = std::getenv("TRACERY_RANDOM_PROGRAMS");
  const int count = setting != nullptr ? std::stoi(setting) : 30;
  for (int seed = GetParam() * count; seed < (GetParam() + 1) * count; ++seed) {
    const ProgramWriter writer(seed);
    SCOPED_TRACE(text("seed ", seed, '\n', writer.with_for()));
    EXPECT_NO_THROW(check_program(writer, seed % 4 == 0));
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomLoops, ::testing::Range(0, 4));

}  // namespace
}  // namespace tracery::testing
