// Reuses phase points, so that a tree shares them by pointer and a step allocates nothing.
#pragma once

#include <boost/intrusive_ptr.hpp>
#include <deque>
#include <utility>

#include "mcmc/trajectory/phase_point.h"

namespace tracery::mcmc {

class PointPool {
  struct Entry : PhasePoint {
    explicit Entry(PointPool& owner) : PhasePoint(owner.dimension_), pool(&owner) {}

    // The point freed last is taken first, while it is still in the cache.
    void recycle() { next_free = std::exchange(pool->first_free_, this); }

    friend void intrusive_ptr_add_ref(Entry* entry) { ++entry->references; }
    friend void intrusive_ptr_release(Entry* entry) {
      if (--entry->references == 0) entry->recycle();
    }

    PointPool* pool;
    Entry* next_free = nullptr;
    int references = 0;
  };

 public:
  // Must not outlive its pool.
  using Shared = boost::intrusive_ptr<Entry>;

  explicit PointPool(std::size_t dimension) : dimension_(dimension) {}
  PointPool(const PointPool&) = delete;
  PointPool& operator=(const PointPool&) = delete;

  // A point with stale contents. The pool grows only when a tree is deeper than any before it.
  Shared take() {
    if (first_free_ == nullptr) [[unlikely]] {
      return &entries_.emplace_back(*this);
    }
    return std::exchange(first_free_, first_free_->next_free);
  }

  std::size_t size() const { return entries_.size(); }

 private:
  std::size_t dimension_;
  std::deque<Entry> entries_;
  Entry* first_free_ = nullptr;
};

}  // namespace tracery::mcmc
