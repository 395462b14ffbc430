// The names of a variable's axes, their labels, and the choice of what to keep.
#include <gmock/gmock.h>
#include <tracery/core/control_flow.h>
#include <tracery/core/ops.h>
#include <tracery/distributions/distributions.h>
#include <tracery/fit/summary.h>
#include <tracery/handlers/handlers.h>
#include <tracery/infer/nuts.h>
#include <tracery/model/compile_model.h>

#include "helpers/errors.h"

namespace tracery::variables_test {
namespace {

using ::testing::ElementsAre;
using testing::fails_with;
using ::testing::IsEmpty;

void counties() {
  const Array mu = sample("mu", Normal(0, 1));
  const Plate county("county", 2);
  deterministic("theta", mu + sample("z", Normal(0, 1)));
  deterministic("twice", 2 * mu);
}

TEST(Variables, NameTheirAxesAfterPlates) {
  const auto target = compile_model([] {
    const Plate rows("row", 2);
    const Plate columns("column", 4);
    sample("weights", Dirichlet(ones({3})));
    scan([](Array last, None) { return std::pair{sample("walk", Normal(last, 1)), none}; },
         zeros({4, 2}), none, {.length = 5});
  });
  EXPECT_THAT(target->variables()[0].dims, ElementsAre(Dim{"column"}, Dim{"row"}, Dim{}));
  EXPECT_THAT(target->variables()[1].dims, ElementsAre(Dim{}, Dim{"column"}, Dim{"row"}));
}

TEST(Variables, TakeLabelsWhateverTheLetterCase) {
  const Fit fit = nuts(counties, {.warmup = 10, .draws = 5, .coords = {{"County ", {"a", "b"}}}});
  const Summary summary = summarize(fit);
  EXPECT_EQ(summary["theta"].element_name(1), "theta[b]");
  EXPECT_TRUE(summary["theta"].variable.deterministic);
  EXPECT_FALSE(summary["z"].variable.deterministic);
  EXPECT_THAT(summary["twice"].variable.dims, IsEmpty());
  EXPECT_EQ(summarize(fit.with_coords({{"county", {"c", "d"}}}))["z"].element_name(0), "z[c]");
  EXPECT_EQ(summarize(fit.with_coords({{"county", {"c"}}}))["z"].element_name(0), "z[a]");
}

TEST(Variables, AreKeptOnRequest) {
  struct LastDraw : Sink {
    void draw(int, const DrawStats&, std::span<const double> values) override {
      last.assign(values.begin(), values.end());
    }
    std::vector<double> last;
  } sink;
  const Fit all = nuts(counties, {.chains = 1, .warmup = 10, .draws = 5});
  const Fit some =
      nuts(counties,
           {.chains = 1, .warmup = 10, .draws = 5, .sinks = {&sink}, .sites = {"theta", "mu"}});
  EXPECT_EQ(some.variables(), all.select({"mu", "theta"}).variables());
  EXPECT_FALSE(some.contains("z"));
  EXPECT_EQ(some["theta"].to_vector(), all["theta"].to_vector());
  EXPECT_EQ(all.select({"twice"})["twice"].to_vector(), all["twice"].to_vector());
  EXPECT_THAT(sink.last, ElementsAre(all["mu"][0][4].item(), all["theta"][0][4][0].item(),
                                     all["theta"][0][4][1].item()));
  EXPECT_THAT([] { nuts(counties, {.sites = {"nu"}}); }, fails_with("'nu'", "mu, z, theta, twice"));
}

}  // namespace
}  // namespace tracery::variables_test
