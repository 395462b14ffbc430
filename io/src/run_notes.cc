#include "run_notes.h"

#include <algorithm>

#include "core/origin.h"
#include "fit/statistics.h"
#include "words.h"

namespace tracery::detail::inline io {
namespace {

// Empty if the value is not known.
std::string written(const std::string& value) { return value.empty() ? "" : as_phrase(value); }
std::string written(const std::optional<double>& value) { return value ? as_real(*value) : ""; }
template <std::integral T>
std::string written(const std::optional<T>& value) {
  return value ? std::to_string(*value) : "";
}

void take(std::string& into, std::string_view value) { into = from_word(value); }
void take(std::optional<double>& into, std::string_view value) { into = real_in(value); }
template <std::integral T>
void take(std::optional<T>& into, std::string_view value) {
  into = whole_in<T>(value);
}

void add_new(std::vector<std::string>& all, const std::vector<std::string>& more) {
  for (const std::string& one : more) {
    if (std::ranges::find(all, one) == all.end()) all.push_back(one);
  }
}

}  // namespace

RunNotes RunNotes::of(const Fit& fit) {
  RunNotes notes{fit.settings(), fit.findings(), fit.approximation()};
  if (notes.approximation) notes.approximation->estimates = {};
  for (const ChainRecord& chain : fit.chains()) {
    if (chain.bfmi) notes.bfmi[chain.id] = *chain.bfmi;
  }
  return notes;
}

std::string RunNotes::lines(std::string_view prefix) const {
  std::string all;
  const auto add = [&](std::string_view key, const std::string& value) {
    if (!value.empty()) all += text(prefix, "run.", key, " = ", value, '\n');
  };
  for_each_setting([&](const char* key, const auto& value) { add(key, written(value)); }, settings);
  for (const auto& [name, value] : settings.options)
    add("option", as_word(name) + ' ' + as_word(value));
  for (const auto& [id, value] : bfmi) add("bfmi", text(id, ' ', as_real(value)));
  for (const std::string& finding : findings) add("finding", written(finding));
  if (!approximation) return all;

  add("approximation", as_phrase(approximation->method));
  add("log_evidence", written(approximation->log_evidence));
  add("pareto_k", written(approximation->pareto_k));
  for (const std::string& warning : approximation->warnings) add("warning", written(warning));
  constexpr std::size_t losses_per_line = 16;  // a spreadsheet cuts long cells
  for (std::span rest(approximation->losses); !rest.empty();) {
    const std::span part = rest.first(std::min(losses_per_line, rest.size()));
    std::string line;
    for (const double loss : part) line.append(line.empty() ? "" : " ").append(as_real(loss));
    add(approximation->noisy_losses ? "noisy_losses" : "losses", line);
    rest = rest.subspan(part.size());
  }
  return all;
}

void RunNotes::read(std::string_view key, std::string_view value) {
  if (!key.starts_with("run.")) return;
  key.remove_prefix(key.find('.') + 1);
  for_each_setting(
      [&](const char* name, auto& setting) {
        if (key == name) take(setting, value);
      },
      settings);
  if (key == "thin") settings.thin = whole_in(value, 1);
  if (key == "option") {
    const std::string name = from_word(take_word(value));
    settings.options[name] = from_word(value);
  }
  if (key == "bfmi") {
    const int id = whole_in<int>(take_word(value));
    bfmi[id] = real_in(value);
  }
  if (key == "finding") findings.push_back(from_word(value));
  if (key == "approximation") approximation = {.method = from_word(value)};
  if (!approximation) return;

  if (key == "log_evidence") take(approximation->log_evidence, value);
  if (key == "pareto_k") take(approximation->pareto_k, value);
  if (key == "warning") approximation->warnings.push_back(from_word(value));
  if (key == "losses" || key == "noisy_losses") {
    approximation->noisy_losses = key != "losses";
    while (!value.empty()) approximation->losses.push_back(real_in(take_word(value)));
  }
}

void RunNotes::pool(const RunNotes& other) {
  for_each_setting(
      [](const char* /*key*/, auto& own, const auto& theirs) {
        if (own != theirs) own = {};
      },
      settings, other.settings);
  if (settings.options != other.settings.options) settings.options.clear();
  add_new(findings, other.findings);
  if (!other.approximation) return;
  if (!approximation) approximation = other.approximation;
  add_new(approximation->warnings, other.approximation->warnings);
}

Fit RunNotes::added_to(const Fit& fit) const {
  Fit noted = fit.with_settings(settings).with_findings(findings);
  if (approximation) noted = noted.with_approximation(*approximation);
  if (bfmi.empty()) return noted;
  std::vector<ChainRecord> chains = fit.chains();
  for (ChainRecord& chain : chains) {
    if (bfmi.contains(chain.id)) chain.bfmi = bfmi.at(chain.id);
  }
  return noted.with_chains(std::move(chains));
}

}  // namespace tracery::detail::inline io
