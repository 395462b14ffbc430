#include "checkpoint/coordinates.h"

#include <algorithm>
#include <cmath>

#include "infer/stepper.h"

namespace tracery::detail::inline io {
namespace {

bool all_finite(const google::protobuf::RepeatedField<double>& numbers) {
  return std::all_of(numbers.begin(), numbers.end(), [](double x) { return std::isfinite(x); });
}

}  // namespace

void write_coordinates(const mcmc::Coordinates& coordinates, proto::CheckpointTuning& out) {
  const Centring& centring = coordinates.centring;
  out.mutable_centring()->Add(centring.numbers.begin(), centring.numbers.end());
  for (const auto& [column, coordinate, weight] : centring.intercepts) {
    out.add_intercept_columns(column);
    out.add_intercept_coordinates(coordinate);
    out.add_intercept_weights(weight);
  }
  for (const auto& [moved, by, weight] : coordinates.shears) {
    out.add_shears_moved(moved);
    out.add_shears_by(by);
    out.add_shears_weights(weight);
  }
}

std::optional<mcmc::Coordinates> read_coordinates(const proto::CheckpointTuning& saved,
                                                  std::size_t dimension) {
  const int intercepts = saved.intercept_weights_size();
  const int shears = saved.shears_weights_size();
  if (saved.intercept_columns_size() != intercepts ||
      saved.intercept_coordinates_size() != intercepts || saved.shears_moved_size() != shears ||
      saved.shears_by_size() != shears || saved.centring_size() % Centring::per_element != 0 ||
      !all_finite(saved.centring()) || !all_finite(saved.intercept_weights()) ||
      !all_finite(saved.shears_weights()))
    return std::nullopt;
  mcmc::Coordinates coordinates;
  coordinates.centring.numbers.assign(saved.centring().begin(), saved.centring().end());
  for (int k = 0; k < intercepts; ++k) {
    coordinates.centring.intercepts.push_back(
        {saved.intercept_columns(k), saved.intercept_coordinates(k), saved.intercept_weights(k)});
  }
  for (int k = 0; k < shears; ++k) {
    const mcmc::Shear shear{saved.shears_moved(k), saved.shears_by(k), saved.shears_weights(k)};
    if (shear.moved == shear.by || std::max(shear.moved, shear.by) >= dimension)
      return std::nullopt;
    coordinates.shears.push_back(shear);
  }
  return coordinates;
}

void keep_coordinates_that_hold(const Target& target, const NutsOptions& options,
                                mcmc::ChainLog& log) {
  if (log.tuning && !mcmc::coordinates_hold(target, options, log)) log.tuning->coordinates = {};
}

}  // namespace tracery::detail::inline io
