// Programs printed as C++, compiled and run, against the JIT and the interpreter.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>
#include "compiler/cpp_source.h"
#include "compiler/programs.h"
#include "compiler/random_programs.h"
#include "cpp/snippets.h"
#include "cpp/spelling.h"
#include "helpers/cpp_library.h"
#include "helpers/op_cases.h"
#include "helpers/singular_cases.h"

namespace tracery::testing::cpp_test {

// The snippets themselves, in the order of their needs.
// clang-format off
namespace exported {
#include "cpp/snippets/limits.inc"
#include "cpp/snippets/sizes.inc"
#include "cpp/snippets/argsort.inc"
#include "cpp/snippets/eigh.inc"
#include "cpp/snippets/constants.inc"
#include "cpp/snippets/lgamma.inc"
#include "cpp/snippets/polygamma.inc"
#include "core/snippets/normal_tail.inc"
#include "cpp/snippets/normal_quantile.inc"
#include "core/snippets/gamma_differences.inc"
#include "core/snippets/incomplete.inc"
#include "cpp/snippets/incomplete_quantiles.inc"
}  // namespace exported
// clang-format on

namespace {

using namespace detail;
using ::testing::HasSubstr;
using ::testing::Not;

// Many functions in one file, so that the compiler runs once.
class Batch {
 public:
  using Reference = std::function<Leaves(const Closure&, const Leaves&)>;

  static Leaves interpreted(const Closure& closure, const Leaves& inputs) {
    return run(*closure.program, joined(inputs, closure.captures));
  }
  static Leaves compiled(const Closure& closure, const Leaves& inputs) {
    return Executable(closure)(inputs);
  }

  void add(const std::string& name, const Leaves& inputs, const std::function<Leaves(Arrays)>& f,
           const Reference& reference = interpreted) {
    std::vector<Type> types;
    for (const Array& input : inputs) types.push_back(type_of(input));
    const Closure closure = stage_function(types, f);
    const Case& added = cases_.emplace_back(Case{name, inputs, reference(closure, inputs)});
    CppSignature signature;
    signature.name = text("f", cases_.size());
    std::string call;
    const auto declare = [&](const Leaves& arrays, const char* list, const char* qualifier) {
      std::vector<CppPlace> places;
      for (const Array& array : arrays) {
        const std::string type = text(qualifier, cpp_type(array.dtype()), "*");
        call += text(call.empty() ? "" : ", ", "static_cast<", type, ">(", list, "[", places.size(),
                     "])");
        places.push_back({text(list, places.size())});
        signature.parameters.emplace_back(type, places.back().pointer);
      }
      return places;
    };
    signature.arguments = declare(inputs, "in", "const ");
    signature.results = declare(added.expected, "out", "");
    source_.add_function(name, signature, closure);
    entries_ +=
        text("extern \"C\" bool ", signature.name, "(const void** in, void** out) { return ",
             "batch::", signature.name, "(", call, "); }\n");
  }

  std::string code() const { return source_.finish("batch") + entries_; }

  void expect_agreement(double relative, double absolute) const {
    const CppLibrary library(code());
    for (std::size_t i = 0; i < cases_.size(); ++i) {
      const auto& [name, inputs, expected] = cases_[i];
      std::vector<const void*> in;
      std::vector<void*> out;
      Leaves found;
      for (const Array& input : inputs) in.push_back(packed_words(input));
      for (const Array& like : expected) {
        const NewArray result(type_of(like));
        out.push_back(result.words);
        found.push_back(result.array);
      }
      ASSERT_TRUE(library.call<bool>(text("f", i + 1), in.data(), out.data())) << name;
      for (std::size_t k = 0; k < found.size(); ++k) {
        EXPECT_TRUE(found[k].dtype() == DType::f64
                        ? close(found[k], expected[k], relative, absolute)
                        : same(all(found[k] == expected[k]), true))
            << name << ", result " << k;
      }
    }
  }

 private:
  struct Case {
    std::string name;
    Leaves inputs;
    Leaves expected;
  };
  std::vector<Case> cases_;
  CppSource source_;
  std::string entries_;
};

TEST(PrintedCpp, EveryOpAndItsGradientMatchTheInterpreter) {
  Batch batch;
  for (const OpCase& op : op_cases()) {
    const auto [x, y] = op.point(1);
    batch.add(op.name, {x, y}, [&](Arrays in) {
      const std::pair at{in[0], in[1]};
      const auto slopes =
          grad([&](const std::pair<Array, Array>& p) { return sum(sin(op(p))); })(at);
      return Leaves{op(at), slopes.first, slopes.second};
    });
  }
  for (const auto& kind : {zeros_in_parameters(), std::vector{degenerate_matrices()[0]}}) {
    for (const SingularCase& singular : kind) {
      batch.add(singular.name, {singular.at},
                [&](Arrays in) { return Leaves{grad(singular.f)(in[0])}; });
    }
  }
  batch.expect_agreement(1e-9, 1e-10);
}

TEST(PrintedCpp, RandomProgramsMatchTheJit) {
  Batch batch;
  for (int seed = 0; seed < 20; ++seed) {
    batch.add(
        text("seed ", seed), random_inputs(seed),
        [&](Arrays in) { return random_results(seed, {in.begin(), in.end()}); }, Batch::compiled);
  }
  batch.expect_agreement(1e-9, 1e-10);
}

TEST(PrintedCpp, ExtremeOperandsAndConstantsKeepTheirMeaning) {
  const std::vector<std::int64_t> ends{INT64_MIN, -7, -1, 0, 1, 3, 63, 64, INT64_MAX};
  const std::vector<double> odd{-HUGE_VAL, -1e300, -2.5,   -0.0,     5e-324,
                                0.1 + 0.2, 1e22,   0x1p63, HUGE_VAL, NAN};
  const Array integers(ends, {std::ssize(ends)});
  const Array reals(odd, {std::ssize(odd)});
  Batch batch;
  batch.add("integers", {expand_dims(integers, 1), integers}, [&](Arrays in) {
    const Array& x = in[0];
    const Array& y = in[1];
    return Leaves{x + y,
                  x - y,
                  x * y,
                  -y,
                  abs(y),
                  x % y,
                  floor_divide(x, y),
                  left_shift(x, y),
                  right_shift(x, y),
                  cumsum(x * y),
                  sum(x * y),
                  bitwise_xor(x, integers),
                  y + ends[0],
                  astype((x < y) != (y < 0), DType::i64),
                  astype(y == y, DType::i64)};
  });
  batch.add("reals", {expand_dims(reals, 1), reals}, [&](Arrays in) {
    const Array& x = in[0];
    const Array& y = in[1];
    return Leaves{astype(y, DType::i64),
                  maximum(x, y),
                  minimum(x, reals),
                  x % y,
                  floor_divide(x, y),
                  guarded_multiply(x, y),
                  1.0 / where(isnan(y), -0.0, y),
                  y * reals,
                  argsort(y),
                  where(y > 0, -HUGE_VAL, 0.1 + 0.2)};
  });
  batch.add("undefined matrices", {ones({6, 6})}, [](Arrays in) {
    return Leaves{cholesky(in[0]), slogdet(in[0]).sign, det(in[0]), eigh(in[0] * NAN).eigenvalues};
  });
  batch.expect_agreement(0, 0);
}

TEST(PrintedCpp, SaysEachThingOnce) {
  Batch batch;
  batch.add("plain", {0.5}, [](Arrays in) {
    return Leaves{in[0] * array({1.0})[0] + exp(stop_gradient(in[0])) / exp(in[0])};
  });
  const std::string code = batch.code();
  EXPECT_THAT(code, HasSubstr("  const double v1 = std::exp(in0[0]);\n"
                              "  const double v2 = v1 / v1;\n"
                              "  const double v3 = in0[0] + v2;\n"
                              "  out0[0] = v3;\n"));
  EXPECT_THAT(code, Not(HasSubstr("inline")));
}

TEST(CppHelpers, JustThoseThatAreNeededAreIncluded) {
  const std::string helpers = helpers_for({Op::ndtri});
  EXPECT_LT(helpers.find("double erfcx("), helpers.find("double ndtri("));
  EXPECT_THAT(helpers, HasSubstr("double ndtri("));
  EXPECT_THAT(helpers, Not(HasSubstr("lgamma")));
  EXPECT_THAT(helpers, Not(HasSubstr("cholesky")));
}

TEST(CppHelpers, EachSnippetListsAllThatItNeeds) {
  std::string source = CppSource().finish("none");
  for (const Snippet& snippet : snippets()) {
    // The C library has an lgamma too, which would hide a missing need.
    source += text("namespace of_", snippet.name, " {\nvoid lgamma();\n",
                   helpers_for({snippet.ops.begin(), snippet.ops.end()}), "}\n");
  }
  EXPECT_NO_THROW(CppLibrary{source});
  EXPECT_EQ(snippets().size(), snippet_files().size());
}

TEST(CppHelpers, SpecialFunctionsMatchTheLibrary) {
  for (const double x : std::vector<double>{-150.3, -7.25, -0.4, 1e-30, 1e-5, 0.3, 1, 1.4616, 2,
                                            14.9, 99.9, 100.1, 1e9, 1e100, HUGE_VAL, NAN}) {
    EXPECT_TRUE(close(exported::lgamma(x), apply_op(Op::lgamma, {x}), 1e-14, 1e-14)) << x;
    for (const int order : {0, 1, 2, 5}) {
      EXPECT_TRUE(close(exported::polygamma(order, x), apply_op(Op::polygamma, {1.0 * order, x}),
                        1e-12, order == 0 ? 1e-14 : 0))
          << order << ", " << x;
    }
  }
  for (const double p : {-1.0, 0.0, 1e-300, 1e-9, 0.2499, 0.25, 0.5, 0.51, 0.8, 1 - 1e-15, 1.0}) {
    EXPECT_TRUE(close(exported::ndtri(p), apply_op(Op::ndtri, {p}), 1e-14, 0)) << p;
    EXPECT_TRUE(close(exported::erfinv(-p), apply_op(Op::erfinv, {-p}), 1e-14, 0)) << p;
    for (const double a : {1.5, 40.0}) {
      for (const bool upper : {false, true}) {
        EXPECT_TRUE(close(exported::gamma_quantile(a, p, upper),
                          apply_op(Op::gamma_quantile, {a, p, upper ? 1.0 : 0.0}), 1e-12, 0))
            << a << ", " << p;
      }
      EXPECT_TRUE(close(exported::beta_quantile(a, 2.5, p),
                        apply_op(Op::beta_quantile, {a, 2.5, p}), 1e-12, 0))
          << a << ", " << p;
    }
  }
}

TEST(CppHelpers, EighTakesRepeatedEigenvalues) {
  const std::vector<double> matrix = (ones({4, 4}) + eye(4)).to_vector();
  std::vector<double> out(20);
  exported::eigh({1, 4, 4, 20}, matrix.data(), out.data());
  const Array packed(out, {5, 4});
  const Array vectors = packed.slice(1, 5);
  EXPECT_TRUE(close(packed[0], array({1, 1, 1, 5})));
  EXPECT_TRUE(close(matmul(vectors * packed[0], transpose(vectors)), Array(matrix, {4, 4})));
}

}  // namespace
}  // namespace tracery::testing::cpp_test
