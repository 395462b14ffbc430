#include "distributions/reference_harness.h"

#include <tracery/compiler/jit.h>
#include <tracery/core/transforms.h>

#include <map>

#include <tracery/pytree/serialize.h>
#include "helpers/arrays.h"
#include "helpers/reference_arrays.h"
#include "recipe.h"

namespace tracery::testing {
namespace {

using nlohmann::json;
// From the parameters that may be symbolic, with "value" and "icdf_q", to the fields of a case.
using Evaluator = std::function<Values(const Values& arguments)>;

struct Tolerance {
  double relative;
  double absolute;
};

bool is_structural(const std::string& name) {
  return name == "dimension" || name == "num_steps" || name == "event_shape";
}

Tolerance tolerance_of(const json& test) {
  // At a large count, the slope is the difference of two terms of its size.
  if (test["distribution"] == "Geometric" && max(reference_array(test["value"])).item() >= 1e8) {
    return {1e-4, 1e-6};
  }
  return test["kind"] == "edge" ? Tolerance{1e-8, 1e-9} : Tolerance{1e-10, 1e-12};
}

// All that an evaluator depends on, but for its arguments.
json form_of(const json& test) {
  json form{{"structure", json::object()}};
  for (const auto& [name, value] : test["params"].items()) {
    if (is_structural(name)) form["structure"][name] = value;
  }
  for (const char* field : {"mean", "variance", "cdf", "icdf"}) form[field] = test.contains(field);
  form["grad"] = test.contains("grad");
  return form;
}

Values arguments_of(const json& test) {
  Values arguments{{"value", reference_array(test["value"])}};
  for (const auto& [name, value] : test["params"].items()) {
    if (!is_structural(name)) arguments.set(name, reference_array(value));
  }
  if (test.contains("icdf")) arguments.set("icdf_q", reference_array(test["icdf_q"]));
  return arguments;
}

Distribution distribution_of(const MakeDistribution& make, const json& form,
                             const Values& arguments) {
  Values params;
  for (const auto& [name, value] : arguments) {
    if (name != "value" && name != "icdf_q") params.set(name, value);
  }
  for (const auto& [name, value] : form["structure"].items()) {
    params.set(name, reference_array(value));
  }
  return make(params);
}

Values evaluate(const MakeDistribution& make, const json& form, const Values& arguments) {
  const Distribution distribution = distribution_of(make, form, arguments);
  Values fields{{"log_prob", distribution.log_prob(arguments["value"])}};
  if (form["mean"] == true) fields.set("mean", distribution.mean());
  if (form["variance"] == true) fields.set("variance", distribution.variance());
  if (form["cdf"] == true) fields.set("cdf", distribution.cdf(arguments["value"]));
  if (form["icdf"] == true) {
    const Shape column = Shape{-1} + Shape{}.padded(distribution.batch_shape().rank());
    fields.set("icdf", distribution.icdf(reshape(arguments["icdf_q"], column)));
  }
  if (form["grad"] == true) {
    const auto total = [&](const Values& at) {
      return sum(distribution_of(make, form, at).log_prob(at["value"]));
    };
    for (const auto& [name, slope] : grad(total)(arguments)) fields.set("grad " + name, slope);
  }
  return fields;
}

// With NaN for null.
Array expected_gradient(const json& entries) {
  json leaves = entries.flatten();
  for (json& leaf : leaves) {
    if (leaf.is_null()) leaf = "NaN";
  }
  return astype(reference_array(leaves.unflatten()), DType::f64);
}

// A gradient on a constrained set is only defined along the set.
Array by_convention(const json& test, const std::string& name, Array slope, const Array& expected) {
  const std::string family = test["distribution"];
  const bool of_value = name == "value";
  if (name.ends_with("_matrix") || (of_value && (family == "LKJ" || family == "Wishart"))) {
    return 0.5 * (slope + swapaxes(slope, -1, -2));
  }
  if (of_value && family == "ZeroSumNormal") {
    const int axes = static_cast<int>(test["event_shape"].size());
    for (int axis = -axes; axis < 0; ++axis) slope -= mean(slope, axis, true);
  }
  const bool has_categories =
      family == "Categorical" || family == "Multinomial" || family == "MixtureSameFamily";
  if ((of_value && family == "Dirichlet") || (name == "probs" && has_categories)) {
    const Array smallest = argmin(where(isnan(expected), INFINITY, abs(expected)));
    const Array is_anchor = arange(slope.shape().back()) == expand_dims(smallest, -1);
    slope -= sum(where(is_anchor, slope - expected, 0.0), -1, true);
  }
  return slope;
}

void expect_fields(const json& test, const Values& found) {
  const Tolerance usual = tolerance_of(test);
  const Tolerance tails{1e-8, 1e-300};
  const Tolerance of_mean = test["kind"] == "edge" ? Tolerance{1e-8, 1e-9} : usual;
  const std::map<std::string, Tolerance> fields{
      {"log_prob", usual}, {"mean", of_mean}, {"variance", tails}, {"cdf", tails}, {"icdf", tails}};
  for (const auto& [field, allowed] : fields) {
    if (!test.contains(field)) continue;
    EXPECT_TRUE(
        close(found[field], reference_array(test[field]), allowed.relative, allowed.absolute))
        << field;
  }
  if (!test.contains("grad")) return;
  for (const auto& [name, entries] : test["grad"].items()) {
    const Array expected = expected_gradient(entries);
    const Array slope = by_convention(test, name, found["grad " + name], expected);
    EXPECT_TRUE(close(where(isnan(expected), NAN, slope), expected, usual.relative, usual.absolute))
        << "grad " << name;
  }
}

// Also in a program that has not used the family before.
void expect_saved_in_a_treedef(const Distribution& made) {
  const tree::TreeDef def = tree::structure(made);
  EXPECT_EQ(tree::deserialize<Distribution>(tree::serialize(def)), def);
  const auto is_its = [&](const auto& family) { return family->equals(*made.family()); };
  EXPECT_TRUE(dynamic_cast<const detail::HasRecipe*>(made.family().get()) != nullptr ||
              std::ranges::any_of(detail::built_in_families(), is_its));
}

}  // namespace

void expect_reference_cases(const std::string& distribution, const MakeDistribution& make) {
  static const json reference = read_reference("distributions.json");
  std::map<std::string, Evaluator> compiled;  // by form
  for (const json& test : reference["cases"]) {
    if (test["distribution"] != distribution) continue;
    SCOPED_TRACE(test["id"].get<std::string>());
    const json form = form_of(test);
    const Values arguments = arguments_of(test);
    const Distribution made = distribution_of(make, form, arguments);
    EXPECT_EQ(made.batch_shape(), Shape(test["batch_shape"].get<std::vector<std::int64_t>>()));
    EXPECT_EQ(made.event_shape(), Shape(test["event_shape"].get<std::vector<std::int64_t>>()));
    expect_saved_in_a_treedef(made);

    const Evaluator eager = [&make, form](const Values& at) { return evaluate(make, form, at); };
    expect_fields(test, eager(arguments));
    SCOPED_TRACE("under jit");
    expect_fields(test, compiled.try_emplace(form.dump(), jit(eager)).first->second(arguments));
  }
  EXPECT_FALSE(compiled.empty()) << "no case is of " << distribution;
}

}  // namespace tracery::testing
