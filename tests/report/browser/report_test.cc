// Reports as Chromium shows them. A script error fails any of these tests.
#include <gmock/gmock.h>
#include <tracery/core/control_flow.h>
#include <tracery/core/ops.h>
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>
#include <tracery/infer/nuts.h>
#include <tracery/model/predictive.h>
#include <tracery/report/report.h>

#include <cmath>

#include "helpers/fits.h"
#include "report/browser/browser.h"
#include "support/text.h"

namespace tracery::testing::browser_report_test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;

Array noise(const Shape& shape, int seed = 0) { return rng::normal(rng::key(seed), shape); }

class ReportPage : public ::testing::Test {
 protected:
  void show(const Fit& fit, const ReportOptions& options = {}) {
    write_report(folder / "report.html", fit, options);
    browser.open(folder / "report.html");
  }

  // Draws every plot, as printing does, and checks that each has marks within its frame. The count
  // is without those of the forest and of cross-validation.
  void expect_sound_plots(int count) {
    browser.evaluate("dispatchEvent(new Event('beforeprint'))");
    EXPECT_EQ(browser.count("section:not(#forest, #loo, #comparison) lazy-box"), count);
    EXPECT_EQ(browser.count("lazy-box:empty"), 0);
    const std::vector<std::string> unsound = browser.evaluate(R"(
        all('.marks').filter(marks => {
          const [ink, frame] = [marks.getBBox(), marks.ownerSVGElement.viewBox.baseVal];
          return ink.x <= 0 || ink.y < 0 || ink.x + ink.width > frame.width ||
                 ink.y + ink.height > frame.height ||
                 /NaN|Infinity|undefined/.test(marks.parentNode.innerHTML);
        }).map(marks => marks.ownerSVGElement.ariaLabel))");
    EXPECT_THAT(unsound, IsEmpty());
    browser.evaluate("dispatchEvent(new Event('afterprint'))");
  }

  ScratchFolder folder;
  Browser browser;
};

void groups() {
  const Array tau = sample("tau", HalfNormal(1));
  const Array theta = plate("group", 3, [&] { return sample("theta", Normal(0, tau)); });
  const Plate rows("row", 60);
  const Array mean = theta[arange(60) % 3];
  sample("y", Normal(mean, 1), {.obs = noise({60})});
  sample("count", Poisson(exp(mean)), {.obs = arange(60) % 4});
  sample("flag", Bernoulli::logits(mean), {.obs = arange(60) % 2});
}

Fit groups_fit() {
  return fit_of({{"tau", exp(noise({4, 100}, 1))}, {"theta", noise({4, 100, 3}) + arange(3)}}, 40);
}

TEST_F(ReportPage, DrawsEveryPlot) {
  show(groups_fit(), {.title = "Groups", .model = groups});
  EXPECT_THAT(browser.texts("nav a"),
              ElementsAre("Warnings", "Summary", "Forest", "Chains", "Pairs", "Sampler",
                          "Predictive check", "Cross-validation", "Model"));
  EXPECT_THAT(browser.texts("#warnings strong"), Contains(HasSubstr("8 of 400 transitions")));
  expect_sound_plots(4 * 3 + 1 + 1 + (6 + 6 + 3) + 1);
  EXPECT_EQ(browser.evaluate("all('.marks').filter(m => m.getBBox().height < 20).length"), 0);
  EXPECT_EQ(browser.evaluate("all('#pairs .marks .divergent').map(dots => "
                             "dots.getAttribute('d').match(/M/g).length)"),
            Browser::Json(std::vector(6, 8)));
  EXPECT_THAT(browser.texts("#graph text"), IsSupersetOf({"theta", "group × 3", "row × 60"}));
  EXPECT_EQ(browser.count("#graph .edge"), 4);
  EXPECT_EQ(browser.count("#graph .shaded"), 3);

  const std::string paper = "getComputedStyle(document.body).backgroundColor";
  const Browser::Json light = browser.evaluate(paper);
  browser.call("Emulation.setEmulatedMedia",
               R"({"features": [{"name": "prefers-color-scheme", "value": "dark"}]})"_json);
  EXPECT_NE(browser.evaluate(paper), light);
  browser.resize(360, 700);
  browser.wait_for("document.documentElement.scrollWidth <= 360");
}

TEST_F(ReportPage, ShowsAnApproximationAndItsLoss) {
  std::vector<double> losses = (100 * exp(-arange(5000) / 500) + noise({5000})).to_vector();
  losses[7] = NAN;
  const Fit draws({{"x"}}, {noise({1, 200})}, {{}});
  show(draws.with_approximation(
      {.method = "<SVI>", .losses = losses, .pareto_k = 0.9, .warnings = {"Warning: far off."}}));
  EXPECT_THAT(browser.texts("#approximation p"), Contains(HasSubstr("<SVI>: 5000 steps")));
  EXPECT_THAT(browser.texts("#warnings strong"), ElementsAre("Far off."));
  expect_sound_plots(2 + 1);
  EXPECT_THAT(browser.texts("main"), ElementsAre(::testing::Not(::testing::ContainsRegex(
                                         "R-hat|ESS|Trace|[Rr]ank|Diverg|0\\.7 "))));
  EXPECT_EQ(browser.count("#approximation .marks .line"), 2);

  show(Fit({{"x"}}, {ones({1, 1})}, {{}}).with_approximation({.method = "Mode", .losses = {3}}));
  EXPECT_THAT(browser.texts("#approximation p"), Contains("Mode: 1 step, final loss 3.00"));
  EXPECT_THAT(browser.texts("#summary thead th"), ElementsAre("Name", "Value"));
  expect_sound_plots(0);

  show(draws);  // one chain, whose ranks would be flat
  expect_sound_plots(2);
}

TEST_F(ReportPage, SearchesSortsAndPairs) {
  show(groups_fit());
  const std::string names = "#summary tbody th";
  const std::string by_mean = "#summary th:nth-child(2) button";
  browser.type("#summary input[type=search]", "THETA[");
  browser.click(by_mean);
  browser.click(by_mean);
  EXPECT_THAT(browser.texts(names), ElementsAre("theta[2]", "theta[1]", "theta[0]"));
  browser.wait_for("all('#chains h3')[0].textContent.startsWith('theta[2]')");

  browser.click("#summary td input");
  browser.click("#pair-names button");
  EXPECT_THAT(browser.texts("#pair-names button"), ElementsAre("theta[0] ×", "theta[1] ×"));
  browser.wait_for("all('#pairs')[0].scrollIntoView(), all('#pairs .marks').length == 1");

  browser.type("#summary input[type=search]", "absent");
  EXPECT_THAT(browser.texts("#summary output"), ElementsAre("0 rows matching, of 4"));
}

TEST_F(ReportPage, ShowsNotesAForestCrossValidationAndAComparison) {
  const Elpd own = loo(log_likelihood(groups, groups_fit()));
  Elpd worse = own;
  worse.elpd -= 50;
  show(groups_fit(), {.model = groups,
                      .notes = {"First <b>note</b>.", "Second."},
                      .comparison = compare({{"<i>worse", worse}, {"own", own}})});
  browser.evaluate("dispatchEvent(new Event('beforeprint'))");
  EXPECT_THAT(browser.texts("#notes p"), ElementsAre("First <b>note</b>.", "Second."));
  EXPECT_THAT(browser.texts("#forest option"), ElementsAre("theta", "Single numbers"));
  EXPECT_THAT(browser.texts("#forest text title"), ElementsAre("theta[0]", "theta[1]", "theta[2]"));
  EXPECT_THAT(browser.texts("#loo > p"), Contains(HasSubstr(detail::fixed(-own.elpd, 2))));
  EXPECT_EQ(browser.count("#loo [aria-label^=Pareto]"), 3);
  EXPECT_EQ(browser.count("#loo [aria-label^=Calibration]"), 3);
  EXPECT_THAT(browser.texts("#comparison tbody th"), ElementsAre("own", "<i>worse"));
  EXPECT_THAT(browser.texts("#comparison tbody td:nth-child(2)"), ElementsAre("0.00", "−50.00"));
}

TEST_F(ReportPage, CalibrationStaysInItsBandOnlyForARightModel) {
  for (const double scale : {1.0, 0.5}) {
    show(fit_of({{"mu", 0.05 * noise({2, 200}, 1)}}), {.model = [&] {
           sample("y", Normal(sample("mu", Normal(0, 1)), scale), {.obs = noise({400})});
         }});
    browser.evaluate("dispatchEvent(new Event('beforeprint'))");
    EXPECT_EQ(browser.evaluate("all('[aria-label^=Calibration] .line')[0].getBBox().height < "
                               "all('[aria-label^=Calibration] .area')[0].getBBox().height"),
              scale == 1.0);
  }
}

TEST_F(ReportPage, PairsAreAddedInPlaceAndOutlastAReload) {
  show(fit_of({{"x", noise({2, 100, 30})}, {"skewed", exp(2 * noise({2, 100}, 1))}}));
  const auto add = [&](const std::string& name) {
    browser.evaluate("Object.assign(all('#pair-search')[0], {value: '" + name +
                     "'}).dispatchEvent(new Event('change'))");
  };
  add("nothing");
  EXPECT_THAT(browser.texts("#pair-message"), ElementsAre(HasSubstr("named nothing")));
  for (int i = 0; i < 7; ++i) add("x[" + std::to_string(i) + "]");
  const std::vector<std::string> chosen = browser.texts("#pair-names button");
  EXPECT_EQ(chosen.size(), 6);
  EXPECT_THAT(chosen, Contains("skewed ×"));
  EXPECT_THAT(browser.texts("#pair-message"), ElementsAre(HasSubstr("Remove one")));
  browser.wait_for("all('#pairs')[0].scrollIntoView(), all('#pairs .marks').length == 15");
  EXPECT_THAT(browser.texts("#pairs text.name"), Contains(HasSubstr("skewed (log)")));

  const std::string is_at_pairs =
      "Math.abs(all('#pairs')[0].getBoundingClientRect().top - 60) < 30";
  // A place may have been noted while plots above were still being drawn.
  browser.wait_for(
      "all('#pairs')[0].scrollIntoView(), history.state.place?.[0] == 'pairs' && "
      "Math.abs(history.state.place[1] - 60) < 30");
  browser.reload();
  browser.wait_for(is_at_pairs);
  EXPECT_EQ(browser.texts("#pair-names button"), chosen);

  write_report(folder / "other.html", groups_fit(), {.model = groups});
  browser.open(folder / "other.html", "pairs");
  browser.wait_for(is_at_pairs);
}

TEST_F(ReportPage, StaysLegibleOnAPhone) {
  browser.resize(390, 800);
  show(fit_of({{"tau", 1234.5 + 0.3 * noise({4, 100}, 1)},
               {"theta", 0.01 * noise({4, 100, 3}) - 0.54}},
              40),
       {.model = groups});
  browser.evaluate(
      "dispatchEvent(new Event('beforeprint')), all('#summary .scrolls')[0].scrollLeft = 1000");
  EXPECT_EQ(browser.evaluate(
                "all('#summary tbody th').every(name => name.getBoundingClientRect().left >= 0)"),
            true);
  EXPECT_EQ(browser.evaluate("all('#chains [aria-label^=Density]').every(plot => "
                             "plot.querySelectorAll('text').length >= 2)"),
            true);
  EXPECT_EQ(browser.evaluate("document.documentElement.scrollWidth <= 390"), true);
}

TEST_F(ReportPage, NoArrowCrossesAPlatesLabel) {
  show(groups_fit(), {.model = [] {
         const Array mu = sample("mu", Normal(0, 1));
         const Array tau = sample("tau", HalfNormal(1));
         const Array alpha =
             plate("a long name of counties", 3, [&] { return sample("alpha", Normal(mu, tau)); });
         const Plate homes("home", 3);
         sample("y", Normal(alpha + sample("beta", Normal(0, 1)), tau), {.obs = zeros({3})});
       }});
  browser.wait_for("all('#graph')[0].scrollIntoView(), all('.plate').length == 2");
  EXPECT_EQ(browser.evaluate(R"(
      all('.plate + text').filter(label => all('.edge').some(edge => {
        const {x, y, width, height} = label.getBBox();
        return Array.from({length: edge.getTotalLength()}, (_, i) => edge.getPointAtLength(i))
            .some(point => point.x > x && point.x < x + width && point.y > y && point.y < y + height);
      })).length)"),
            0);
}

TEST_F(ReportPage, PlotsTheDrawsThatTheFitHas) {
  const Array walk = array({{0.0, 10.0, 2.5, 7.5, 5.0}});
  show(fit_of({{"plain", walk}, {"far", 1e9 + walk * 1e-3}, {"tiny", walk * 1e-170}}));
  expect_sound_plots(3 * 2 + 1);
  const std::vector<std::vector<double>> heights = browser.evaluate(R"(
      all('[aria-label^=Trace] .line').map(line => line.getAttribute('d').match(/ [\d.]+/g))
          .map(ys => ys.map(y => 10 * (y - ys[0]) / (ys[1] - ys[0]))))");
  ASSERT_EQ(heights.size(), 3);
  for (const std::vector<double>& trace : heights) {
    EXPECT_THAT(trace, ::testing::Pointwise(::testing::DoubleNear(0.02), walk.to_vector()));
  }
  EXPECT_THAT(browser.texts("#summary tbody td:nth-child(2)"),
              ElementsAre("5.00", "1000000000.00500", "5.00e−170"));
}

TEST_F(ReportPage, ShowsAwkwardFits) {
  for (const Shape& layout : {Shape{1, 1}, Shape{1, 3}, Shape{10, 50}}) {
    SCOPED_TRACE(to_string(layout));
    const Array x = noise(layout);
    const Array is_odd = arange(layout[1]) % 2 == 1;
    show(fit_of({{"constant", full(layout, 7.0)},
                 {"nan", full(layout, NAN)},
                 {"gaps", where(is_odd, NAN, x)},
                 {"infinite", where(is_odd, INFINITY, x)},
                 {"huge", tanh(x) * 1e308},
                 {"heavy", 1 / pow(x, 4)},
                 {"flag", x > 0},
                 {"none", zeros(layout + Shape{0})}}));
    expect_sound_plots(6 * (layout[0] > 1 ? 3 : 2) + (layout[1] > 1));
    EXPECT_EQ(browser.count("#summary tbody tr"), 7);
    EXPECT_EQ(browser.count("#sampler[hidden]"), 1);
  }
}

TEST_F(ReportPage, ShowsWhatAModelWithoutLatentsGenerates) {
  const auto model = [] {
    sample("none", Normal().expand({0, 3}));
    sample("y", Normal(), {.obs = noise({10})});
    deterministic("count", Poisson(3).sample(prng_key()));
    deterministic("seven", 7);
    deterministic("gaps", array({std::nan(""), HUGE_VAL}));
  };
  show(nuts(model, {.draws = 50}), {.model = model});
  browser.evaluate("dispatchEvent(new Event('beforeprint'))");
  EXPECT_EQ(browser.count("lazy-box:empty"), 0);
  EXPECT_THAT(browser.texts("#warnings strong"), ElementsAre(HasSubstr("NaN or infinite")));
  EXPECT_THAT(browser.texts("#graph text"), IsSupersetOf({"count", "y"}));
}

TEST_F(ReportPage, SaysWhyTheModelsPartsAreMissing) {
  show(groups_fit(), {.model = [] { throw Error("no <data>"); }});
  EXPECT_THAT(browser.texts("#check .callout, #graph .callout"),
              ElementsAre("Not shown: no <data>", "Not shown: no <data>"));
  expect_sound_plots(4 * 3 + 1 + 1);
}

TEST_F(ReportPage, KeepsNamesAsText) {
  const std::string markup = R"(</script></title><img src=x onerror="document.title=1">'&amp;<!--)";
  const auto model = [&] {
    const Plate rows(markup + "s", 2);
    sample(markup + "y", Normal(sample(markup, Normal(0, 1)), 1), {.obs = zeros({2})});
  };
  const Fit fit({{.name = markup, .shape = {2}, .dims = {{.name = "row"}}}}, {noise({1, 20, 2})},
                {ChainRecord()});
  show(fit, {.title = markup + "\xff",
             .model = model,
             .coords = {{"row", {markup, "caf\xe9"}}},
             .warnings = std::vector{markup}});
  expect_sound_plots(2 * 2 + 1 + 6 + 1);
  EXPECT_EQ(browser.count("img"), 0);
  EXPECT_THAT(browser.texts("h1"), ElementsAre(markup + "\uFFFD"));
  EXPECT_THAT(browser.texts("#warnings strong"), ElementsAre(markup));
  EXPECT_THAT(browser.texts("#summary tbody th"),
              ElementsAre(markup + "[" + markup + "]", markup + "[caf\uFFFD]"));
  EXPECT_THAT(browser.texts("#graph title"), Contains(markup + ": latent"));
  EXPECT_THAT(browser.evaluate("all('meta[http-equiv=Content-Security-Policy]')[0].content").dump(),
              HasSubstr("default-src 'none'"));
}

TEST_F(ReportPage, DrawsOnlyWhatIsInView) {
  show(fit_of({{"x", noise({2, 50, 1000})}}));
  EXPECT_THAT(browser.texts("#summary output"), ElementsAre("1–20 of 1,000 rows"));
  browser.click("#chains .pager button:nth-child(2)");
  browser.wait_for("all('#chains h3')[0].textContent.startsWith('x[20]')");
  browser.wait_for("all('#chains')[0].scrollIntoView(), all('#chains .marks').length > 0");
  EXPECT_EQ(browser.count("#chains lazy-box"), 60);
  EXPECT_LT(browser.count(".marks"), 25);

  browser.type("#summary input[type=search]", "[999]");
  browser.wait_for("all('#chains h3')[0].textContent.startsWith('x[999]')");
  expect_sound_plots(3 + 1);
}

TEST_F(ReportPage, DisclosesThinning) {
  show(fit_of({{"x", noise({1, 4100})}}, 3));
  EXPECT_THAT(browser.texts("#thinning"),
              ElementsAre(::testing::AllOf(HasSubstr("1 draw in 3: 1,367 of each chain's 4,100"),
                                           HasSubstr("1,000 of the 1,366 divergences"))));
}

TEST_F(ReportPage, FramesHoldOnlyTheirOwnSites) {
  const auto model = [] {
    const Array scale = sample("scale", HalfNormal(1));
    const Array ability = plate("person", 3, [&] { return sample("p", Normal(0, scale)); });
    const Array outside = deterministic("outside", 2 * scale);
    const Plate items("item", 2, {.dim = -2});
    const Array ease = sample("i", Normal(0, scale));
    const Plate people("person", 3, {.dim = -1});
    const auto step = [&](Array previous, None) {
      return std::pair{sample("ips", Normal(previous + ability + ease, outside)), none};
    };
    scan(step, zeros({2, 3}), none, {.length = 4});
  };
  show(groups_fit(), {.model = model});
  browser.wait_for("all('#graph')[0].scrollIntoView(), all('.plate').length == 3");
  const std::vector<std::string> contents = browser.evaluate(R"(
      all('.plate').map(plate => plate.nextSibling.textContent + ':' + all('.node').filter(node => {
        const [a, b] = [plate.getBBox(), node.getBBox()];
        return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
      }).map(node => node.nextSibling.textContent)).sort())");
  EXPECT_THAT(contents, ElementsAre("item × 2:i,ips", "person × 3:p,ips", "scan × 4:ips"));
  EXPECT_EQ(browser.count(".edge.lagged"), 1);
}

}  // namespace
}  // namespace tracery::testing::browser_report_test
