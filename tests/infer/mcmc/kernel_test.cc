// Kernels other than NUTS.
#include <tracery/fit/summary.h>
#include <tracery/infer/nuts.h>

#include "helpers/errors.h"
#include "infer/approximate/linear_model.h"

namespace tracery::testing::kernel_test {
namespace {

// The example of docs/sampling.md.
class UniformJumps final : public Kernel {
  std::string name() const override { return "uniform jumps"; }
  std::optional<double> target_accept() const override { return 0.3; }
  DrawStats step(ChainState& chain) const override {
    for (std::size_t i = 0; i < chain.position().size(); ++i) {
      const double width = chain.step_size() * std::sqrt(chain.variances()[i]);
      chain.proposal()[i] = chain.position()[i] + width * (2 * chain.uniform() - 1);
    }
    const double chance = std::min(1.0, std::exp(chain.evaluate() - chain.log_density()));
    if (chain.uniform() < chance) chain.accept();
    return {.accept_stat = chance};
  }
};

TEST(Kernels, SampleThePosteriorAtTheirAcceptanceOnAnyThreads) {
  const LinearModel model;
  const std::vector<std::shared_ptr<const Kernel>> kernels{hmc(), hmc({.steps = 3}), random_walk(),
                                                           std::make_shared<UniformJumps>()};
  for (const auto& kernel : kernels) {
    SCOPED_TRACE(kernel->name());
    NutsOptions options{.draws = 5000, .threads = 2, .kernel = kernel};
    const Fit fit = run_mcmc(model, options);
    const Summary summary = summarize(fit);
    for (int i = 0; i < 3; ++i) {
      const ElementSummary& found = summary["beta"].elements[i];
      EXPECT_GT(found.ess_bulk, 400);
      EXPECT_NEAR(found.mean, model.mean[i].item(), 4 * found.mcse_mean);
      EXPECT_NEAR(found.sd / sqrt(model.covariance[i][i]).item(), 1, 4 / std::sqrt(found.ess_tail));
    }
    double accepted = 0;
    for (const DrawStats& draw : fit.chains()[0].stats) accepted += draw.accept_stat / 5000;
    EXPECT_NEAR(accepted, kernel->target_accept().value_or(0.8), 0.15);
    options.threads = 1;
    EXPECT_TRUE(same(run_mcmc(model, options)["beta"], fit["beta"]));
  }
}

TEST(Kernels, HmcCountsDivergences) {
  const auto wall = [] { factor("wall", sqrt(sample("x", Normal()))); };
  const Fit fit = run_mcmc(wall, {.chains = 1, .kernel = hmc({.steps = 5})});
  EXPECT_GT(fit.chains()[0].divergences, 0);
  EXPECT_GT(min(fit["x"]).item(), 0);
}

TEST(Kernels, MisuseIsAnError) {
  struct Careless final : Kernel {
    explicit Careless(bool accepts) : accepts(accepts) {}
    std::string name() const override { return "careless"; }
    DrawStats step(ChainState& chain) const override {
      if (accepts) chain.accept();
      return {.accept_stat = NAN};
    }
    bool accepts;
  };
  EXPECT_THAT([] { run_mcmc(LinearModel(), {.kernel = std::make_shared<Careless>(true)}); },
              fails_with("'careless'", "not evaluated"));
  EXPECT_THAT([] { run_mcmc(LinearModel(), {.kernel = std::make_shared<Careless>(false)}); },
              fails_with("accept_stat"));
  EXPECT_THAT([] { hmc({.steps = 0}); }, fails_with("steps must be at least 1"));
}

}  // namespace
}  // namespace tracery::testing::kernel_test
