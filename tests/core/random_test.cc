#include "helpers/arrays.h"
#include "helpers/errors.h"
#include "helpers/reference_arrays.h"

namespace tracery::testing::random_test {
namespace {

Array words(const nlohmann::json& value) { return astype(reference_array(value), DType::u32); }

TEST(RandomReference, KeysAndDrawsEqualThoseOfJax) {
  const nlohmann::json cases = read_reference("random.json")["cases"];
  ASSERT_FALSE(cases.empty());
  for (const auto& entry : cases) {
    SCOPED_TRACE(entry["seed"].get<std::string>());
    const Array key = rng::key(std::stoll(entry["seed"].get<std::string>()));
    EXPECT_TRUE(same(key, words(entry["key"])));
    for (const auto& split : entry["split"]) {
      EXPECT_TRUE(same(rng::split(key, split["num"]), words(split["keys"])));
    }
    for (const auto& fold : entry["fold_in"]) {
      EXPECT_TRUE(same(rng::fold_in(key, reference_array(fold["data"])), words(fold["key"])));
    }
    for (const auto& draw : entry["draws"]) {
      const Shape shape = draw["shape"].get<std::vector<std::int64_t>>();
      const auto expected = [&](const char* field) {
        return reshape(reference_array(draw[field]), shape);
      };
      EXPECT_TRUE(same(rng::bits(key, shape), astype(expected("bits32"), DType::u32)));
      EXPECT_TRUE(same(rng::uniform(key, shape), expected("uniform")));
      EXPECT_TRUE(close(rng::normal(key, shape), expected("normal"), 1e-11, 1e-15));
      const Array bits = rng::bits(key, shape, DType::i64);
      for (std::size_t i = 0; i < bits.integers().size(); ++i) {
        EXPECT_EQ(std::to_string(static_cast<std::uint64_t>(bits.integers()[i])),
                  draw["bits64"][i].get<std::string>());
      }
    }
  }
}

TEST(Random, IntegersCoverTheirRangeEvenly) {
  const Array draws = rng::randint(rng::key(0), {6000}, -1, 2);
  const Array counts = scatter_add(zeros({3}), draws + 1, 1.0);
  EXPECT_TRUE(close(counts, full({3}, 2000.0), 0, 4 * std::sqrt(6000 * 2.0 / 9)));
}

TEST(Random, RefusesWhatIsNotAKey) {
  EXPECT_THAT([] { rng::normal(3); }, fails_with("u32[2]", "i64[]"));
  EXPECT_THAT([] { rng::key(0.5); }, fails_with("integer"));
  EXPECT_THAT([] { rng::randint(rng::key(0), {}, 2, 2); }, fails_with("no integer"));
}

}  // namespace
}  // namespace tracery::testing::random_test
