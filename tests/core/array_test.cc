// Values and errors of ops on concrete arrays.
#include <tracery/core/control_flow.h>
#include <tracery/core/transforms.h>

#include <sstream>

#include "helpers/arrays.h"
#include "helpers/errors.h"

namespace tracery::testing::array_test {
namespace {

TEST(Array, LiteralsTakeTheWidestType) {
  EXPECT_EQ(array({0, 2}).dtype(), DType::i64);
  EXPECT_EQ(array({1, 2.5}).dtype(), DType::f64);
  EXPECT_EQ(array({true, false}).dtype(), DType::boolean);
  EXPECT_EQ(array({{1.0, 2.0}, {3.0, 4.0}}).shape(), (Shape{2, 2}));
  EXPECT_EQ(array({{1.0}, {3.0}}).shape(), (Shape{2, 1}));
  EXPECT_EQ(array({1.0}).shape(), Shape{1});
  EXPECT_EQ(Array(5000000001).item<std::int64_t>(), 5000000001);
  EXPECT_THAT([] { array({{1, 2}, {3}}); }, fails_with("differ in length"));
}

TEST(Array, ArithmeticPromotesAndBroadcasts) {
  EXPECT_TRUE(same(array({{1}, {2}}) + array({10, 20}), array({{11, 21}, {12, 22}})));
  EXPECT_TRUE(same(array({1, 3}) / 2, array({0.5, 1.5})));
  EXPECT_TRUE(same(array({true, true}) + array({true, false}), array({2, 1})));
  EXPECT_TRUE(same(array({-7, 7}) % 3, array({2, 1})));
  EXPECT_TRUE(same(floor_divide(array({-7, 7}), 3), array({-3, 2})));
  EXPECT_TRUE(same(ones({2, 3}) * array({1, 2, 3}), array({{1.0, 2.0, 3.0}, {1.0, 2.0, 3.0}})));
  EXPECT_TRUE(same(sign(array({-2.0, 0.0, 3.0, NAN})), array({-1.0, 0.0, 1.0, NAN})));
  EXPECT_TRUE(same(astype(array({-1.9, NAN, 2.9}), DType::i64), array({-1, 0, 2})));
}

TEST(Array, NonFiniteNumbersKeepTheirMeaning) {
  EXPECT_TRUE(same(maximum(array({NAN, 1.0}), array({1.0, NAN})), array({NAN, NAN})));
  EXPECT_TRUE(same(max(array({1.0, NAN, 2.0})), NAN));
  EXPECT_TRUE(same(logsumexp(array({-INFINITY, -INFINITY})), -INFINITY));
  EXPECT_TRUE(close(logsumexp(array({1000.0, 1000.0})), 1000 + std::log(2)));
  EXPECT_TRUE(
      same(logaddexp(array({-INFINITY, INFINITY}), -INFINITY), array({-INFINITY, INFINITY})));
  EXPECT_TRUE(same(xlogy(0.0, 0.0), 0.0));
  EXPECT_TRUE(same(softplus(array({-800.0, 800.0})), array({0.0, 800.0})));
}

TEST(Array, IndexesSlicesAndRearranges) {
  const Array x = reshape(arange(6), {2, 3});
  EXPECT_TRUE(same(x[-1], array({3, 4, 5})));
  EXPECT_TRUE(same(x[array({1, 1, 0})], array({{3, 4, 5}, {3, 4, 5}, {0, 1, 2}})));
  EXPECT_TRUE(same(take(x, array({2, 0}), 1), array({{2, 0}, {5, 3}})));
  EXPECT_TRUE(same(x[1][array({2.0})], array({5})));
  EXPECT_TRUE(same(x[0].slice(1, 3), array({1, 2})));
  EXPECT_TRUE(same(slice(x, {.step = -2, .axis = 1}), array({{2, 0}, {5, 3}})));
  EXPECT_TRUE(same(reshape(transpose(x), {-1}), array({0, 3, 1, 4, 2, 5})));
  EXPECT_TRUE(same(stack({x[0], x[1]}, 1), transpose(x)));
  EXPECT_TRUE(same(concatenate({x[0], array({0.5})}), array({0.0, 1.0, 2.0, 0.5})));
  EXPECT_TRUE(same(scatter_add(zeros({3}), array({2, 0, 2}), 1.5), array({1.5, 0.0, 3.0})));
  EXPECT_TRUE(same(arange(5, 0, -2), array({5, 3, 1})));
}

TEST(Array, ReducesAndMultiplies) {
  const Array x = reshape(arange(6), {2, 3});
  EXPECT_TRUE(same(sum(x), 15));
  EXPECT_TRUE(same(sum(x, 0), array({3, 5, 7})));
  EXPECT_TRUE(same(mean(x, -1, true), array({{1.0}, {4.0}})));
  EXPECT_TRUE(same(min(x, 1), array({0, 3})));
  EXPECT_TRUE(same(matmul(x, transpose(x)), array({{5.0, 14.0}, {14.0, 50.0}})));
  EXPECT_TRUE(same(dot(x, array({1.0, 0.0, 2.0})), array({4.0, 13.0})));
}

TEST(Array, EmptyArraysWork) {
  const Array none_of_three = zeros({0, 3});
  EXPECT_TRUE(same(sum(none_of_three, 0), zeros({3})));
  EXPECT_EQ(matmul(none_of_three, ones({3})).shape(), Shape{0});
  EXPECT_TRUE(same(matmul(transpose(none_of_three), none_of_three), zeros({3, 3})));
  EXPECT_TRUE(same(all(none_of_three > 0), true));
  EXPECT_THAT([&] { max(none_of_three); }, fails_with("max", "empty"));
}

TEST(Array, ErrorsNameTheOpTheShapesAndTheLine) {
  const std::string line = "array_test.cc:" + std::to_string(__LINE__ + 1);
  EXPECT_THAT([] { zeros({3}) + zeros({4}); }, fails_with("add", "[3]", "[4]", line));
  EXPECT_THAT([] { matmul(zeros({2, 3}), zeros({2})); }, fails_with("matmul", "[2, 3]", "[2]"));
  EXPECT_THAT([] { reshape(zeros({6}), {4, -1}); }, fails_with("reshape", "[6]"));
  EXPECT_THAT([] { zeros({3})[3]; }, fails_with("index 3", "size 3"));
  EXPECT_THAT([] { zeros({3})[array({-1})]; }, fails_with("index -1", "size 3"));
  EXPECT_THAT([] { zeros({3})[array({0.5})]; }, fails_with("must be integers"));
  EXPECT_THAT([] { zeros({3}).slice(0, 4); }, fails_with("slice", "size 3"));
  EXPECT_THAT([] { zeros({3}).item(); }, fails_with("item", "[3]"));
  EXPECT_THAT([] { zeros({-1}); }, fails_with("negative"));
  EXPECT_THAT([] { zeros({1 << 30, 1 << 30, 1 << 30}); }, fails_with("limit"));
  EXPECT_THAT([] { Array() + 1; }, fails_with("no value"));
}

TEST(Array, AtGivesAChangedCopy) {
  const Array x = array({1.0, NAN, 3.0});
  EXPECT_TRUE(same(x.at(1).set(5), array({1.0, 5.0, 3.0})));
  EXPECT_TRUE(same(x.at(-1).add(0.5), array({1.0, NAN, 3.5})));
  EXPECT_TRUE(same(x, array({1.0, NAN, 3.0})));
  const Array twice = array({2, 1, 2});
  EXPECT_TRUE(same(x.at(twice).set(array({7, 8, 9})), array({1.0, 8.0, 9.0})));
  EXPECT_TRUE(same(x.at(twice).add(array({7, 8, 9})), array({1.0, NAN, 19.0})));
  EXPECT_TRUE(same(x.at(arange(0)).set(0), x));
  EXPECT_TRUE(same(arange(2).at(0).set(0.5), array({0.5, 1.0})));
  EXPECT_TRUE(same(array({true, true}).at(0).set(false), array({false, true})));

  const Array m = reshape(arange(6), {2, 3});
  EXPECT_TRUE(same(m.at(1).set(0), array({{0, 1, 2}, {0, 0, 0}})));
  EXPECT_TRUE(same(m.at(0, -1).set(9), array({{0, 1, 9}, {3, 4, 5}})));
  EXPECT_TRUE(same(m.at(arange(2), 1).add(array({10, 20})), array({{0, 11, 2}, {3, 24, 5}})));
  EXPECT_THAT([&] { return m.at(0, 3); }, fails_with("index 3", "size 3"));
  EXPECT_THAT([&] { return m.at(array({-1})); }, fails_with("index -1"));
  EXPECT_THAT([&] { return x.at(0, 0); }, fails_with("2 indices", "[3]"));
  EXPECT_THAT([&] { return x.at(0).set(ones({2})); }, fails_with("set", "[2]"));
}

TEST(Array, AtStagesAndDifferentiates) {
  const auto squares = [](Array x, Array indices) {
    return sum(square(x.at(indices).set(x.slice(0, 2) * 3).at(0).add(x[2])));
  };
  const Array x = array({1.0, 2.0, 4.0});
  // The entries are (x0 + x2, x1, 3 x1), and then (3 x1 + x2, 3 x0, x2).
  EXPECT_TRUE(same(vmap(grad(squares), {.in_axes = {std::nullopt, 0}})(x, array({{2, 2}, {1, 0}})),
                   array({{10.0, 40.0, 10.0}, {18.0, 60.0, 28.0}})));
  const auto fill = [](Array i, Array filled) { return filled.at(i).set(filled[i - 1] * 2); };
  EXPECT_TRUE(same(fori_loop(1, 3, fill, x), x));
}

template <class A>
constexpr std::array mistakes{requires(A x){x[0] = x;
}  // namespace
, requires(A x) { x[0] = 1.0; }, requires(A x) { x[x] += 1; }, requires(A x) { x[0] -= x; },
    requires(A x) { x[0] *= 2; }, requires(A x) { x.slice(0, 1) /= 2; },
    requires(A x) { x.at(0) = 1; }, requires(A x) { x.at(0) += x; },
    requires(A x) { x.at(0) = x.at(1); }, requires(A x) { x ^ 2; }, requires(A x) { 0.5 ^ x; },
    requires(A x) { max(x, 0.0); }
};  // namespace tracery::testing::array_test

TEST(Array, RefusesSpellingsThatMeanSomethingElse) {
  EXPECT_THAT(mistakes<Array>, ::testing::Each(false));
  const Array x = array({-1, 3});
  EXPECT_THAT([&] { x ^ x; }, fails_with("pow(x, y)"));
  EXPECT_TRUE(same((x > 0) ^ true, x < 0));
  EXPECT_TRUE(same(bitwise_xor(x, 2), array({-3, 1})));
  EXPECT_THAT([&] { return (0 < x) < 2; }, fails_with("a < x && x < b"));
  const Array flags = x > 0;
  EXPECT_TRUE(same(flags > 0, flags));
}

TEST(Array, Prints) {
  std::ostringstream out;
  out << array({{1.5, 2.0}, {3.0, 4.0}}) << ' ' << arange(100);
  EXPECT_EQ(out.str(), "[[1.5, 2], [3, 4]] [0, 1, 2, 3, 4, 5, ..., 94, 95, 96, 97, 98, 99]");
}

}  // namespace
}  // namespace tracery::testing::array_test
