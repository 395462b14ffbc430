// Checks that chains belong together, and makes a Fit of them.
#include <algorithm>
#include <cstring>
#include <map>

#include "core/origin.h"
#include "data/entries.h"
#include "stan_csv/reader.h"

namespace tracery::detail::inline io {
namespace {

void check_agree(const StanCsvChain& first, const StanCsvChain& other) {
  const auto fail_on = [&](const auto&... parts) {
    throw Error(text("fit: '", first.file, "' and '", other.file, "' are not chains of one run: ",
                     parts..., ". Name the files that belong together"));
  };
  const auto [mine, theirs] = std::ranges::mismatch(
      first.variables, other.variables, {}, &StoredVariable::variable, &StoredVariable::variable);
  const auto described = [](const StanCsvChain& chain, auto place) -> std::string {
    if (place == chain.variables.end()) return "no more columns";
    return text("'", shortened(place->variable.name), "' of shape ", place->variable.shape);
  };
  if (mine != first.variables.end() || theirs != other.variables.end()) {
    const std::string one = described(first, mine);
    const std::string another = described(other, theirs);
    fail_on("where the first has ", one, ", the second has ",
            one == another ? "other labels or another type" : another);
  }
  if (first.comments.record.stats.empty() != other.comments.record.stats.empty()) {
    fail_on("only one has a sampler's statistics");
  }
  if (first.draws() != other.draws()) {
    fail_on("they have ", first.draws(), " and ", other.draws(), " draws");
  }
}

// Keeps the files' own numbers if they differ. A copy of a chain would flatter the diagnostics.
void number_chains(std::vector<StanCsvChain>& chains) {
  std::map<int, const StanCsvChain*> by_id;
  for (const StanCsvChain& chain : chains) {
    const auto [place, is_new] = by_id.try_emplace(chain.comments.record.id, &chain);
    const std::vector<double>& cells = place->second->cells;
    if (!is_new && cells.size() == chain.cells.size() &&
        std::memcmp(cells.data(), chain.cells.data(), cells.size() * sizeof(double)) == 0) {
      throw Error(text("fit: '", place->second->file, "' and '", chain.file,
                       "' hold the same draws; leave one out"));
    }
  }
  if (by_id.size() == chains.size() && by_id.begin()->first >= 0) {
    std::ranges::sort(chains, {}, [](const auto& chain) { return chain.comments.record.id; });
    return;
  }
  int id = 0;
  for (StanCsvChain& chain : chains) chain.comments.record.id = id++;
}

template <class T>
std::vector<T> gather(const std::vector<StanCsvChain>& chains, std::size_t variable) {
  std::vector<T> values;
  values.reserve(chains.size() * chains[0].draws() * chains[0].variables[variable].columns.size());
  for (const StanCsvChain& chain : chains) {
    const std::vector<std::size_t>& columns = chain.variables[variable].columns;
    for (std::size_t row = 0; row < chain.cells.size() && !columns.empty(); row += chain.width) {
      for (const std::size_t column : columns) {
        values.push_back(static_cast<T>(chain.cells[row + column]));
      }
    }
  }
  return values;
}

// Those that every chain has.
Values shared_statistics(const std::vector<StanCsvChain>& chains) {
  Values shared;
  for (const auto& entry : chains[0].statistics) {
    std::vector<double> values;
    for (const StanCsvChain& chain : chains) {
      const std::size_t* column = chain.statistics.find(entry.first);
      for (std::size_t row = 0; column != nullptr && row < chain.cells.size(); row += chain.width)
        values.push_back(chain.cells[row + *column]);
    }
    const Shape layout{chains.size(), chains[0].draws()};
    if (std::ssize(values) == layout.elements())
      shared.set(entry.first, {std::move(values), layout});
  }
  return shared;
}

}  // namespace

StoredFit join_chains(std::vector<StanCsvChain> chains, std::vector<StanCsvChain> surplus) {
  for (const StanCsvChain& chain : chains) check_agree(chains.front(), chain);
  // Each file's figure goes with its chain, which may get another number.
  RunNotes notes = chains.front().comments.run_notes();
  for (StanCsvChain& chain : chains) {
    const RunNotes own = chain.comments.run_notes();
    ChainRecord& record = chain.comments.record;
    if (own.bfmi.contains(record.id)) record.bfmi = own.bfmi.at(record.id);
    notes.pool(own);
  }
  notes.bfmi.clear();
  number_chains(chains);
  const StanCsvChain& first = chains.front();
  if (first.variables.empty()) {
    throw Error(text("fit: '", first.file, "' has no columns but the sampler's own"));
  }

  std::vector<Variable> variables;
  std::vector<Array> draws;
  for (std::size_t i = 0; i < first.variables.size(); ++i) {
    const Variable& variable = variables.emplace_back(first.variables[i].variable);
    const Shape shape = Shape{chains.size(), first.draws()} + variable.shape;
    draws.push_back(variable.dtype == DType::f64
                        ? Array(gather<double>(chains, i), shape)
                        : Array(gather<std::int64_t>(chains, i), shape, variable.dtype));
  }
  std::vector<ChainRecord> records(chains.size());
  std::ranges::transform(chains, records.begin(),
                         [](StanCsvChain& chain) { return std::move(chain.comments.record); });
  std::vector<Fit> rests;
  rests.reserve(surplus.size());
  for (StanCsvChain& rest : surplus) rests.push_back(join_chains({std::move(rest)}).fit);

  const StanCsvComments& comments = first.comments;
  try {
    const Fit fit(std::move(variables), std::move(draws), std::move(records), comments.stop_reason,
                  std::move(rests));
    return {notes.added_to(fit.with_statistics(shared_statistics(chains))), comments.model_name};
  } catch (const Error& error) {
    throw Error(
        text("fit: the closing comments of '", first.file, "' are damaged: ", error.what()));
  }
}

}  // namespace tracery::detail::inline io
