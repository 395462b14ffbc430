// The model is staged on symbolic columns, so that no work on them is folded away, and with a
// number of rows that no other axis has, so that their axis can be followed.
#include "ranks/independent_rows.h"

#include <tracery/core/ops.h>
#include <tracery/handlers/trace.h>

#include <algorithm>

#include "core/axes.h"
#include "core/interpreter.h"
#include "core/program.h"
#include "data/entries.h"
#include "handlers/handling.h"
#include "handlers/hints.h"
#include "handlers/key_source.h"
#include "model/sites.h"

namespace tracery::detail::inline io {
namespace {

// Two primes: what differs between the two stagings depends on the size of a shard.
constexpr std::array<std::int64_t, 2> trial_rows{100'003, 100'019};

struct Trial {
  Trial(const DataModel& model, const Data& shared, const Data& rows, std::int64_t count)
      : count(count) {
    StageScope stage;
    Leaves columns;
    const Data data = with_columns(shared, rows, [&](const Array& column) {
      return columns.emplace_back(
          stage->add_input({column.dtype(), column.shape().with(0, count)}));
    });
    Values given;
    const Barrier barrier;
    KeySource keys;
    const OnProcess feed([&](Site& site) {
      if (site.kind == SiteKind::plate && is_sharded(site)) check_plate(site);
      const std::optional<Type> type = open_value(site);
      if (!type) return;
      if (is_sharded(site) && (type->dtype == DType::f64 || !site.infer.contains(enumerate_hint))) {
        fail(
            "a sharded plate cannot hold a latent, unless it is enumerated. Sample a latent for "
            "each ",
            "group outside the plate, and index it by a column");
      }
      if (!given.contains(site.name)) given.set(site.name, stage->add_input(*type));
      site.supply(given[site.name]);
    });
    Leaves outputs;
    for (const Site& site : trace([&] { model(data); })) {
      if (site.kind != SiteKind::sample &&
          (site.kind != SiteKind::deterministic || is_sharded(site)))
        continue;
      sites.push_back({.name = site.name, .infer = site.infer, .location = site.location});
      outputs.push_back(site.kind == SiteKind::sample ? site.log_prob() : site.value);
    }
    Leaves inputs;
    for (const auto& [name, input] : given) {
      fed.emplace_back(name, type_of(input));
      inputs.push_back(input);
    }
    closure = restage(stage.finish(joined(inputs, columns), outputs), Runner());
    axes = RowAxes::marked_by(*closure.program, count);
  }

  void check_plate(const Site& site) {
    if (site.plates.back().size != count || site.plates.back().subsample_size != count) {
      fail("a sharded plate needs the size of one of the sharded columns, and no subsample_size");
    }
    plate = site.name;
  }

  std::int64_t count;
  std::string plate;
  std::vector<Site> sites;                        // one for each output
  std::vector<std::pair<std::string, Type>> fed;  // the first inputs
  Closure closure;
  RowAxes axes;
};

[[noreturn]] void refuse(const Site& site, const std::string& cause) {
  const OriginScope origin(site.location, &site.name);
  fail(cause);
}

std::string line_of(const Equation& equation) {
  const Location& where = equation.origin.location;
  return text(info(equation.op).name, where.file != nullptr ? text(" on line ", where.line) : "");
}

void check_site(const Trial& trial, std::size_t index) {
  const Program& program = *trial.closure.program;
  const Site& site = trial.sites[index];
  const Flags needed = needed_values(program, {&program.outputs[index], 1});
  const std::size_t first_capture = program.inputs.size() - trial.closure.captures.size();
  for (ValueId id = 0; id < std::ssize(needed); ++id) {
    if (!needed[id] || !trial.axes.has_rows(id)) continue;
    if (!is_sharded(site)) {
      refuse(site,
             "it is outside the sharded plate, so it cannot depend on the sharded rows, of which "
             "each rank has only some");
    }
    if (std::cmp_greater_equal(id, first_capture) && std::cmp_less(id, program.inputs.size())) {
      refuse(site,
             "it depends on the rows' positions, which start again on each rank. Put them in a "
             "column");
    }
  }
  for (std::size_t i = 0; i < program.equations.size(); ++i) {
    const Equation& equation = program.equations[i];
    if (!any_of(pick(needed, equation.results)) || trial.axes.use(i) <= RowUse::row_wise) continue;
    refuse(site,
           text("its rows are not independent, so they cannot be sharded: ", line_of(equation),
                " mixes them. Compute what depends on several rows beforehand, as data"));
  }
}

void add_literals(const Equation& equation, std::vector<std::string>& numbers) {
  if (equation.op == Op::literal)
    numbers.push_back(std::to_string(equation.attributes.as<attr::Literal>().bits));
  for (const auto& body : equation.attributes.programs()) {
    for (const Equation& inner : body->equations) add_literals(inner, numbers);
  }
}

// The bits of all the constants that an output depends on.
std::vector<std::string> constants_of(const Closure& closure, std::size_t output) {
  const Program& program = *closure.program;
  const Flags needed = needed_values(program, {&program.outputs[output], 1});
  std::vector<std::string> numbers;
  const std::size_t first = program.inputs.size() - closure.captures.size();
  for (std::size_t i = 0; i < closure.captures.size(); ++i) {
    const Array& capture = closure.captures[i];
    if (!needed[program.inputs[first + i]]) continue;
    numbers.emplace_back(reinterpret_cast<const char*>(packed_words(capture)),
                         capture.size() * sizeof(Word));
  }
  for (const Equation& equation : program.equations) {
    if (any_of(pick(needed, equation.results))) add_literals(equation, numbers);
  }
  return numbers;
}

}  // namespace

bool is_sharded(const Site& site) { return site.infer.contains(sharded_hint); }

std::optional<Type> open_value(const Site& site) {
  if (site.kind == SiteKind::param && !site.transit.supplied) return type_of(site.value);
  if (site.kind != SiteKind::sample || site.value.has_value()) return std::nullopt;
  return Type{site.distribution.support().is_discrete() ? DType::i64 : DType::f64,
              shape_in_trace(site)};
}

Data with_columns(const Data& shared, const Data& rows,
                  const std::function<Array(const Array&)>& change) {
  Data data = rows;
  for (auto& [key, entry] : DataAccess::entries(data)) {
    if (!entry.value.has_value()) continue;
    if (entry.value.rank() == 0)
      throw Error("the sharded entry '" + key + "' is one number, and has no rows");
    entry.value = change(entry.value);
  }
  data.merge(shared);
  return data;
}

ShardPlan plan_shards(const DataModel& model, const Data& shared, const Data& rows) {
  const Trial trial(model, shared, rows, trial_rows[0]);
  const Trial other(model, shared, rows, trial_rows[1]);
  Flags in_plate;
  for (const Site& site : trial.sites) in_plate.push_back(is_sharded(site));
  if (!any_of(in_plate)) {
    throw Error(
        "there are sharded rows, but no site is in a plate that is marked {.sharded = true}");
  }
  for (std::size_t i = 0; i < trial.sites.size(); ++i) {
    check_site(trial, i);
    if (other.sites.size() == trial.sites.size() &&
        constants_of(trial.closure, i) == constants_of(other.closure, i))
      continue;
    refuse(trial.sites[i],
           "it depends on the number of rows, which differs between ranks. Give the total as "
           "shared data");
  }

  ShardPlan plan{trial.plate, {}};
  const Flags needed = needed_inputs(*trial.closure.program, in_plate);
  for (std::size_t i = 0; i < trial.fed.size(); ++i) {
    if (needed[i] && !trial.axes.has_rows(trial.closure.program->inputs[i]))
      plan.inputs.push_back(trial.fed[i]);
  }
  return plan;
}

}  // namespace tracery::detail::inline io
