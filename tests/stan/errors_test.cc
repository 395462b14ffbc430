// What a program or its data get wrong is named, at its place.

#include <tracery/infer/nuts.h>

#include "helpers/scratch_folder.h"
#include "stan/stan_programs.h"

namespace tracery::testing {
namespace {

auto reading(const std::string& source) {
  return [source] { StanModel::from_text(source); };
}

auto running(const std::string& source, const std::string& json = "{}") {
  return [=] { compile_model(stan(source, Data::from_json(json))); };
}

std::string repeated(const std::string& words, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += words;
  return all;
}

TEST(StanErrors, ShowTheLineWithAMark) {
  EXPECT_THAT(reading("parameters {\n  real sigma;\n}\nmodel {\n\tsigm ~ normal(0, 1);\n}"),
              ::testing::ThrowsMessage<Error>(
                  ::testing::StrEq("model.stan:5:2: 'sigm' is not declared; did you mean 'sigma'?\n"
                                   "  5 |  sigm ~ normal(0, 1);\n"
                                   "    |  ^~~~")));
  EXPECT_THAT(reading("/* größe */ data { int n }"), fails_with("model.stan:1:26: "));
}

TEST(StanErrors, OfSyntaxSayWhatWasExpected) {
  EXPECT_THAT(reading("parameters {\n  real x\n  real y;\n}"),
              fails_with("model.stan:2:9: expected ';'", "found 'real'"));
  EXPECT_THAT(reading("model { real x = ; }"), fails_with("expected an expression, but found ';'"));
  EXPECT_THAT(reading("model { for (i in 1:3 { } }"), fails_with("expected ')', but found '{'"));
  EXPECT_THAT(reading("model {"),
              fails_with("a statement, a declaration or '}'", "the end of the file"));
  EXPECT_THAT(reading("paramters { }"), fails_with("expected a block (functions, data,"));
  EXPECT_THAT(reading("model { } data { }"),
              fails_with("the data block must come before the model block"));
  EXPECT_THAT(reading("model { /* x"), fails_with("1:9: this comment never ends"));
  EXPECT_THAT(reading("model { print(\"x); }"), fails_with("this string never ends"));
  EXPECT_THAT(reading("data { real<low=0> x; }"), fails_with("expected 'lower'"));
  EXPECT_THAT(reading("data { vector x; }"), fails_with("'vector' takes 1 size"));
  EXPECT_THAT(reading("model { target += 3000000000; }"), fails_with("at most 2147483647"));
}

TEST(StanErrors, OfTypesAndPlacesNeedNoData) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"model { vector[2] x; target += x * x; }", "'*' cannot take (vector, vector)"},
      {"model { if (0) { 1 ~ normal(0); } }",
       "cannot take (int, int). It takes (reals, reals, reals)"},
      {"model { int n = 1.5; }", "must be int, but is real"},
      {"model { int n; n += 0.5; }", "cannot assign a value of type real to one of type int"},
      {"model { real x; x += [1, 2]; }", "cannot assign a value of type row_vector"},
      {"model { real x; target += x[1]; }", "cannot take an index"},
      {"model { vector[2] x; target += x[1.0]; }", "an index must be int"},
      {"model { real x; real x; }", "'x' is already declared"},
      {"model { for (i in 1:2) i = 1; }", "the variable of a loop"},
      {"data { real y; } model { y = 1; }", "belongs to the data block"},
      {"data { real y = 1; }", "only declares variables"},
      {"parameters { int n; }", "cannot be integers"},
      {"model { real<lower=0> x; }", "a local variable has no constraints"},
      {"model { target += normal_rng(0, 1); }", "random draws belong in"},
      {"generated quantities { 1 ~ normal(0, 1); }", "belongs in the model block"},
      {"model { break; }", "belongs in a loop"},
      {"model { exp(1); }", "which nothing uses"},
      {"model { 1 ~ normal_lpdf(0, 1); }", "leave out _lpdf"},
      {"functions { real f(real x) { if (x > 0) return 1; } }", "on every path"},
      {"functions { real f(real x); }", "declared, but never defined"},
      {"functions { real f(real x) { x = 1; return x; } }", "an argument of the function"},
      {"functions { real f_lpdf(int n) { return 1; } }", "must be of reals"},
      {"functions { real f(int a, real b) { return 1; } real f(real a, int b) { return 2; } }"
       "model { target += f(1, 1); }",
       "several definitions"},
      {"functions { real f(real t) { return t; } } model { target += ode_rk45(f, [1]', 0, "
       "{1.0})[1]; }",
       "must take (real, vector) and return vector"},
      {"model { tuple(real, int) t; target += t.3; }", "has no member 3"}};
  for (const auto& [source, message] : cases) {
    EXPECT_THAT(reading(source), fails_with("model.stan:1:", message)) << source;
  }
}

TEST(StanErrors, WhatIsNotSupportedIsRefusedByName) {
  EXPECT_THAT(reading("data { complex z; }"), fails_with("complex numbers are not supported"));
  EXPECT_THAT(reading("model { target += 2i; }"), fails_with("complex numbers are not supported"));
  EXPECT_THAT(reading("model { target += get_real(1); }"),
              fails_with("'get_real' needs complex numbers"));
  EXPECT_THAT(reading("model {\ntarget += dae(f, 1); }"),
              fails_with("model.stan:2:11: 'dae' is not defined"));
  EXPECT_THAT(running("generated quantities { int n = poisson_rng(3); { vector[n] x; } }"),
              fails_with("a size must follow from the data"));
}

TEST(StanErrors, DataAreCheckedAgainstTheirDeclarations) {
  const std::string counts = "data { int N; array[N, 2] int<lower=0, upper=N> y; }";
  EXPECT_THAT(running(counts, R"({"N": 2, "y": [[0, 1], [3, 1]]})"),
              fails_with("y[2, 1] is 3, but must be at most 2"));
  EXPECT_THAT(running(counts, R"({"N": 2, "y": [[0, -1], [1, 1]]})"),
              fails_with("y[1, 2] is -1, but must be at least 0"));
  EXPECT_THAT(running(counts, R"({"N": 1, "y": [[0, 0.5]]})"),
              fails_with("y[1, 2] is 0.5, but it is declared as an int"));
  EXPECT_THAT(running(counts, R"({"N": 1, "y": [[0, null]]})"), fails_with("y[1, 2] is nan"));
  EXPECT_THAT(running(counts, R"({"N": 2, "y": [0, 1]})"),
              fails_with("of size [2, 2], but in the data it is of size [2]"));
  EXPECT_THAT(running(counts, R"({"N": -1})"),
              fails_with("a size must be at least 0, but this is -1"));
  EXPECT_THAT(running(counts, R"({"N": 1})"), fails_with("model.stan:1:", "no key 'y'"));
  EXPECT_THAT(running("data { array[2] simplex[2] p; }", R"({"p": [[1, 0], [0.2, 0.3]]})"),
              fails_with("p[2] is not a valid simplex"));
  EXPECT_THAT(running("data { cov_matrix[2] s; }", R"({"s": [[1, 2], [2, 1]]})"),
              fails_with("s is not a valid cov_matrix"));
  EXPECT_THAT(running("transformed data { real<lower=0> x = -1; }"), fails_with("x is -1"));
  EXPECT_THAT(running("transformed data { reject(\"bad \", [1, 2]); }"), fails_with("bad [1,2]"));
}

TEST(StanErrors, IndicesCountFromOne) {
  const std::string data = R"({"g": [1, 1, 1, 1, 1, 1, 1, 1, 1, 4, 1, 5]})";
  const std::string head =
      "data { array[12] int g; } parameters { vector[3] a; } model { real s = 1; ";
  const auto fails = fails_with("the index 4 is out of range for 'a': it must be from 1 to 3");
  EXPECT_THAT(running(head + "a[g] ~ normal(0, 1); }", data), fails);
  EXPECT_THAT(running(head + "for (n in 1:12) a[g[n]] ~ normal(0, 1); }", data), fails);
  EXPECT_THAT(running(head + "for (n in 1:12) s = s * a[g[n]]; }", data), fails);
  EXPECT_THAT(running(head + "target += a[2:4]; }", data), fails);
  EXPECT_THAT([] { nuts(stan("generated quantities { real x = [1, 2][poisson_rng(9) + 3]; }")); },
              fails_with("is out of range: it must be from 1 to 2 (model.stan:1)"));
  EXPECT_THAT(running("model { [1, 2] ~ normal(0, [1, -1]); }"), fails_with("scale[2] is -1"));
  EXPECT_THAT(running("model { [1, 2] ~ normal([0], 1); }"), fails_with("the sizes must match"));
  EXPECT_THAT(running("model { vector[2] x = [1, 2, 3]'; }"),
              fails_with("of size [3] to one of size [2]"));
}

TEST(StanErrors, LimitsAreRefusedAtOnce) {
  const int over = StanModel::max_nesting + 1;
  EXPECT_THAT(reading("model { target += " + repeated("-", over) + "1; }"),
              fails_with("1000 levels"));
  EXPECT_THAT(reading("model { " + repeated("{", over) + repeated("}", over) + "}"),
              fails_with("1000 levels"));
  EXPECT_THAT(
      reading("functions { void f(int n) { " + repeated("if (n) return;", over + 1) + " } }"),
      fails_with("1000 levels"));
  EXPECT_THAT(reading("data { array[1, 1, 1, 1, 1, 1, 1] matrix[1, 1] x; }"),
              fails_with("at most 8 dimensions"));
  EXPECT_THAT(reading(std::string(StanModel::max_source_bytes + 1, ' ')),
              fails_with("over the limit of 4194304 bytes"));
  EXPECT_THAT(running("functions { real f(real x) { return x > 1 ? f(x / 2) : x; } }"
                      "parameters { real a; } model { target += f(a); }"),
              fails_with("The depth of a recursion must follow from the data"));
  const auto longest =
      stan("parameters { real a; } model { target += a" + repeated(" + a", over - 3) + "; }");
  EXPECT_EQ(log_density(longest, {{"a", 1.0}}).item(), over - 2);
}

TEST(StanIncludes, AreFoundBesideTheFileAndOnThePaths) {
  const ScratchFolder folder;
  const ScratchFolder library;
  library.write("twice.stan", "real twice(real x) { return 2 * x; } // no line end");
  folder.write("some functions.stan", "#include <twice.stan>\n");
  const std::string path = folder.write(
      "m.stan",
      "functions {\r\n#include \"some functions.stan\"\r\n}\r\nmodel { target += twice(3); }");
  const StanModel model = StanModel::read(path, {.include_paths = {library.path()}});
  EXPECT_EQ(log_density([&] { model({}); }, {}).item(), 6);
  EXPECT_EQ(model.name(), "m");
  EXPECT_EQ(model.included_files().size(), 2);
  EXPECT_EQ(log_density(stan(model.text()), {}).item(), 6);

  EXPECT_THAT([&] { StanModel::read(path); },
              fails_with("some functions.stan:1:1: cannot find 'twice.stan'"));
  folder.write("twice.stan", "#include m.stan");
  EXPECT_THAT([&] { StanModel::read(path); }, fails_with("'m.stan' includes itself"));
}

}  // namespace
}  // namespace tracery::testing
