#include "source/recorded_sites.h"

#include <tracery/core/ops.h>
#include <tracery/distributions/improper.h>
#include <tracery/handlers/handler.h>
#include <tracery/handlers/primitives.h>

#include <optional>
#include <utility>

#include "core/interpreter.h"
#include "handlers/hints.h"

namespace tracery::detail::inline exchange {
namespace {

// Its parameters are its answers.
class Recorded final : public Family {
 public:
  Recorded(int event_rank, DType dtype, std::string why_no_draw)
      : Family("Recorded", {{"log_prob", Constraint(Constraint::Kind::anything)},
                            {"draw", Constraint(Constraint::Kind::anything, event_rank)}}),
        event_rank_(event_rank),
        dtype_(dtype),
        why_no_draw_(std::move(why_no_draw)) {}

  Constraint support(Parameters /*p*/) const override {
    return Constraint(dtype_ == DType::f64 ? Constraint::Kind::anything : Constraint::Kind::integer,
                      event_rank_);
  }
  Shape event_shape(Parameters p) const override { return p[1].shape().last(event_rank_); }
  bool checks_values() const override { return true; }
  Array log_prob(Parameters p, const Array& /*value*/) const override { return p[0]; }
  Array sample(Parameters p, const Array& /*key*/, const Shape& shape) const override {
    if (!why_no_draw_.empty()) throw Error(why_no_draw_);
    return broadcast_to(astype(p[1], dtype_), shape + event_shape(p));
  }
  bool equals(const Family& other) const override { return this == &other; }

 private:
  int event_rank_;
  DType dtype_;
  std::string why_no_draw_;
};

// Gives the next site the named axes of a variable, as plates, and the mask of what is missing.
class Restore final : public Handler {
 public:
  Restore(const Variable& variable, std::string hint = "", Array mask = true)
      : variable_(variable), hint_(std::move(hint)), mask_(std::move(mask)) {}

  void process(Site& site) override {
    site.infer[recorded_hint] = hint_;
    site.mask = mask_;
    for (int axis = 0; axis < std::ssize(variable_.dims); ++axis) {
      const std::int64_t size = variable_.shape[axis];
      if (variable_.dims[axis].name.empty()) continue;
      site.plates.push_back({variable_.dims[axis].name, axis - variable_.shape.rank(), size, size});
    }
  }

 private:
  const Variable& variable_;
  std::string hint_;
  Array mask_;
};

// What a part gives, by name, or why the program lacks it.
struct Results {
  Results(const WholeProgram& program, Part part, Arrays arguments) {
    try {
      variables = program[part].results;
      const Leaves found = program[part](arguments);
      for (std::size_t i = 0; i < found.size(); ++i) values.set(variables[i].name, found[i]);
    } catch (const Error& error) {
      variables.clear();
      why_absent = error.what();
    }
  }

  std::vector<Variable> variables;
  Values values;
  std::string why_absent;
};

void observe(const WholeProgram& program, const Variable& pointwise, const Array& log_prob,
             const Array& value, const Results& drawn) {
  const std::string& name = pointwise.name;
  const int event_rank = std::max(0, value.rank() - log_prob.rank());
  const Shape shape = log_prob.shape() + value.shape().last(event_rank);
  const bool is_drawn = drawn.values.contains(name);
  const Array draw = broadcast_to(is_drawn ? drawn.values[name] : value, shape);
  const Array is_missing = broadcast_to(isnan(value), shape);
  const Restore restore(pointwise,
                        program.incomparable.contains(name)
                            ? "it is censored or weighted, which the draws of a saved program lack"
                            : "",
                        !any(is_missing, Axes::last(event_rank)));
  const auto family = std::make_shared<const Recorded>(
      event_rank, draw.dtype(),
      is_drawn ? "" : text("'", name, "' cannot be drawn: ", drawn.why_absent));
  sample(name, Distribution(family, {log_prob, draw}), {.obs = where(is_missing, 0, value)});
}

}  // namespace

void recorded_sites(const WholeProgram& program) {
  std::string why_no_likelihood;
  try {
    program[Part::log_likelihood];
  } catch (const Error& error) {
    why_no_likelihood = error.what();
  }
  Leaves latents;
  for (const Variable& latent : program.latents()) {
    const Restore restore(latent, why_no_likelihood);
    latents.push_back(
        sample(latent.name, tracery::Flat(constraints::real, {}).expand(latent.shape)));
  }
  const Results likelihood(program, Part::log_likelihood, latents);
  const Results observed(program, Part::observed_data, latents);
  const Array seed = rng::bits(prng_key(), {}, DType::i64);
  const Results drawn(program, Part::predictive, joined(latents, Leaves{seed}));
  if (!likelihood.why_absent.empty() && !drawn.why_absent.empty())
    throw Error(likelihood.why_absent);
  if (likelihood.why_absent.empty() && !observed.why_absent.empty())
    throw Error(observed.why_absent);

  for (const Variable& site : likelihood.variables) {
    const Array& log_prob = likelihood.values[site.name];
    if (observed.values.contains(site.name)) {
      observe(program, site, log_prob, observed.values[site.name], drawn);
    } else {
      factor(site.name, log_prob);
    }
  }
  for (const Variable& site : drawn.variables) {
    if (likelihood.values.contains(site.name) || program.remembered.contains(site.name)) continue;
    const Restore restore(site);
    deterministic(site.name, drawn.values[site.name]);
  }
}

void coordinate_sites(const ModelProgram& program) {
  Leaves coordinates;
  for (const Variable& latent : program.coordinates) {
    coordinates.push_back(sample(latent.name, tracery::Flat(constraints::real, latent.shape)));
  }
  factor("the saved program",
         run(*program.density.program, joined(coordinates, program.density.captures))[0]);
}

}  // namespace tracery::detail::inline exchange
