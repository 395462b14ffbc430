#include "netcdf/track.h"

#include <algorithm>

#include "fit/draws.h"

namespace tracery::detail::inline io::netcdf {

void Track::start(std::vector<Variable> variables) {
  variables_ = std::move(variables);
  slabs_.resize(variables_.size());
}

void Track::add(const std::vector<Array>& arrays, Slab slab) {
  std::vector<std::int64_t> offsets;
  offsets.reserve(arrays.size());
  for (const Array& array : arrays) offsets.push_back(spool_.append(array));
  const std::scoped_lock lock(mutex_);
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    slab.offset = offsets[i];
    slabs_[i].push_back(slab);
  }
  if (!why_absent_.empty()) spool_.discard();  // another thread has dropped it meanwhile
}

void Track::drop(const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  if (why_absent_.empty()) why_absent_ = reason;
  spool_.discard();
}

bool Track::is_present() const {
  const std::scoped_lock lock(mutex_);
  return why_absent_.empty();
}

double Track::bytes_per_draw() const {
  return is_present() ? static_cast<double>(values_per_draw(variables_) * sizeof(double)) : 0;
}

Group Track::group(GroupMaker& maker, const std::vector<int>& chains, std::int64_t draws) const {
  std::map<std::int64_t, std::int64_t> positions;
  for (const int chain : chains) positions.emplace(chain, positions.size());
  Group group = maker.make(name_, variables_, {chains.size(), draws});
  for (std::size_t i = 0; i < slabs_.size(); ++i) {
    std::vector<Slab> used;
    for (Slab slab : slabs_[i]) {
      slab.draws = std::min(slab.draws, draws - slab.first_draw);
      if (slab.draws <= 0 || !positions.contains(slab.chain)) continue;
      slab.chain = positions[slab.chain];
      used.push_back(slab);
    }
    std::ranges::sort(used, {},
                      [](const Slab& slab) { return std::pair(slab.chain, slab.first_draw); });
    group.fields[i].blocks = [this, i, used = std::move(used)](const TakeBlock& take) {
      const Variable& variable = variables_[i];
      for (const Slab& slab : used) {
        take(spool_.read(slab.offset, variable.dtype, Shape{slab.draws} + variable.shape));
      }
    };
  }
  return group;
}

}  // namespace tracery::detail::inline io::netcdf
