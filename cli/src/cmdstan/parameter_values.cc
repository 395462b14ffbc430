#include "cmdstan/parameter_values.h"

#include <absl/strings/str_split.h>
#include <tracery/core/ops.h>

#include <algorithm>
#include <unordered_map>

#include "cmdstan/columns.h"
#include "fit/draws.h"
#include "infer/starts.h"
#include "support/text.h"

namespace tracery::cli::cmdstan {
namespace {

// As in Stan, the file may hold other variables too, such as all those of an earlier draw.
Values parameters_in(const std::string& file, const std::vector<Variable>& parameters) {
  const Data given = Data::read(file);
  Values values;
  for (const auto& [name, shape, dtype, dims, deterministic] : parameters) {
    // Of an array of tuples, the site "t.2:1" is row 2 of the entry "t:1".
    std::string key;
    std::vector<std::int64_t> position;
    for (const std::string& part : std::vector<std::string>(absl::StrSplit(name, ':'))) {
      const std::vector<std::string> words = absl::StrSplit(part, '.');
      key += (key.empty() ? "" : ":") + words[0];
      for (std::size_t i = 1; i < words.size(); ++i) position.push_back(std::stoll(words[i]) - 1);
    }
    if (!given.contains(key)) continue;
    Array value = position.empty() ? given.at(key, shape) : given[key];
    for (const std::int64_t row : position) value = value[row];
    if (value.shape() != shape) {
      throw Error(detail::text("'", name, "' in '", file, "' has shape ", value.shape(),
                               ", but needs ", shape));
    }
    values.set(name, astype(value, DType::f64));
  }
  return values;
}

ConstrainedRows rows_of_csv(const Job& job, const std::vector<Variable>& parameters,
                            const std::string& file) {
  const auto [header, cells] = detail::read_stan_csv_table(file);
  std::unordered_map<std::string_view, std::size_t> places;
  for (std::size_t i = 0; i < header.size(); ++i) places.emplace(header[i], i);
  ConstrainedRows rows(cells.size() / header.size(),
                       std::vector<double>(detail::values_per_draw(parameters)));
  if (rows.empty()) throw Error("'" + file + "' has no draws");
  for (const detail::NamedColumn& column : stan_columns(job.program(), parameters)) {
    const auto place = places.find(column.name);
    if (place == places.end()) throw Error("'" + file + "' has no column " + column.name);
    for (std::size_t row = 0; row < rows.size(); ++row)
      rows[row][column.source] = cells[row * header.size() + place->second];
  }
  return rows;
}

std::optional<double> radius_in(const std::string& init) {
  double radius = 0;
  const char* last = init.data() + init.size();
  const auto [end, error] = std::from_chars(init.data(), last, radius);
  if (error != std::errc() || end != last) return std::nullopt;
  if (!(radius >= 0 && std::isfinite(radius)))
    throw Error("init must be a file or a number from 0, but is " + init);
  return radius;
}

}  // namespace

ConstrainedRows read_parameters(const Job& job, const CompiledModel& model,
                                const std::string& file) {
  const std::vector<Variable> parameters = model.parameters();
  if (file.ends_with(".csv")) return rows_of_csv(job, parameters, file);
  const Values values = parameters_in(file, parameters);
  std::vector<double> row;
  for (const Variable& parameter : parameters) {
    if (parameter.shape.elements() == 0) continue;
    if (!values.contains(parameter.name))
      throw Error("'" + file + "' has no value for the parameter " + parameter.name);
    std::ranges::copy(values[parameter.name].to_vector(), std::back_inserter(row));
  }
  return {row};
}

Values values_of(const std::vector<Variable>& parameters, std::span<const double> row) {
  Values values;
  for (const Variable& parameter : parameters) {
    const std::span<const double> own = row.first(parameter.shape.elements());
    values.set(parameter.name, {std::vector(own.begin(), own.end()), parameter.shape});
    row = row.subspan(own.size());
  }
  return values;
}

std::vector<double> unconstrained(const Job& job, const CompiledModel& model,
                                  std::span<const double> row) {
  const detail::StartPlan plan{.caller = job.arguments().text("method").c_str(),
                               .given = values_of(model.parameters(), row)};
  return detail::position_of(
      detail::initial_coordinates(job.model(), model.staged.latents(), plan, rng::key(0)));
}

mcmc::Starts initial_positions(const Job& job, const CompiledModel& model, int chains) {
  if (model.target->dimension() == 0) return mcmc::Starts(chains);
  const Arguments& arguments = job.arguments();
  const std::optional<double> radius = radius_in(arguments.text("init"));
  const Words files = job.inputs("init", chains);
  mcmc::Starts starts;
  for (int chain = 0; chain < chains; ++chain) {
    detail::StartPlan plan{.caller = arguments.text("method").c_str()};
    if (radius) {
      plan.radius = *radius;
    } else {
      plan.given = parameters_in(files[chain], model.parameters());
    }
    starts.push_back(detail::find_starts(job.model(), model.staged.latents(), *model.target, plan,
                                         1, job.seed_of(chain))[0]);
    // The search goes further out if it must, which only the default allows.
    const auto is_outside = [&](double x) { return std::abs(x) > plan.radius; };
    if (radius && arguments.has("init") && std::ranges::any_of(starts.back(), is_outside)) {
      throw Error("init=" + arguments.text("init") + " gives no finite starting point; at 0, " +
                  model.target->explain(std::vector<double>(starts.back().size())));
    }
  }
  return starts;
}

}  // namespace tracery::cli::cmdstan
