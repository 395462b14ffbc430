// The JIT against the interpreter, on seeded random programs and their gradients.
#include "compiler/random_programs.h"

#include <tracery/compiler/jit.h>

namespace tracery::testing::random_programs_test {
namespace {

class RandomPrograms : public ::testing::TestWithParam<int> {};

TEST_P(RandomPrograms, CompiledValuesAndGradientsMatchTheInterpreter) {
  constexpr int programs_in_a_test = 10;
  for (int seed = programs_in_a_test * GetParam(); seed < programs_in_a_test * (GetParam() + 1);
       ++seed) {
    SCOPED_TRACE(seed);
    const Pool inputs = random_inputs(seed);
    const auto results = [&](const Pool& in) { return random_results(seed, in); };
    const Pool expected = results(inputs);
    const Pool compiled = jit(results)(inputs);
    ASSERT_EQ(compiled.size(), expected.size());
    for (std::size_t i = 0; i < expected.size(); ++i) {
      EXPECT_TRUE(close(compiled[i], expected[i], 1e-9, 1e-10)) << "result " << i;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomPrograms, ::testing::Range(0, 10));

}  // namespace
}  // namespace tracery::testing::random_programs_test
