// A host program may have set any locale.
#include <tracery/distributions/distributions.h>
#include <tracery/exchange/cpp_export.h>
#include <tracery/handlers/handlers.h>
#include <tracery/infer/nuts.h>
#include <tracery/io/read_fit.h>
#include <tracery/io/stan_csv.h>

#include <locale>

#include "helpers/arrays.h"
#include "helpers/scratch_folder.h"

namespace tracery::testing::host_locale_test {
namespace {

struct German final : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  char do_thousands_sep() const override { return '.'; }
  std::string do_grouping() const override { return "\3"; }
};

TEST(HostLocale, ChangesNeitherTheDrawsNorTheFiles) {
  const auto model = [] {
    sample("y", StudentT(3.5, sample("mu", Normal(0.25, 1234.5)), 1), {.obs = seeded(1, {2500})});
  };
  const ScratchFolder folder;
  const auto outputs = [&] {
    write_stan_csv(folder.path(), nuts(model, {.chains = 1, .warmup = 20, .seed = 12345}));
    const std::string csv = contents_of(folder / "chain-1.csv");
    return csv.substr(0, csv.find("Elapsed Time")) + export_cpp(model);
  };
  const std::locale before = std::locale::global({std::locale::classic(), new German});
  const std::string in_german = outputs();
  EXPECT_EQ(read_fit(folder.path()).settings().seed, 12345);
  std::locale::global(before);
  EXPECT_TRUE(in_german == outputs());
}

}  // namespace
}  // namespace tracery::testing::host_locale_test
