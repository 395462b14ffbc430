// A group that has draws, which wait in a spool of its own until the file is written.
#pragma once

#include <mutex>

#include "netcdf/group_maker.h"
#include "netcdf/spool.h"

namespace tracery::detail::inline io::netcdf {

// Consecutive draws of one chain.
struct Slab {
  std::int64_t chain = 0;
  std::int64_t first_draw = 0;
  std::int64_t draws = 0;
  std::int64_t offset = 0;  // in the spool
};

// `add`, `drop` and `is_present` may run on several threads at once.
class Track {
 public:
  // On the disk of `path`, which must be writable.
  Track(std::string name, const std::string& path) : name_(std::move(name)), spool_(path) {}

  void start(std::vector<Variable> variables);
  // With an array of the slab's draws for each variable.
  void add(const std::vector<Array>& arrays, Slab slab);
  // Gives the group up and frees its disk. The first reason stays.
  void drop(const std::string& reason);

  const std::string& name() const { return name_; }
  const std::vector<Variable>& variables() const { return variables_; }
  const Spool& spool() const { return spool_; }
  bool is_present() const;
  const std::string& why_absent() const { return why_absent_; }
  double bytes_per_draw() const;

  // Of the first `draws` of those chains. It reads from this track as it is written.
  Group group(GroupMaker& maker, const std::vector<int>& chains, std::int64_t draws) const;

 private:
  std::string name_;
  Spool spool_;
  std::vector<Variable> variables_;
  std::vector<std::vector<Slab>> slabs_;  // for each variable
  std::string why_absent_;
  mutable std::mutex mutex_;
};

}  // namespace tracery::detail::inline io::netcdf
