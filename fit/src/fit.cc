// Checks that the parts of a Fit agree, and finds draws by name.
#include <tracery/fit/fit.h>
#include <tracery/fit/summary.h>

#include <algorithm>
#include <string>
#include <utility>

#include "diagnostics/left_out.h"
#include "fit/draws.h"

namespace tracery {
namespace {

void check_dims(const Variable& variable) {
  const std::vector<Dim>& dims = variable.dims;
  const auto is_labelled_whole = [](const Dim& dim, std::int64_t size) {
    return dim.labels.empty() || std::ssize(dim.labels) == size;
  };
  if (dims.empty() || std::ranges::equal(dims, variable.shape, is_labelled_whole)) return;
  throw Error("Fit: the dims or labels of '" + variable.name + "' do not match its shape " +
              to_string(variable.shape));
}

}  // namespace

std::string_view name_of(StopReason reason) {
  switch (reason) {
    case StopReason::completed:
      return "completed";
    case StopReason::target_ess:
      return "target_ess";
    case StopReason::deadline:
      return "deadline";
    case StopReason::interrupted:
      return "interrupted";
  }
  throw Error("name_of: needs one of the values of StopReason");
}

Fit::Fit(std::vector<Variable> variables, std::vector<Array> draws, std::vector<ChainRecord> chains)
    : variables_(std::move(variables)), draws_(std::move(draws)), chains_(std::move(chains)) {
  if (chains_.empty()) throw Error("Fit: needs at least one chain");
  if (draws_.size() != variables_.size()) {
    throw Error("Fit: " + std::to_string(variables_.size()) + " variables, but draws of " +
                std::to_string(draws_.size()));
  }
  const bool has_draw_axis = !draws_.empty() && draws_[0].rank() >= 2;
  draws_per_chain_ = has_draw_axis ? draws_[0].shape()[1] : std::ssize(chains_[0].stats);

  for (std::size_t i = 0; i < variables_.size(); ++i) {
    const Variable& variable = variables_[i];
    if (positions_.contains(variable.name)) {
      throw Error("Fit: two variables are named '" + variable.name + "'");
    }
    positions_.set(variable.name, i);
    check_dims(variable);
    const Shape expected = Shape{std::ssize(chains_), draws_per_chain_} + variable.shape;
    if (draws_[i].shape() != expected) {
      throw Error("Fit: the draws of '" + variable.name + "' have shape " +
                  to_string(draws_[i].shape()) + ", not " + to_string(expected));
    }
  }
  for (const ChainRecord& chain : chains_) {
    if (!chain.stats.empty() && std::ssize(chain.stats) != draws_per_chain_) {
      throw Error("Fit: a chain has " + std::to_string(draws_per_chain_) +
                  " draws, but statistics of " + std::to_string(chain.stats.size()));
    }
  }
}

Array Fit::operator[](std::string_view name) const {
  if (const std::size_t* position = positions_.find(name)) return draws_[*position];
  std::string known;
  for (const Variable& variable : variables_) known += (known.empty() ? "" : ", ") + variable.name;
  throw Error("Fit: no variable is named '" + std::string(name) + "'; it has " +
              (known.empty() ? "none" : known));
}

bool Fit::contains(std::string_view name) const { return positions_.contains(name); }

Fit Fit::select(const std::vector<std::string>& sites) const {
  Fit part = *this;
  part.variables_ = detail::Selection(variables_, sites).variables();
  part.draws_.clear();
  part.positions_ = {};
  for (std::size_t i = 0; i < variables_.size(); ++i) {
    const std::size_t next = part.draws_.size();
    if (next < part.variables_.size() && part.variables_[next].name == variables_[i].name) {
      part.draws_.push_back(draws_[i]);
      part.positions_.set(variables_[i].name, next);
    } else if (detail::is_watched(variables_[i])) {
      part.left_out_.emplace_back(variables_[i], draws_[i]);
    }
  }
  for (Fit& rest : part.surplus_) rest = rest.select(sites);
  return part;
}

Fit Fit::with_coords(const Coords& coords) const {
  Fit labelled = *this;
  detail::attach_labels(labelled.variables_, coords);
  for (Fit& rest : labelled.surplus_) rest = rest.with_coords(coords);
  return labelled;
}

Fit Fit::with_approximation(Approximation approximation) const {
  Fit described = *this;
  described.approximation_ = std::move(approximation);
  return described;
}

Fit Fit::with_settings(RunSettings settings) const {
  Fit described = *this;
  for (Fit& rest : described.surplus_) rest.settings_ = settings;
  described.settings_ = std::move(settings);
  return described;
}

Fit Fit::with_findings(const std::vector<std::string>& findings) const {
  Fit described = *this;
  std::vector<std::string>& all = described.findings_;
  for (const std::string& finding : findings) {
    if (std::ranges::find(all, finding) == all.end()) all.push_back(finding);
  }
  return described;
}

Fit Fit::with_draws(std::vector<Variable> variables, std::vector<Array> draws,
                    std::vector<ChainRecord> chains) const {
  Fit other(std::move(variables), std::move(draws), std::move(chains), stop_reason_, surplus_);
  other.approximation_ = approximation_;
  other.settings_ = settings_;
  other.findings_ = findings_;
  other.left_out_ = left_out_;
  return other.with_statistics(statistics_);
}

Fit Fit::with_surplus(std::vector<Fit> surplus) const {
  Fit other = *this;
  other.surplus_ = std::move(surplus);
  return other;
}

std::vector<std::string> Fit::findings() const {
  if (left_out_.empty() || approximation_ || draws_per_chain_ == 0) return findings_;
  Summary all;
  for (const auto& [variable, draws] : left_out_) {
    const Fit one({variable}, {draws}, std::vector<ChainRecord>(draws.shape()[0]));
    all.variables.push_back(std::move(summarize(one, {.probabilities = {}}).variables[0]));
  }
  return with_findings(detail::left_out_warnings(all, left_out_[0].second.shape()[0])).findings_;
}

}  // namespace tracery
