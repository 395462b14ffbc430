// A fit as one HTML file that needs no network: warnings, a summary, plots and the model's graph.
#pragma once

#include <tracery/fit/comparison.h>
#include <tracery/fit/fit.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

struct ReportOptions {
  std::string title{};
  std::function<void()> model{};     // for the posterior predictive check and the graph
  std::uint64_t seed = 0;            // for the replicated data
  std::vector<std::string> sites{};  // those to summarise and plot; by default all
  Coords coords{};
  std::optional<std::vector<std::string>> warnings{};  // by default `warnings(fit, summary)`
  std::vector<std::string> notes{};                    // paragraphs of your own, as plain text
  std::optional<Elpd> elpd{};  // by default `loo` of the model's log likelihood
  std::optional<Comparison> comparison{};
};

// If the model allows no check or no graph, the page says why in its place. The file appears only
// once it is whole.
void write_report(const std::string& path, const Fit& fit, const ReportOptions& options = {});

}  // namespace tracery
#pragma GCC visibility pop
