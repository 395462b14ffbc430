// Lets the steps of a scan read what earlier steps produced, by a table that is known beforehand.
// Each value that is read late gets a carry for every step of its delay.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "core/control.h"

namespace tracery::detail::inline compiler {

inline constexpr int longest_lag = 32;

// Where one lane of a read finds its value at one step.
struct LaggedSource {
  static constexpr int outside = -1;  // it does not come from the loop
  static constexpr int unused = -2;   // any value will do

  int producer = unused;
  int lag = 0;
  std::int64_t lane = 0;

  friend bool operator==(const LaggedSource&, const LaggedSource&) = default;
};

// A value has an axis of lanes, unless it has just one.
class LaggedValues {
 public:
  // What a producer is taken to have given so many steps before the first.
  using Initial = std::function<Batched(int producer, int lag)>;

  LaggedValues(Loop& loop, std::int64_t steps, Initial initial)
      : loop_(loop), steps_(steps), initial_(std::move(initial)) {}

  void produce(int producer, const Batched& value) { values_[{producer, 0}] = value; }
  const Array& produced(int producer) const { return values_.at({producer, 0}).value; }

  // `sources` has all lanes of each step in turn. `outside` has this step's value for the lanes
  // that need one. A source without a lag must have been produced.
  Batched read(std::span<const LaggedSource> sources, const Batched& outside);

  // For the carries that reads have added to the loop, in their order.
  Leaves next_carries() const;

 private:
  using Key = std::pair<int, int>;  // a producer and a lag

  const Batched& at(const Key& key);
  Batched lanes_of(const Key& key, std::span<const LaggedSource> sources);
  // This step's entries of a table with one for each source.
  Array step_of(const Array& table);

  Loop& loop_;
  std::int64_t steps_;
  Initial initial_;
  std::map<Key, Batched> values_;
  std::vector<Key> carried_;
};

}  // namespace tracery::detail::inline compiler
