// Walks a fit's variables, element by element.
#include <tracery/core/ops.h>
#include <tracery/fit/summary.h>

#include <algorithm>
#include <span>

#include "core/origin.h"
#include "diagnostics/element_analyzer.h"

namespace tracery {
namespace {

// An element's draws lie far apart, so its neighbours in the cache line are fetched with it.
constexpr std::size_t elements_per_pass = 16;
// They are also too far apart for the processor to fetch them ahead by itself.
constexpr std::size_t draws_ahead = 8;

// `values` is [draw, element], with the chains one after another.
template <class T>
std::vector<ElementSummary> summarize_elements(std::span<const T> values, std::size_t elements,
                                               std::span<const double> probabilities,
                                               detail::ElementAnalyzer& analyzer) {
  std::vector<ElementSummary> result;
  if (elements == 0) return result;
  result.reserve(elements);
  const std::size_t draws = values.size() / elements;
  std::vector<double> columns(std::min(elements, elements_per_pass) * draws);
  for (std::size_t first = 0; first < elements; first += elements_per_pass) {
    const std::size_t count = std::min(elements_per_pass, elements - first);
    for (std::size_t draw = 0; draw < draws; ++draw) {
      const T* ahead = &values[std::min(draw + draws_ahead, draws - 1) * elements + first];
      for (const std::size_t i : {std::size_t{0}, count / 2, count - 1})
        __builtin_prefetch(ahead + i);
      for (std::size_t i = 0; i < count; ++i) {
        columns[i * draws + draw] = static_cast<double>(values[draw * elements + first + i]);
      }
    }
    for (std::size_t i = 0; i < count; ++i) {
      result.push_back(analyzer.summarize({&columns[i * draws], draws}, probabilities));
    }
  }
  return result;
}

}  // namespace

std::string VariableSummary::element_name(std::int64_t element) const {
  const Shape& shape = variable.shape;
  if (element < 0 || element >= shape.elements()) {
    throw Error(detail::text("summary: '", variable.name, "' of shape ", shape, " has no element ",
                             element));
  }
  std::string name = variable.name;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    name += axis == 0 ? '[' : ',';
    const std::int64_t index = element / shape.drop_first(axis + 1).elements() % shape[axis];
    const bool has_labels = !variable.dims.empty() && !variable.dims.at(axis).labels.empty();
    name += has_labels ? variable.dims[axis].labels.at(index) : std::to_string(index);
  }
  return shape.empty() ? name : name + ']';
}

const VariableSummary& Summary::operator[](std::string_view name) const {
  for (const VariableSummary& candidate : variables) {
    if (candidate.variable.name == name) return candidate;
  }
  throw Error(detail::text("summary: no variable is named '", name, "'"));
}

Summary summarize(const Fit& fit, const SummaryOptions& options) {
  for (const double probability : options.probabilities) {
    if (!(probability >= 0 && probability <= 1)) {
      throw Error(detail::text("summarize: probabilities must be from 0 to 1, not ", probability));
    }
  }
  Summary summary{.probabilities = options.probabilities};
  detail::ElementAnalyzer analyzer(fit.chains().size(), fit.draws_per_chain());
  for (const Variable& variable : fit.variables()) {
    const auto summarize_values = [&](auto values) {
      return summarize_elements(values, variable.shape.elements(), options.probabilities, analyzer);
    };
    Array draws = fit[variable.name];
    // That is how Stan writes an int that is undefined.
    if (variable.deterministic && draws.dtype() == DType::i64 &&
        std::ranges::count(draws.integers(), INT32_MIN) > 0) {
      draws = where(draws == INT32_MIN, std::numeric_limits<double>::quiet_NaN(), draws);
    }
    summary.variables.push_back({variable, draws.dtype() == DType::f64
                                               ? summarize_values(draws.reals())
                                               : summarize_values(draws.integers())});
  }
  return summary;
}

}  // namespace tracery
