// Traces, log densities and potentials against programs.json.
#include <tracery/compiler/jit.h>
#include <tracery/handlers/handlers.h>
#include <tracery/model/log_density.h>

#include "helpers/reference_arrays.h"
#include "helpers/targets.h"
#include "model/reference_programs.h"

namespace tracery::testing::programs_test {
namespace {

using nlohmann::json;

Values arrays_of(const json& object) {
  Values values;
  for (const auto& [name, value] : object.items()) {
    if (!value.is_object()) {
      values.set(name, reference_array(value));
      continue;
    }
    for (const auto& [inner, array] : arrays_of(value)) values.set(inner, array);
  }
  return values;
}

void expect_trace(const Trace& found, const json& expected) {
  ASSERT_EQ(found.size(), expected.size()) << found;
  auto site = found.begin();
  for (const json& entry : expected) {
    SCOPED_TRACE(entry["name"].get<std::string>());
    EXPECT_EQ(site->name, entry["name"].get<std::string>());
    EXPECT_EQ(to_string(site->kind), entry["kind"].get<std::string>());
    EXPECT_EQ(site->observed, entry["observed"].get<bool>());
    EXPECT_TRUE(close(site->value, reference_array(entry["value"])));
    if (entry.contains("log_prob")) {
      EXPECT_TRUE(close(sum(site->log_prob()), reference_array(entry["log_prob"])));
    }
    ++site;
  }
}

// The reference has coordinates for all of an imputed site, and the sampler for the missing ones.
void expect_potential(const std::function<void()>& model, const Trace& sites,
                      const json& potential) {
  std::vector<double> position;
  std::vector<double> slopes;
  for (const Site& site : sites) {
    if (!potential["unconstrained"].contains(site.name)) continue;
    const Array point = reference_array(potential["unconstrained"][site.name]);
    const std::vector<double> slope = reference_array(potential["grad"][site.name]).to_vector();
    const Array kept =
        broadcast_to(site.name.ends_with("_unobserved") ? site.mask : true, point.shape());
    for (std::size_t i = 0; i < slope.size(); ++i) {
      if (kept.integers()[i] == 0) continue;
      position.push_back(point.to_vector()[i]);
      slopes.push_back(slope[i]);
    }
  }
  const Shape shape{position.size()};
  // In the reference a param stays as it is, and a masked latent has no prior.
  const auto as_in_reference = [&] {
    Values params;
    for (const Site& site : sites) {
      if (site.kind == SiteKind::param) params.set(site.name, site.value);
    }
    const Substitute fixed(params);
    for (const Site& site : trace(model)) {
      const bool is_latent = site.kind == SiteKind::sample && !site.observed;
      if (!is_latent || site.name.ends_with("_unobserved") || all(site.mask).item<bool>()) continue;
      factor(site.name + "_flat", -site.distribution.log_prob(site.value));
    }
  };
  const auto [density, gradient] = density_and_gradient(as_in_reference, Array(position, shape));
  EXPECT_TRUE(close(-density, reference_array(potential["energy"])));
  EXPECT_TRUE(close(-gradient, Array(slopes, shape), 1e-9, 1e-9));
}

// Only the given steps are the same whatever is drawn; the rest must match when given too.
void expect_forecast(const std::function<void()>& model, ReferenceProgram program,
                     const json& entry) {
  const Seed seed(0);
  const Site y = trace(model)["y"];
  const Array known = reference_array(entry["prefix_log_prob"]);
  const Array whole = reference_array(entry["trace"][0]["value"]);
  EXPECT_EQ(y.value.shape(), whole.shape());
  EXPECT_TRUE(close(y.value.slice(0, known.size()), whole.slice(0, known.size())));
  EXPECT_TRUE(close(y.log_prob().slice(0, known.size()), known));
  expect_trace(trace([&] { program({{"prefix", whole}}); }), entry["trace"]);
}

TEST(ProgramsReference, TracesDensitiesAndPotentialsMatch) {
  std::size_t checked = 0;
  const json cases = read_reference("programs.json")["cases"];
  for (const json& entry : cases) {
    const auto id = entry["id"].get<std::string>();
    SCOPED_TRACE(id);
    ++checked;
    const ReferenceProgram program = reference_programs().at(id);
    const Values data = arrays_of(entry["data"]);
    const Values values = arrays_of(entry["values"]);
    const auto model = [&] { program(data); };
    if (entry.contains("prefix_log_prob")) {
      expect_forecast(model, program, entry);
      continue;
    }
    const auto traced = [&](const Values& given) {
      return trace([&] {
        const Substitute known(given);
        model();
      });
    };
    const Trace sites = traced(values);
    expect_trace(sites, entry["trace"]);
    const Array joint = reference_array(entry["log_joint"]);
    EXPECT_TRUE(close(log_density(model, values), joint));
    EXPECT_TRUE(close(jit(traced)(values).log_prob(), joint));
    if (entry.contains("marginal_log_joint")) {
      Values continuous;
      for (const auto& [name, value] : values) {
        if (name != "z") continuous.set(name, value);
      }
      EXPECT_TRUE(
          close(log_density(model, continuous), reference_array(entry["marginal_log_joint"])));
    }
    if (!entry.contains("potential")) continue;
    const auto with_indices = [&] {
      const Substitute indices(values.contains("N") ? Values{{"N", values["N"]}} : Values{});
      model();
    };
    expect_potential(with_indices, sites, entry["potential"]);
  }
  EXPECT_EQ(checked, reference_programs().size());
}

}  // namespace
}  // namespace tracery::testing::programs_test
