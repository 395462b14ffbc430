// In version 1 an angle had one coordinate: the logit of its place between the ends of its
// interval. It now has two. A file that was resumed has records of both kinds.
#pragma once

#include <proto/checkpoint.pb.h>
#include <tracery/infer/target.h>

#include <vector>

namespace tracery::detail::inline io {

class AngleMigration {
 public:
  explicit AngleMigration(const Target& target);

  // Each leaves a record alone unless its position has the earlier length.
  void apply(proto::CheckpointRun& run) const;
  void apply(proto::CheckpointSave& save) const;

 private:
  using Numbers = google::protobuf::RepeatedField<double>;
  using Transitions = google::protobuf::RepeatedPtrField<proto::CheckpointTransition>;

  bool is_early(const Numbers& position) const;
  // Moves the positions, and returns how much the log density of each rises.
  std::vector<double> move(Numbers& positions) const;
  void move(Numbers& positions, Transitions& transitions) const;
  void move(proto::CheckpointTuning& tuning, const Numbers& position) const;

  std::vector<bool> is_angle_;  // for each of the earlier coordinates
  bool has_angles_ = false;
};

}  // namespace tracery::detail::inline io
