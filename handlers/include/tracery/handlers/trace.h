// The record of a model's run: its sites, in order. A Trace is a pytree.
#pragma once

#include <tracery/handlers/site.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

namespace detail::inline handlers {
struct SiteIndex;
}

class Trace {
  // Sites are large, so they stay in place as a trace grows, and copies share them.
  using Sites = std::vector<std::shared_ptr<const Site>>;

 public:
  class Iterator {
   public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = Site;
    using difference_type = std::ptrdiff_t;
    using pointer = const Site*;
    using reference = const Site&;

    explicit Iterator(Sites::const_iterator at) : at_(at) {}
    Iterator() = default;
    reference operator*() const { return **at_; }
    pointer operator->() const { return at_->get(); }
    Iterator& operator++() { return *this = Iterator(at_ + 1); }
    Iterator operator++(int) { return Iterator(at_++); }
    bool operator==(const Iterator& other) const = default;

   private:
    Sites::const_iterator at_;
  };

  std::size_t size() const { return sites_.size(); }
  bool empty() const { return sites_.empty(); }
  Iterator begin() const { return Iterator(sites_.begin()); }
  Iterator end() const { return Iterator(sites_.end()); }

  bool contains(std::string_view name) const { return find(name) != nullptr; }
  const Site* find(std::string_view name) const;
  const Site& operator[](std::string_view name) const;
  // Of a trace that a scan or vmap has stacked: that of one step. The step may be symbolic.
  Trace step(const Operand& index) const;
  // A repeated name is an error.
  void add(Site site);

  // The values of the sample sites that are not observed, and of the params.
  Values latents() const;
  // The joint log density.
  Array log_prob() const;

 private:
  Sites sites_;
  std::shared_ptr<detail::SiteIndex> index_;  // shared with copies until one of them grows
};

// A table of the sites and their shapes.
std::ostream& operator<<(std::ostream& out, const Trace& trace);
std::string to_string(const Trace& trace);

// Runs a model and records its sites. Handlers outside still see them.
Trace trace(const std::function<void()>& model);

namespace detail::inline handlers {
struct TraceLayout {
  std::vector<std::string> names;

  friend bool operator==(const TraceLayout&, const TraceLayout&) = default;
  std::size_t hash() const { return names.size(); }
  std::string serialize() const;
  static TraceLayout deserialize(std::string_view bytes);
};
}  // namespace detail::inline handlers

template <>
struct tree::Node<Trace> {
  static constexpr const char* name = "Trace";
  using Children = std::vector<Site>;
  using Aux = tracery::detail::TraceLayout;
  static std::pair<Children, Aux> flatten(const Trace& trace);
  static Trace unflatten(const Aux& layout, Children sites);
  static std::vector<Key> keys(const Aux& layout);
};

}  // namespace tracery
#pragma GCC visibility pop
