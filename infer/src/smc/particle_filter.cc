// The bootstrap filter. A step of all particles is one compiled call; resampling lies between
// calls.
#include <tracery/core/ops.h>

#include <algorithm>
#include <cmath>

#include "approximation.h"
#include "compiler/executable.h"
#include "core/interpreter.h"
#include "option_checks.h"
#include "smc/filtered_model.h"
#include "support/text.h"

namespace tracery {
namespace detail::inline infer {
namespace {

constexpr double most_stored_numbers = 1LL << 31;

// An array that the filter writes, with `width` words for each particle.
struct Buffer : NewArray {
  Buffer(const Type& type, int leading)
      : NewArray(type), width(type.shape.drop_first(leading).elements()) {}
  explicit Buffer(const Array& first) : Buffer(type_of(first), 1) {
    std::copy_n(packed_words(first), first.size(), words);
  }

  std::int64_t width;
};

void copy_rows(const Word* from, std::span<const std::int64_t> rows, std::int64_t width, Word* to,
               std::int64_t stride) {
  for (const std::int64_t row : rows) {
    if (width == 1) {
      *to = from[row];
    } else {
      std::copy_n(from + row * width, width, to);
    }
    to += stride;
  }
}

Array without_nan(const Array& log_weights) {
  return where(isnan(log_weights), -INFINITY, log_weights);
}

class Filter {
 public:
  Filter(const FilteredModel& model, const ParticleFilterOptions& options)
      : model_(model),
        options_(options),
        count_(options.particles),
        length_(model.layout().length),
        random_(options.seed, 0),
        weights_(count_),
        log_weights_{{std::vector<double>(count_), std::vector<double>(count_)}},
        ancestors_(length_) {
    const FilteredModel::Start start = model.start();
    Leaves first{arange(count_)};
    for (std::size_t i = 0; i < model.layout().carries; ++i)
      first.push_back(start.operands[i].with_axis(count_));
    for (const Array& part : first) {
      state_.emplace_back(part);
      next_.emplace_back(type_of(part), 1);
    }
    log_weights_[0] = start.score.to_vector();
    const Executable step(stage_step(start));
    Invocation call(step);
    for (std::int64_t visit = 0; visit < length_; ++visit) advance(call, visit);
  }

  Fit fit() {
    std::vector<std::int64_t> rows = resample_shuffled(weights_, options_.draws, random_);
    Leaves last;
    for (const Buffer& part : state_) last.push_back(take(part.array, array(rows)));
    const Leaves paths = trace_back(rows);
    Leaves draws = model_.finish(last[0], Arrays(last).subspan(1), paths);

    // Observations after the scan weigh the paths once more.
    const Array later = without_nan(draws.back());
    draws.pop_back();
    const double later_evidence = logsumexp(later).item() - std::log(options_.draws);
    if (!std::isfinite(later_evidence)) fail_at("the observations after the scan");
    if (min(later).item() < max(later).item()) {
      const Array chosen =
          array(resample_shuffled(softmax(later).reals(), options_.draws, random_));
      for (Array& variable : draws) variable = take(variable, chosen);
    }
    return fit_of_draws(model_.variables(), draws, record(later_evidence),
                        {.seed = options_.seed,
                         .options = {{"particles", text(options_.particles)},
                                     {"resample_below", text(options_.resample_below)}}});
  }

 private:
  // It takes the position, the log weights with the log of their sum, the founders and the carries.
  Closure stage_step(const FilteredModel::Start& start) {
    std::vector<Type> types{{DType::i64, {}}, {DType::f64, {count_}}, {}};
    for (const Buffer& part : state_) types.push_back(type_of(part.array));
    return stage_function(types, [&](Arrays in) {
      const FilteredModel::Step made = model_.step(start, in[0], in[3], in.subspan(4));
      const Array log_weights = without_nan(in[1] - in[2] + made.score);
      const Array peak = max(log_weights);
      const Array weights = exp(log_weights - peak);
      const Array total = sum(weights);
      Leaves outputs{log_weights, weights, peak + log(total), square(total) / sum(square(weights))};
      for (const auto& [variable, stored] : model_.filtered()) {
        const Array& values = made.stored[stored];
        const Array shares = reshape(weights, weights.shape() + Shape().padded(values.rank() - 1));
        outputs.push_back(sum(guarded_multiply(shares, values), 0) / total);
        means_.emplace_back(Type{DType::f64, Shape{length_} + outputs.back().shape()}, 1);
      }
      allocate_history(made.stored);
      return joined(joined(outputs, made.carries), made.stored);
    });
  }

  void allocate_history(const Leaves& rows) {
    auto numbers = static_cast<double>(count_);
    for (const Array& row : rows) numbers += static_cast<double>(row.size());
    if (numbers * static_cast<double>(length_) > most_stored_numbers) {
      throw Error(text("particle_filter: ", count_, " particles over ", length_,
                       " steps would store more than ",
                       "2^31 numbers. Ask for fewer particles or `sites`"));
    }
    for (const Array& row : rows)
      history_.emplace_back(Type{row.dtype(), Shape{length_} + row.shape()}, 2);
  }

  std::int64_t position_at(std::int64_t visit) const {
    return model_.layout().reverse ? length_ - 1 - visit : visit;
  }

  void advance(Invocation& call, std::int64_t visit) {
    const std::int64_t position = position_at(visit);
    if (visit > 0 && effective_[position_at(visit - 1)] <
                         options_.resample_below * static_cast<double>(count_)) {
      resample_before(visit);
    }
    call.set_argument(0, &position);
    call.set_argument(1, log_weights_[0].data());
    call.set_argument(2, &log_total_);
    for (std::size_t i = 0; i < state_.size(); ++i) call.set_argument(3 + i, state_[i].words);
    std::size_t result = 0;
    for (double* to :
         {log_weights_[1].data(), weights_.data(), &increments_[position], &effective_[position]}) {
      call.set_result(result++, to);
    }
    for (const Buffer& mean : means_) call.set_result(result++, mean.words + position * mean.width);
    for (std::size_t i = 1; i < next_.size(); ++i) call.set_result(result++, next_[i].words);
    for (const Buffer& site : history_)
      call.set_result(result++, site.words + position * count_ * site.width);
    call.run();

    log_total_ = increments_[position];
    if (!std::isfinite(log_total_)) fail_at(text("the observations of step ", position));
    std::swap(log_weights_[0], log_weights_[1]);
    std::swap_ranges(state_.begin() + 1, state_.end(), next_.begin() + 1);
  }

  void resample_before(std::int64_t visit) {
    std::vector<std::int64_t>& chosen = ancestors_[visit];
    chosen.resize(count_);
    resample(weights_, random_.uniform(), chosen);
    for (std::size_t i = 0; i < state_.size(); ++i) {
      copy_rows(state_[i].words, chosen, state_[i].width, next_[i].words, state_[i].width);
    }
    std::swap(state_, next_);
    std::ranges::fill(log_weights_[0], 0);
    log_total_ = std::log(count_);
  }

  // [path, step, ...] for each stored result.
  Leaves trace_back(std::vector<std::int64_t> rows) const {
    std::vector<Buffer> paths;
    Leaves arrays;
    for (const Buffer& site : history_) {
      const Shape shape = Shape{length_, rows.size()} + site.array.shape().drop_first(2);
      arrays.push_back(
          swapaxes(paths.emplace_back(Type{site.array.dtype(), shape}, 2).array, 0, 1));
    }
    for (std::int64_t visit = length_; visit-- > 0;) {
      const std::int64_t position = position_at(visit);
      for (std::size_t i = 0; i < paths.size(); ++i) {
        const std::int64_t width = paths[i].width;
        copy_rows(history_[i].words + position * count_ * width, rows, width,
                  paths[i].words + position * std::ssize(rows) * width, width);
      }
      if (ancestors_[visit].empty()) continue;
      for (std::int64_t& row : rows) row = ancestors_[visit][row];
    }
    return arrays;
  }

  Approximation record(double later_evidence) const {
    constexpr double fewest_effective = 10;
    const Array increments = array(increments_);
    Approximation made{.method = "The particle filter",
                       .log_evidence = sum(increments).item() + later_evidence,
                       .estimates = {{"log_evidence_by_step", increments},
                                     {"effective_particles", array(effective_)}}};
    for (std::size_t i = 0; i < means_.size(); ++i) {
      made.estimates.set("filtered/" + model_.variables()[model_.filtered()[i].first].name,
                         means_[i].array);
    }
    const auto lowest = std::ranges::min_element(effective_);
    if (*lowest < fewest_effective) {
      made.warnings.push_back(text("Warning: at step ", lowest - effective_.begin(), ", only ",
                                   fixed(*lowest, 1),
                                   " particles were effective, so the results are rough.\n  Try "
                                   "more particles, and look for an outlier there."));
    }
    return made;
  }

  [[noreturn]] static void fail_at(const std::string& what) {
    throw Error("particle_filter: no particle gives " + what +
                " a finite density. Try more particles, and check the data there");
  }

  const FilteredModel& model_;
  const ParticleFilterOptions& options_;
  std::int64_t count_;
  std::int64_t length_;
  mcmc::RandomStream random_;

  std::vector<Buffer> state_, next_;  // the founders, then the carries
  std::vector<double> weights_;
  std::array<std::vector<double>, 2> log_weights_;  // now, and next
  double log_total_ = std::log(count_);

  std::vector<std::vector<std::int64_t>> ancestors_;  // by visit; empty unless it resampled
  std::vector<Buffer> history_, means_;
  std::vector<double> increments_ = std::vector<double>(length_);
  std::vector<double> effective_ = std::vector<double>(length_);
};

}  // namespace
}  // namespace detail::inline infer

void ParticleFilterOptions::validate() const {
  const detail::OptionCheck require{"particle_filter"};
  require.at_least(1, "particles", particles);
  require.at_least(1, "draws", draws);
  require(resample_below >= 0 && resample_below <= 1, "resample_below", "from 0 to 1",
          resample_below);
}

Fit particle_filter(const std::function<void()>& model, const ParticleFilterOptions& options) {
  options.validate();
  const detail::FilteredModel staged(model, options);
  return detail::Filter(staged, options).fit();
}

}  // namespace tracery
