// Adaptive tempered SMC (Del Moral, Doucet and Jasra 2006): reweigh, resample, move.
#include <tracery/core/ops.h>
#include <tracery/infer/smc.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include <tracery/infer/nuts.h>
#include "approximation.h"
#include "compiler/executable.h"
#include "core/interpreter.h"
#include "fit/draws.h"
#include "mcmc/kernels/kernel_runner.h"
#include "mcmc/run/chain_threads.h"
#include "mcmc/starting_point.h"
#include "model/initial_values.h"
#include "model/model_program.h"
#include "option_checks.h"

namespace tracery {
namespace detail::inline infer {
namespace {

constexpr int teams = 16;  // of particles that share a random stream, whatever the threads
constexpr std::size_t most_temperatures = 10'000;

// The particles start as draws of the priors, which a power of one is not.
void require_unscaled(const Site& site) {
  if (site.scale.is_concrete() && all(site.scale == 1.0 || site.scale == 0.0).item<bool>()) return;
  const OriginScope origin(site.location, &site.name);
  fail("tempered_smc cannot draw from a prior that is scaled; keep Scale to the observed sites");
}

// The power of the likelihood is the target's last coordinate.
std::unique_ptr<Target> compile_tempered(const StagedModel& model) {
  ModelProgram program = program_of(model);
  const ModelProgram plain = program;
  std::vector types = joined(model.coordinate_types(), std::vector{Type{}});
  program.coordinates.push_back({"power"});
  program.density = stage_function(types, [&](Arrays in) {
    const Array power = stop_gradient(in.back());
    return Leaves{
        model.log_density_at(in.first(in.size() - 1), [&](const Site& site, const Array& term) {
          if (!site.observed && site.kind == SiteKind::sample) require_unscaled(site);
          return site.observed ? guarded_multiply(power, term) : term;
        })};
  });
  if (plain.generates()) types.push_back({DType::i64, {}});
  program.values = stage_function(types, [&](Arrays in) {
    return plain.values_at(in.first(plain.coordinates.size()), in.back());
  });
  return compile_program(program, {});
}

class AtPower final : public Evaluator {
 public:
  explicit AtPower(const Target& tempered)
      : evaluator_(tempered.evaluator()), position_(tempered.dimension()), gradient_(position_) {}

  void set_power(double power) { position_.back() = power; }
  double log_density(std::span<const double> position, std::span<double> gradient) override {
    std::ranges::copy(position, position_.begin());
    const double density = evaluator_->log_density(position_, gradient_);
    std::copy_n(gradient_.begin(), gradient.size(), gradient.begin());
    return density;
  }
  void constrain(std::span<const double> position, std::span<double> values) override {
    std::ranges::copy(position, position_.begin());
    evaluator_->constrain(position_, values);
  }

 private:
  std::unique_ptr<Evaluator> evaluator_;
  std::vector<double> position_, gradient_;
};

// [particle, coordinate]
Array draw_from_prior(const std::function<void()>& model, const StagedModel& staged,
                      const TemperedSmcOptions& options) {
  const auto draw = [&](Arrays key) {
    Leaves parts = initial_coordinates(model, staged.latents(),
                                       {.others = StartPlan::Others::exact_prior}, key[0]);
    for (Array& part : parts) part = reshape(part, {part.size()});
    return Leaves{concatenate(parts)};
  };
  try {
    const Executable prior(
        restage(stage_function(std::vector{Type{DType::u32, {2}}}, draw), Runner()));
    return prior.for_each_row(Leaves{rng::split(rng::key(options.seed), options.particles)})[0];
  } catch (const Error& error) {
    throw Error(text("tempered_smc starts from draws of the prior, but ", error.what()));
  }
}

double effective_count(const Array& log_weights) {
  return 1 / sum(square(softmax(log_weights))).item();
}

class Population {
 public:
  Population(const Target& target, const Array& draws, const TemperedSmcOptions& options)
      : options_(options),
        dimension_(target.dimension() - 1),
        step_size_(std::pow(dimension_, -0.25)) {
    for (int team = 0; team < teams; ++team) {
      teams_.push_back(
          {AtPower(target),
           {mcmc::Point(dimension_), {options.seed, 1U + team}, mcmc::Metric(dimension_)}});
    }
    for (std::int64_t i = 0; i < options.particles; ++i) {
      points_.emplace_back(draws.reals().subspan(i * dimension_, dimension_), teams_[0].evaluator);
    }
  }

  // Raises the power as far as the weights allow, and returns the log of the evidence's ratio.
  double heat() {
    const Array before = evaluate_at(power_);
    const auto rise_to = [&](double power) {
      const Array rise = evaluate_at(power) - before;
      return where(isfinite(rise), rise, -INFINITY);
    };
    const Array whole_rise = rise_to(1);
    const double alive = sum(isfinite(whole_rise)).item();
    if (alive == 0) {
      throw Error(
          "tempered_smc: no particle has a finite likelihood and gradient. Try more of them, or "
          "priors that agree with the data");
    }
    // By bisection on the logarithm, since the first rises may be tiny.
    const auto is_gentle = [&](double log_share) {
      return effective_count(whole_rise * std::exp(log_share)) >= options_.kept_share * alive;
    };
    double low = is_gentle(0) ? 0 : -200;
    for (double high = 0; high - low > 0.01;) {
      const double middle = (low + high) / 2;
      (is_gentle(middle) ? low : high) = middle;
    }
    power_ = low == 0 ? 1 : power_ + (1 - power_) * std::exp(low);
    const Array rise = low == 0 ? whole_rise : rise_to(power_);
    points_ = pick_points(resample_shuffled(softmax(rise).reals(), options_.particles, random_));
    return logsumexp(rise).item() - std::log(options_.particles);
  }

  // Returns the mean acceptance.
  double move() {
    const mcmc::Metric metric(variances());
    for (Team& team : teams_) team.chain.metric = metric;
    std::vector<double> accepted(points_.size());
    double mean = 0;
    for (int sweep = 0; sweep < options_.moves; ++sweep) {
      for_each_team([&](Team& team, std::size_t begin, std::size_t end) {
        mcmc::KernelRunner runner(*options_.kernel, team.evaluator, dimension_);
        team.chain.step_size = step_size_;
        for (std::size_t i = begin; i < end; ++i) {
          swap(team.chain.point, points_[i]);
          accepted[i] = runner.step(team.chain).accept_stat;
          swap(team.chain.point, points_[i]);
        }
      });
      mean = std::reduce(accepted.begin(), accepted.end()) / options_.particles;
      step_size_ *=
          std::exp(mean - options_.kernel->target_accept().value_or(NutsOptions().target_accept));
    }
    return mean;
  }

  double power() const { return power_; }

  std::vector<std::vector<double>> positions() const {
    std::vector<std::vector<double>> all;
    all.reserve(points_.size());
    for (const mcmc::Point& point : points_)
      all.push_back(joined(point.position.span(), std::array{1.0}));
    return all;
  }

 private:
  struct Team {
    AtPower evaluator;
    mcmc::Chain chain;
  };

  void for_each_team(const std::function<void(Team&, std::size_t begin, std::size_t end)>& work) {
    mcmc::for_each_chain(teams, options_.threads, [&](int team, const auto&) {
      work(teams_[team], points_.size() * team / teams, points_.size() * (team + 1) / teams);
      return true;
    });
  }

  // Leaves the points and the teams at that power.
  Array evaluate_at(double power) {
    std::vector<double> densities(points_.size());
    for_each_team([&](Team& team, std::size_t begin, std::size_t end) {
      team.evaluator.set_power(power);
      for (std::size_t i = begin; i < end; ++i) {
        points_[i].evaluate(team.evaluator);
        densities[i] = mcmc::is_finite(points_[i]) ? points_[i].log_density : -HUGE_VAL;
      }
    });
    return array(densities);
  }

  std::vector<mcmc::Point> pick_points(const std::vector<std::int64_t>& indices) const {
    std::vector<mcmc::Point> picked;
    picked.reserve(indices.size());
    for (const std::int64_t index : indices) picked.push_back(points_[index]);
    return picked;
  }

  std::vector<double> variances() const {
    std::vector<double> all;
    for (const mcmc::Point& point : points_) {
      all.insert(all.end(), point.position.span().begin(), point.position.span().end());
    }
    const Array spread = var(Array(std::move(all), {points_.size(), dimension_}), 0);
    return where(spread > 0, spread, 1.0).to_vector();
  }

  const TemperedSmcOptions& options_;
  std::size_t dimension_;
  double step_size_;
  double power_ = 0;
  mcmc::RandomStream random_{options_.seed, 0};
  std::vector<Team> teams_;
  std::vector<mcmc::Point> points_;
};

}  // namespace
}  // namespace detail::inline infer

void TemperedSmcOptions::validate() const {
  const detail::OptionCheck require{"tempered_smc"};
  require.at_least(2, "particles", particles);
  require(kept_share > 0 && kept_share < 1, "kept_share", "above 0 and below 1", kept_share);
  require.at_least(1, "moves", moves);
  require.at_least(0, "threads", threads);
  if (!kernel) throw Error("tempered_smc: the kernel is null");
}

Fit tempered_smc(const std::function<void()>& model, const TemperedSmcOptions& options) {
  using namespace detail;
  options.validate();
  const StagedModel staged(model, {.method = "tempered_smc"});
  const std::unique_ptr<Target> target = compile_tempered(staged);
  if (target->dimension() == 1)
    throw Error("tempered_smc: the model has no continuous latent values");
  const Selection kept(target->variables(), options.sites, options.coords);

  Population particles(*target, draw_from_prior(model, staged, options), options);
  double log_evidence = 0;
  std::vector<double> powers;
  std::vector<double> acceptance;
  while (particles.power() < 1) {
    if (powers.size() == most_temperatures) {
      throw Error(text("tempered_smc: after ", powers.size(),
                       " temperatures, the likelihood's power is only ", particles.power(),
                       ". Try a lower kept_share, more moves, or narrower priors"));
    }
    log_evidence += particles.heat();
    powers.push_back(particles.power());
    acceptance.push_back(particles.move());
  }
  Approximation record{.method = "Tempered SMC",
                       .log_evidence = log_evidence,
                       .estimates = {{"powers", array(powers)}, {"acceptance", array(acceptance)}}};
  constexpr double least_good_acceptance = 0.05;
  if (std::ranges::min(acceptance) < least_good_acceptance) {
    record.warnings.emplace_back(
        "Warning: at some temperatures the particles hardly moved, so the evidence may be off.\n"
        "  Try more moves, or a non-centred form of the model.");
  }
  return fit_at(*target, kept, particles.positions(), record,
                {.seed = options.seed,
                 .kernel = options.kernel->name(),
                 .options = {{"particles", detail::text(options.particles)},
                             {"kept_share", detail::text(options.kept_share)},
                             {"moves", detail::text(options.moves)}}});
}

}  // namespace tracery
