#include "smc/filtered_model.h"

#include <tracery/core/ops.h>
#include <tracery/handlers/supply.h>
#include <tracery/handlers/trace.h>

#include <algorithm>

#include "core/interpreter.h"
#include "core/program.h"
#include "fit/draws.h"
#include "handlers/handling.h"
#include "model/sites.h"

namespace tracery::detail::inline infer {
namespace {

// Draws each site with its own input, the particle's number, as part of the key. All the rest of a
// key is then computed once for all particles.
class Proposer final : public Handler {
 public:
  Proposer(Stage& stage, std::uint64_t seed) : stage_(stage), key_(rng::key(seed)) {}

  void process(Site& site) override {
    if (site.kind == SiteKind::plate && !site.value.has_value() &&
        site.plates.back().subsample_size < site.plates.back().size) {
      fail("particle_filter needs all of the data; leave out subsample_size");
    }
    const bool is_partial = site.transit.covers.has_value();
    if (site.observed && is_partial) site.mask = site.mask && site.transit.covers;
    const bool draws = site.kind == SiteKind::sample || site.kind == SiteKind::prng_key;
    if (!draws || (site.value.has_value() && !is_partial)) return;
    Array key = rng::fold_in(key_, numbers.size());
    for (const Array& position : site.positions()) key = rng::fold_in(key, position);
    numbers.push_back(stage_.add_input({DType::u32, {}}));
    (site.kind == SiteKind::sample ? site.key : site.value) =
        stack({key[0], bitwise_xor(key[1], numbers.back())});
  }

  void postprocess(Site& site) override {
    if (site.kind != SiteKind::sample || !site.observed || site.done) return;
    site.intermediates.push_back(sum(site.log_prob()));
  }

  Leaves numbers;

 private:
  Stage& stage_;
  Array key_;
};

Array total_of(std::span<const Batched> scores, std::int64_t count) {
  Array total = zeros({count});
  for (const auto& [value, has_axis] : scores)
    total += sum(value, Axes::last(value.rank() - (has_axis ? 1 : 0)));
  return total;
}

}  // namespace

FilteredModel::FilteredModel(const std::function<void()>& model,
                             const ParticleFilterOptions& options)
    : particles_(options.particles) {
  stage(model, options);
  find_scan();
  const Program& program = *closure_.program;
  const std::vector<ValueId> values = part(program.outputs, 0, variables_.size());
  Flags results(program.types.size());
  for (const ValueId id : scan_->results) results[id] = true;
  const Flags needed = needed_values(program, joined(values, scores_after_), results);
  for (std::size_t i = layout_->carries; i < scan_->results.size(); ++i) {
    if (!needed[scan_->results[i]]) continue;
    for (std::size_t variable = 0; variable < values.size(); ++variable) {
      if (values[variable] == scan_->results[i]) filtered_.emplace_back(variable, stored_.size());
    }
    stored_.push_back(i);
  }
}

void FilteredModel::stage(const std::function<void()>& model,
                          const ParticleFilterOptions& options) {
  StageScope stage;
  const Barrier barrier;
  Proposer proposer(*Stage::innermost(), options.seed);
  const Trace sites = trace([&] {
    const Substitute given(options.given);
    model();
  });
  std::vector<Variable> all;
  Leaves scores;
  for (const Site& site : sites) {
    if (site.observed) {
      scores.push_back(site.intermediates.back());
    } else if (site.kind == SiteKind::sample || site.kind == SiteKind::deterministic) {
      all.push_back(variable_of(site));
    }
  }
  variables_ = Selection(all, options.sites, options.coords).variables();
  Leaves values;
  for (const Variable& variable : variables_) values.push_back(sites[variable.name].value);
  closure_ = restage(stage.finish(proposer.numbers, joined(values, scores)), Runner());
  if (!all_concrete(closure_.captures)) {
    fail("particle_filter cannot run inside a staged function, on its symbolic arrays");
  }
  numbers_ = part(closure_.program->inputs, 0, proposer.numbers.size());
}

void FilteredModel::find_scan() {
  const Program& program = *closure_.program;
  const std::vector<ValueId> scores =
      part(program.outputs, variables_.size(), program.outputs.size());
  for (const Equation& equation : program.equations) {
    if (equation.op != Op::scan ||
        std::ranges::find_first_of(equation.results, scores) == equation.results.end())
      continue;
    if (scan_ != nullptr) {
      throw Error(
          "particle_filter: the model has several scans with observed sites; join them into one");
    }
    scan_ = &equation;
  }
  if (scan_ == nullptr) {
    throw Error(
        "particle_filter: the model needs a scan with an observed site that depends on a latent. "
        "For a model without one, use tempered_smc");
  }
  layout_.emplace(scan_->op, scan_->attributes);
  for (const ValueId score : scores) {
    const auto own = std::ranges::find(scan_->results, score);
    if (own != scan_->results.end()) {
      scores_within_.push_back(own - scan_->results.begin());
    } else {
      const bool is_later = any_of(pick(needed_values(program, std::array{score}), scan_->results));
      (is_later ? scores_after_ : scores_before_).push_back(score);
    }
  }
}

bool FilteredModel::is_particle_number(ValueId id) const {
  return std::ranges::count(numbers_, id) > 0;
}

std::vector<Batched> FilteredModel::compute(const std::vector<ValueId>& targets,
                                            const std::vector<ValueId>& given, Arrays rows) const {
  const Program& program = *closure_.program;
  const Closure part = stage_function(pick(program.types, given), [&](Arrays inputs) {
    Leaves values = environment<Array>(program, joined(Leaves(numbers_.size()), closure_.captures));
    for (std::size_t i = 0; i < given.size(); ++i) values[given[i]] = inputs[i];
    return Runner().complete(program, values, targets);
  });
  return run_batched(*part.program, joined(rows, part.captures), Flags(rows.size(), true),
                     rows[0].shape()[0]);
}

FilteredModel::Start FilteredModel::start() const {
  const std::vector<Batched> found =
      compute(joined(scan_->operands, scores_before_), numbers_,
              Leaves(numbers_.size(), astype(arange(particles_), DType::u32)));
  const std::size_t operands = scan_->operands.size();
  return {part(found, 0, operands), total_of(std::span(found).subspan(operands), particles_)};
}

FilteredModel::Step FilteredModel::step(const Start& start, const Array& position,
                                        const Array& founders, Arrays carries) const {
  Leaves inputs = joined(Leaves{position}, carries);
  Flags batched = joined(Flags{false}, Flags(carries.size(), true));
  for (std::size_t i = layout_->carries; i < start.operands.size(); ++i) {
    auto [value, has_axis] = start.operands[i];
    if (i < layout_->first_constant()) value = take(value, position, has_axis ? 1 : 0);
    // Copies of a particle inherit all that it has drawn, but not its number, or they would never
    // part.
    if (has_axis && !is_particle_number(scan_->operands[i])) value = take(value, founders);
    inputs.push_back(value);
    batched.push_back(has_axis);
  }
  const std::vector<Batched> outputs = run_batched(layout_->body, inputs, batched, particles_);
  Step made;
  for (std::size_t i = 0; i < layout_->carries; ++i)
    made.carries.push_back(outputs[i].with_axis(particles_));
  for (const std::size_t i : stored_) made.stored.push_back(outputs[i].with_axis(particles_));
  std::vector<Batched> scores;
  scores.reserve(scores_within_.size());
  for (const std::size_t i : scores_within_) scores.push_back(outputs[i]);
  made.score = total_of(scores, particles_);
  return made;
}

Leaves FilteredModel::finish(const Array& founders, Arrays carries, Arrays stored) const {
  const Program& program = *closure_.program;
  const std::int64_t count = founders.size();
  // What the filter has not seen is drawn afresh for each path.
  const Flags inherited = needed_values(program, joined(scan_->operands, scores_before_));
  Leaves rows;
  for (const ValueId id : numbers_)
    rows.push_back(astype(inherited[id] ? founders : arange(count), DType::u32));
  std::vector<ValueId> given = joined(numbers_, part(scan_->results, 0, layout_->carries));
  for (const std::size_t i : stored_) given.push_back(scan_->results[i]);

  const std::vector<Batched> found =
      compute(joined(part(program.outputs, 0, variables_.size()), scores_after_), given,
              joined(joined(rows, carries), stored));
  Leaves results;
  for (std::size_t i = 0; i < variables_.size(); ++i) results.push_back(found[i].with_axis(count));
  results.push_back(total_of(std::span(found).subspan(variables_.size()), count));
  return results;
}

}  // namespace tracery::detail::inline infer
