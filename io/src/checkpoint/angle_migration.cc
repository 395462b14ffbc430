#include "checkpoint/angle_migration.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "distributions/latents.h"
#include "model/model_program.h"
#include "model/staged_model.h"

namespace tracery::detail::inline io {
namespace {

using std::numbers::pi;

double angle_at(double logit) { return pi * std::tanh(logit / 2); }
double slope_at(double logit) { return pi / 2 / std::pow(std::cosh(logit / 2), 2); }

}  // namespace

AngleMigration::AngleMigration(const Target& target) {
  const StagedModel* model = model_of(target);
  if (model == nullptr) return;
  has_angles_ = !model->angles().empty();
  for (const StagedModel::Latent& latent : model->latents()) {
    const bool is_angle = model->angles().contains(latent.name);
    const std::int64_t count = latent.coordinates().shape.elements();
    is_angle_.insert(is_angle_.end(), is_angle ? count / 2 : count, is_angle);
  }
}

bool AngleMigration::is_early(const Numbers& position) const {
  return has_angles_ && !position.empty() && position.size() == std::ssize(is_angle_);
}

std::vector<double> AngleMigration::move(Numbers& positions) const {
  const double on_ring = onto_circle(-pi, pi).log_det(zeros({2})).item();
  Numbers moved;
  std::vector<double> rises;
  for (int i = 0; i < positions.size(); ++i) {
    const std::size_t coordinate = i % is_angle_.size();
    if (coordinate == 0) rises.push_back(0);
    if (!is_angle_[coordinate]) {
      moved.Add(positions[i]);
      continue;
    }
    moved.Add(std::cos(angle_at(positions[i])) - 1);
    moved.Add(std::sin(angle_at(positions[i])));
    rises.back() += on_ring - std::log(slope_at(positions[i]));
  }
  positions.Swap(&moved);
  return rises;
}

void AngleMigration::move(Numbers& positions, Transitions& transitions) const {
  const std::vector<double> rises = move(positions);
  for (int i = 0; i < transitions.size() && i < std::ssize(rises); ++i) {
    transitions[i].set_lp(transitions[i].lp() + rises[i]);
    transitions[i].set_energy(transitions[i].energy() - rises[i]);
  }
}

// Any metric gives a valid chain. This one keeps the step size safe, and the axes orthonormal.
void AngleMigration::move(proto::CheckpointTuning& tuning, const Numbers& position) const {
  if (tuning.variances_size() != position.size()) return;
  Numbers variances;
  for (int i = 0; i < position.size(); ++i) {
    double variance = tuning.variances(i);
    if (is_angle_[i]) {
      variance = std::min(variance * std::pow(slope_at(position[i]), 2), ring_width * ring_width);
      variances.Add(variance);
    }
    variances.Add(variance);
  }
  Numbers directions;
  for (int i = 0; i < tuning.axis_directions_size(); ++i) {
    if (is_angle_[i % is_angle_.size()]) directions.Add(0);
    directions.Add(tuning.axis_directions(i));
  }
  tuning.mutable_variances()->Swap(&variances);
  tuning.mutable_axis_directions()->Swap(&directions);
}

void AngleMigration::apply(proto::CheckpointRun& run) const {
  if (!is_early(run.position())) return;
  run.set_log_density(run.log_density() + move(*run.mutable_position())[0]);
}

void AngleMigration::apply(proto::CheckpointSave& save) const {
  if (!is_early(save.position())) return;
  if (save.has_tuning()) move(*save.mutable_tuning(), save.position());
  save.set_log_density(save.log_density() + move(*save.mutable_position())[0]);
  move(*save.mutable_warmup_positions(), *save.mutable_warmup());
  move(*save.mutable_draw_positions(), *save.mutable_draws());
}

}  // namespace tracery::detail::inline io
