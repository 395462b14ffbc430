// What the command line prints: the table, the verdict and the progress bars.
#include <gmock/gmock.h>
#include <tracery/fit/warnings.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "progress_bars.h"
#include "summary_table.h"

namespace tracery::cli::report_test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

ElementSummary healthy(double mean = 1, double sd = 2) {
  return {{.rhat = 1, .ess_bulk = 900, .ess_tail = 800, .mcse_mean = sd / 30},
          mean,
          sd,
          {mean - 1.5 * sd, mean + 1.5 * sd}};
}

Summary summary_of(std::vector<VariableSummary> sites) { return {{0.05, 0.95}, std::move(sites)}; }

VariableSummary vector_site(std::int64_t size) {
  return {{"z", {size}}, std::vector(size, healthy())};
}

Fit fit_of(const std::vector<ChainRecord>& chains, std::int64_t draws = 4) {
  const std::int64_t count = std::ssize(chains);
  return {{{"x"}}, {Array(std::vector<double>(count * draws), {count, draws})}, chains};
}

TEST(SummaryTable, RoundsEachRowByItsSpread) {
  EXPECT_EQ(
      summary_table(summary_of({{{"mu"}, {healthy(-0.001, 3)}},
                                {{"σ"}, {healthy(2000, 0.03)}},
                                {{"tiny"}, {healthy(2e-9, 3e-10)}}})),
      "           mean        sd         5%        95%     mcse  ess_bulk  ess_tail  r_hat\n"
      "mu         0.00      3.00      -4.50       4.50     0.10       900       800  1.000\n"
      "σ     2000.0000    0.0300  1999.9550  2000.0450   0.0010       900       800  1.000\n"
      "tiny  2.000e-09  3.00e-10  1.550e-09  2.450e-09  1.0e-11       900       800  1.000\n");
}

TEST(SummaryTable, ShowsNoDiagnosticsForAConstant) {
  const Summary summary = summary_of({{{"c"}, {{{}, 1, 0, {1, 1}}}}});
  EXPECT_THAT(summary_table(summary), ContainsRegex("c +1.00 +0.00 +1.00 +1.00 +- +- +- +-\n"));
  EXPECT_THAT(worst_diagnostics(summary), HasSubstr("bulk ESS undefined"));
  EXPECT_THAT(warnings(fit_of({{}, {}}), summary), ElementsAre(HasSubstr("the same for c")));
}

TEST(SummaryTable, LeavesOutTheMiddleOfLongLists) {
  EXPECT_THAT(summary_table(summary_of({vector_site(12)})), Not(HasSubstr("more")));
  EXPECT_THAT(summary_table(summary_of({vector_site(2000)})),
              ContainsRegex("z\\[2\\] [^\n]*\n... 1994 more elements\nz\\[1997\\]"));
  const std::string table = summary_table(summary_of(std::vector(500, vector_site(1))));
  EXPECT_THAT(table, HasSubstr("... 470 more sites\n"));
  EXPECT_EQ(std::ranges::count(table, '\n'), 32);
}

TEST(Verdict, CoversElementsThatTheTableLeavesOut) {
  VariableSummary site = vector_site(100);
  site.elements[0] = {{}, NAN};
  site.elements[40].rhat = 1.2;
  for (int i = 50; i < 55; ++i) site.elements[i].ess_bulk = 200 - i;
  site.elements[60].ess_tail = 12;
  const Summary summary = summary_of({site});
  EXPECT_EQ(worst_diagnostics(summary),
            "Worst: R-hat 1.200 (z[40]), bulk ESS 146 (z[54]), tail ESS 12 (z[60])");
  EXPECT_THAT(warnings(fit_of({{}, {}}), summary),
              ElementsAre(HasSubstr("R-hat is above 1.01 for z[40]."),
                          HasSubstr("ESS is below 200 for 6 elements (z[50], z[51], z[52], ...)"),
                          HasSubstr("NaN or infinite for z[0]")));
}

TEST(Verdict, PassesOverWhatIsConstantByDesign) {
  Summary summary = summary_of({vector_site(2), vector_site(2), vector_site(2)});
  summary.variables[0].variable.deterministic = true;
  summary.variables[1].variable.name = "y_unobserved";
  for (VariableSummary& variable : summary.variables) {
    for (ElementSummary& element : variable.elements) element.sd = 0;
  }
  summary.variables[2].elements[1].sd = 1;
  EXPECT_THAT(warnings(fit_of({{}, {}}), summary), ElementsAre());
}

TEST(Verdict, CountsTransitionsThatWereThinnedAway) {
  const Fit fit =
      fit_of({{.transitions = 40, .divergences = 3}, {.transitions = 40, .depth_limited = 2}});
  EXPECT_THAT(warnings(fit, summary_of({vector_site(1)})),
              ElementsAre(AllOf(HasSubstr("3 of 80 transitions"), HasSubstr("--target-accept")),
                          AllOf(HasSubstr("2 of 80 transitions"), HasSubstr("--max-tree-depth"))));
}

TEST(Verdict, WarnsOfEnergyThatMovesSlowly) {
  ChainRecord slow;
  ChainRecord lively;
  for (int i = 0; i < 20; ++i) {
    slow.stats.push_back({.energy = 1.0 * i});
    lively.stats.push_back({.energy = 1.0 * (i % 3)});
  }
  const Summary summary = summary_of({vector_site(1)});
  EXPECT_THAT(warnings(fit_of({lively, slow}, 20), summary),
              ElementsAre(AllOf(HasSubstr("E-BFMI is below 0.3 in 1 of 2 chains (lowest 0.03)"),
                                HasSubstr("lighter tails"))));
  EXPECT_THAT(warnings(fit_of({lively, {}}, 20), summary), ElementsAre());
}

TEST(Verdict, SaysWhyDiagnosticsAreMissing) {
  const Summary summary = summary_of({vector_site(1)});
  EXPECT_THAT(warnings(fit_of({{}, {}}, 3), summary), ElementsAre(HasSubstr("at least 4 draws")));
  EXPECT_THAT(warnings(fit_of({ChainRecord{}}), summary), ElementsAre(HasSubstr("2 --chains")));
}

std::string first_frame(TerminalSize size, int chains) {
  std::ostringstream terminal;
  ProgressBars bars(terminal, size, {.chains = chains});
  bars.update({.chain = 0, .done = 1200, .total = 2000, .divergences = 2});
  return terminal.str();
}

TEST(ProgressBars, FitTheTerminal) {
  EXPECT_EQ(first_frame({.columns = 58}, 2),
            "chain 1 [######....]  60% sampling, 2 divergences\033[K\n"
            "chain 2 [..........]   0% waiting\033[K\n");
  EXPECT_EQ(first_frame({.columns = 21}, 1), "chain 1 [###..]  60%\033[K\n");
  EXPECT_EQ(first_frame({.columns = 58, .rows = 3}, 3),
            "3 chains [##........]  20% sampling, 2 divergences\033[K\n");
}

}  // namespace
}  // namespace tracery::cli::report_test
