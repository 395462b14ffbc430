// A program's page as Chromium shows it. A script error fails any of these tests.
#include <gmock/gmock.h>
#include <tracery/report/inspect_files.h>

#include "helpers/listings.h"
#include "report/browser/browser.h"

namespace tracery::testing::browser_inspect_test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class ProgramPage : public ::testing::Test {
 protected:
  void show(detail::Listing listing, const InspectionPageOptions& options = {}) {
    write_html(folder / "page.html", detail::inspect_listing(std::move(listing)), options);
    browser.open(folder / "page.html");
  }

  void press(const std::string& key, bool shift = false) {
    browser.call("Input.dispatchKeyEvent",
                 {{"type", "keyDown"}, {"key", key}, {"modifiers", shift ? 8 : 0}});
  }

  // Waits until the line is selected, and is what a user sees at its place in the list.
  void expect_at(int line) {
    const std::string number = std::to_string(line);
    browser.wait_for("all('#row-" + number +
                     "[aria-selected=true] .number').some(number => {"
                     "const {x, y, height} = number.getBoundingClientRect();"
                     "return document.elementFromPoint(x + 1, y + height / 2) === number; })");
    EXPECT_THAT(browser.texts("#details > h3"), ElementsAre("Line " + number));
  }

  std::string matches() { return browser.texts("#matches").at(0); }

  ScratchFolder folder;
  Browser browser;
};

TEST_F(ProgramPage, QuotesTheSourceLineOnlyIfAsked) {
  detail::Listing listing = small_listing();
  for (detail::SourceFrame& frame : listing.frames)
    frame = {"", TRACERY_TESTS_DIR "/report/browser/inspect_test.cc", __LINE__};
  for (const bool quotes : {true, false}) {
    show(listing, {.quotes_source = quotes});
    browser.click("#rows .op");
    EXPECT_EQ(
        browser.evaluate("all('#stack .source').some(line => line.textContent.includes('for "
                         "(detail::SourceFrame& frame') || line.textContent.includes('__LINE__'))"),
        quotes);
  }
}

TEST_F(ProgramPage, ShowsALinesStackInputsAndUsesAndSearches) {
  show(small_listing());
  EXPECT_THAT(browser.texts("#totals"), ElementsAre("4 equations in 6 lines · about 868 flops"));
  EXPECT_THAT(browser.texts("#rows .op"), ElementsAre("exp", "exp", "add", "sum"));
  browser.click("#row-2");
  EXPECT_THAT(browser.texts("#stack li > *"),
              ElementsAre("link", "/src/link.h:4", "model", "/src/model.cc:12"));
  EXPECT_THAT(browser.texts("dd"), ElementsAre("y", "f64[8]", "80"));
  EXPECT_THAT(browser.texts("#inputs code"), ElementsAre("x: f64[8] = input"));
  EXPECT_THAT(browser.texts("#uses .number"), ElementsAre("3", "4"));
  EXPECT_THAT(browser.texts(".row.use .number"), ElementsAre("3", "4"));
  browser.click("#uses li:last-child a");
  expect_at(4);
  browser.evaluate("history.back()");
  expect_at(2);

  press("/");
  browser.call("Input.insertText", {{"text", "[8] = EX"}});
  EXPECT_EQ(matches(), "1 of 2 lines");
  EXPECT_THAT(browser.texts("#row-3 mark"), ElementsAre("[8]", " = ", "ex"));
  press("Enter");
  expect_at(3);
  EXPECT_EQ(matches(), "2 of 2 lines");
  browser.click("#next");
  expect_at(2);
  press("Enter", true);
  expect_at(3);
  browser.type("input", "model.cc:13");
  expect_at(4);
  browser.type("input", ".*");
  EXPECT_EQ(matches(), "0 lines");

  const std::string primitives = "#tables > :first-child ";
  EXPECT_THAT(browser.texts(primitives + "tbody tr > *"),
              ElementsAre("exp", "2", "160", "add", "1", "8", "sum", "1", "700"));
  browser.click(primitives + "thead th:last-child button");
  browser.click(primitives + "tbody button");
  EXPECT_EQ(matches(), "sum: 1 of 1 line");
  press("ArrowUp");
  expect_at(4);
  browser.resize(360, 700);
  browser.wait_for("document.documentElement.scrollWidth <= 360");
}

TEST_F(ProgramPage, FiftyThousandLinesStayUsable) {
  constexpr int count = 50'000;
  detail::Listing listing = small_listing();
  listing.lines.resize(1);
  for (int i = 1; i < count; ++i) {
    const std::string text = "v" + std::to_string(i) + ": f64[8] = add x v" + std::to_string(i - 1);
    listing.lines.push_back({text, 0, true, "add", "f64[8]", "y", 0, 8, {0, i - 1}});
  }
  show(std::move(listing));
  EXPECT_LT(std::filesystem::file_size(folder / "page.html"), 1'000'000);
  EXPECT_LT(browser.count(".row"), 60);

  browser.type("input", "v49998");
  EXPECT_EQ(matches(), "1 of 2 lines");
  expect_at(count - 1);
  browser.click("#row-50000");
  EXPECT_THAT(browser.texts("#inputs .number"), ElementsAre("1", "49999"));
  EXPECT_LT(browser.count(".row"), 60);

  browser.click("#inputs a");
  expect_at(1);
  EXPECT_THAT(browser.texts("#uses h3"), ElementsAre("Uses (49,999)"));
  browser.click("#uses .more");
  EXPECT_EQ(browser.count("#uses a"), 40);
  press("/");
  press("ArrowDown");
  press("End");
  expect_at(count);

  browser.evaluate("all('#listing')[0].scrollTop /= 2");
  browser.wait_for("all('#row-25000').length");
  EXPECT_LT(browser.count("body *"), 1500);
}

TEST_F(ProgramPage, UsersTextStaysText) {
  const std::string markup = "</script><img src=x>&amp; {{data}} \"é😀";
  detail::Listing listing = small_listing();
  listing.frames[0] = {markup, markup, 4};
  listing.lines[1].text = markup;
  listing.lines[1].site = markup + "\xff";
  show(listing, {.title = markup});
  browser.type("input", "😀");
  EXPECT_THAT(browser.texts("h1, #row-2 .text, #details > code, dd:first-of-type"),
              ElementsAre(markup, "  " + markup, markup, markup + "\uFFFD"));
  EXPECT_THAT(browser.texts("#stack li:first-child > *"), ElementsAre(markup, markup + ":4"));
  EXPECT_EQ(browser.count("img"), 0);

  show({});
  EXPECT_THAT(browser.texts(".row, .callout"), IsEmpty());
}

}  // namespace
}  // namespace tracery::testing::browser_inspect_test
