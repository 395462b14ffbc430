#include "model/reference_programs.h"

#include <tracery/core/control_flow.h>
#include <tracery/core/ops.h>
#include <tracery/distributions/distributions.h>
#include <tracery/handlers/handlers.h>

namespace tracery::testing {
namespace {

void plate_single(const Values& d) {
  const Array mu = sample("mu", Normal(0, 5));
  const Array tau = sample("tau", HalfCauchy(5));
  const Plate groups("J", 4);
  sample("y", Normal(sample("theta", Normal(mu, tau)), d["s"]), {.obs = d["y"]});
}

void plate_nested(const Values& d) {
  const Plate outer("outer", 3);
  const Array s = sample("s", HalfNormal(1));
  const Plate inner("inner", 2);
  sample("y", Poisson(exp(sample("z", Normal(0, s)))), {.obs = d["y"]});
}

void plate_explicit_dim(const Values& d) {
  const auto rows = [](const auto& body) { return plate("rows", 2, body, {.dim = -2}); };
  const auto cols = [](const auto& body) { return plate("cols", 3, body, {.dim = -1}); };
  rows([] {});
  cols([] {});
  const Array a = rows([] { return sample("a", Normal(0, 1)); });
  const Array b = cols([] { return sample("b", Normal(zeros({4}), 1).to_event(1)); });
  rows([&] { cols([&] { sample("y", Normal(a + sum(b, -1), 1), {.obs = d["y"]}); }); });
}

void plate_subsample(const Values& d) {
  const Array mu = sample("mu", Normal(0, 1));
  const Plate rows("N", 10, {.subsample_size = 4});
  sample("y", Normal(sample("z", Normal(mu, 1)), 0.5), {.obs = subsample(d["y"])});
}

void mask_nested(const Values& d) {
  const Array mu = sample("mu", Normal(0, 1));
  {
    const Mask never(false);
    sample("w", Normal(mu, 1));
  }
  const Plate rows("N", 5);
  const Mask first(d["m1"]);
  const Mask second(d["m2"]);
  sample("y", Normal(mu, 1), {.obs = d["y"]});
}

void obs_mask(const Values& d) {
  const Array mu = sample("mu", Normal(0, 1));
  const Plate rows("N", 4);
  const Array x = sample("x", Normal(mu, 1), {.obs = d["x"], .obs_mask = d["m"]});
  sample("y", Normal(x, 0.5), {.obs = d["y"]});
}

void scale_nested(const Values& d) {
  const Scale half(0.5);
  const Array mu = sample("mu", Normal(0, 1));
  const Plate rows("N", 3);
  const Scale weights(d["w"]);
  sample("y", Normal(mu, 1), {.obs = d["y"]});
}

void chain_of_three() {
  const Array a = sample("a", Normal(0, 1));
  sample("c", Normal(sample("b", Normal(a, 2)), 0.5));
}

template <class Supplier>
void given_b(const Values& d) {
  const Supplier given({{"b", d["b0"]}});
  chain_of_three();
}

void substitute(const Values& d) {
  const Substitute outer({{"p", d["p0"]}, {"a", d["a0"]}});
  const Substitute inner({{"a", 7}});
  const Array p = param("p", 1);
  sample("b", Normal(sample("a", Normal(p, param("q", 2))), 1));
}

void scope(const Values& /*d*/) {
  const Array first = sample("x", Normal(0, 1));
  const Scope a("a");
  const Array second = [&] {
    const Scope b("b", {.divider = "."});
    return sample("x", Normal(first, 1));
  }();
  const Plate rows("N", 2);
  sample("x", Normal(second, 1));
}

void block(const Values& d) {
  const Block hidden({"b"});
  given_b<Substitute>(d);
}

void replay(const Values& d) {
  const Trace guide = [&] {
    const Block apart;
    return trace([&] {
      const Substitute given({{"a", d["a"]}, {"b", d["b"]}, {"extra", d["extra"]}});
      for (const char* name : {"a", "b", "extra"}) sample(name, Normal(3, 3));
    });
  }();
  const Replay again(guide);
  chain_of_three();
}

void lift(const Values& d) {
  const Lift bayesian({{"s", Gamma(2, 3)}});
  const Array m = param("m", 0.25);
  sample("y", Normal(m, param("s", 1)), {.obs = d["y"]});
}

void factor_and_deterministic(const Values& /*d*/) {
  const Array p = sample("p", Beta(2, 3));
  const Array w = sample("w", Dirichlet(array({1, 2, 3})));
  factor("penalty", -4 * sum(square(deterministic("d", p * w))));
  const Plate rows("N", 2);
  factor("repeated", broadcast_to(-p, {2}));
}

void reparam(const Values& d) {
  const Reparam decentered({{"theta", LocScaleReparam{d["c"]}}});
  const Array mu = sample("mu", Normal(0, 1));
  const Array tau = sample("tau", HalfNormal(1));
  const Plate groups("J", 3);
  sample("y", Normal(sample("theta", Normal(mu, tau)), 1), {.obs = d["y"]});
}

template <bool Reverse>
void scan_observed(const Values& d) {
  const Array s = sample("s", HalfNormal(1));
  const auto step = [&](Array carry, Array y) {
    const Array x = sample("x", Normal(0.8 * carry, s));
    sample("y", Normal(x, 0.5), {.obs = y});
    return std::pair{x, x - carry};
  };
  const auto [last, moves] = scan(step, 1, d["y"], {.reverse = Reverse});
  deterministic("last", last);
  deterministic("moves", moves);
}

Array iterate(const Array& start, int length, const std::function<Array(Array)>& next) {
  return scan([&](Array carry, None) { return std::pair{next(carry), none}; }, start, none,
              {.length = length})
      .first;
}

void scan_length_only(const Values& /*d*/) {
  iterate(1, 4, [](Array carry) {
    Array v = sample("v", Gamma(3, 2 / carry));
    deterministic("ratio", v / carry);
    return v;
  });
}

void scan_plate_inside(const Values& d) {
  const auto step = [](Array carry, Array y) {
    const Array drift = sample("drift", Normal(0, 1));
    const Plate columns("N", 3);
    const Array x = sample("x", Normal(carry + drift, 1));
    sample("y", Normal(x, 0.5), {.obs = y});
    return std::pair{x, none};
  };
  scan(step, zeros({3}), d["y"]);
}

void scan_param_inside(const Values& /*d*/) {
  iterate(1, 4, [](Array carry) { return sample("x", Normal(param("phi", 0.5) * carry, 1)); });
}

void scan_pytree_carry(const Values& d) {
  using Carry = std::pair<Values, Array>;
  const auto step = [](const Carry& carry, const Values& input) {
    const Array slope = sample("slope", Normal(carry.first["slope"], 0.3));
    const Array level = carry.first["level"] + slope + input["u"];
    sample("y", Normal(level, 1), {.obs = input["y"]});
    return std::pair{Carry{{{"level", level}, {"slope", slope}}, carry.second + level},
                     Values{{"level", level}}};
  };
  const auto [last, outputs] = scan(step, Carry{{{"level", 0}, {"slope", 0.5}}, 0}, d);
  deterministic("total", last.second);
  deterministic("levels", outputs["level"]);
}

void scan_nested(const Values& /*d*/) {
  iterate(0, 2, [](Array outer) {
    return iterate(sample("a", Normal(outer, 1)), 3,
                   [](Array inner) { return sample("b", Normal(inner, 0.5)); });
  });
}

void scan_inside_plate(const Values& /*d*/) {
  const Plate members("N", 3);
  iterate(sample("start", Normal(0, 1)), 4,
          [](Array carry) { return sample("x", Normal(0.8 * carry, 1)); });
}

void scan_conditioned_prefix(const Values& d) {
  const Condition known({{"y", d["prefix"]}});
  iterate(0, 5, [](Array carry) { return sample("y", Normal(0.8 * carry + 1, 0.5)); });
}

void enumerate_mixture(const Values& d) {
  const Array w = sample("w", Dirichlet(full({3}, 2.0)));
  const Array mu = plate("K", 3, [] { return sample("mu", Normal(0, 1)); });
  const Plate rows("N", 5);
  sample("y", Normal(mu[sample("z", Categorical(w), {.enumerate = true})], 0.7), {.obs = d["y"]});
}

void enumerate_hmm(const Values& d) {
  const Array mu = plate("K", 3, [] { return sample("mu", Normal(0, 1)); });
  const Array s = sample("s", HalfNormal(1));
  const auto step = [&](const Array& before, const Array& y) {
    const Array z = sample("z", Categorical(d["transition"][before]), {.enumerate = true});
    sample("y", Normal(mu[z], s), {.obs = y});
    return std::pair{z, none};
  };
  scan(step, 0, d["y"]);
}

void branching(const Values& d) {
  const Array u = sample("u", Normal(0, 1));
  const Array result = cond(
      u > 0, [&] { return 2 * sample("x", Normal(u, 1)); },
      [&] { return -sample("x", Normal(-3 * u, 2)); });
  sample("y", Normal(result, 1), {.obs = d["y"]});
}

}  // namespace

const std::map<std::string, ReferenceProgram>& reference_programs() {
  static const std::map<std::string, ReferenceProgram> programs{
      {"enumerate_mixture", enumerate_mixture},
      {"enumerate_hmm", enumerate_hmm},
      {"plate_single", plate_single},
      {"plate_nested", plate_nested},
      {"plate_explicit_dim", plate_explicit_dim},
      {"plate_subsample", plate_subsample},
      {"mask_nested", mask_nested},
      {"obs_mask", obs_mask},
      {"scale_nested", scale_nested},
      {"condition", given_b<Condition>},
      {"substitute", substitute},
      {"do", given_b<Do>},
      {"scope", scope},
      {"block", block},
      {"replay", replay},
      {"lift", lift},
      {"factor_and_deterministic", factor_and_deterministic},
      {"reparam_decentered", reparam},
      {"reparam_partial", reparam},
      {"scan_forward", scan_observed<false>},
      {"scan_reverse", scan_observed<true>},
      {"scan_length_only", scan_length_only},
      {"scan_plate_inside", scan_plate_inside},
      {"scan_param_inside", scan_param_inside},
      {"scan_pytree_carry", scan_pytree_carry},
      {"scan_nested", scan_nested},
      {"scan_inside_plate", scan_inside_plate},
      {"scan_conditioned_prefix", scan_conditioned_prefix},
      {"cond_true", branching},
      {"cond_false", branching},
  };
  return programs;
}

}  // namespace tracery::testing
