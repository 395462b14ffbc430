#include "regions.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <unordered_map>

#include "distributions/structure.h"
#include "stack.h"

namespace tracery::detail::inline handlers {
namespace {

class Collector final : public Handler {
 public:
  Collector(const Frame& frame, std::vector<Site>& sites) : frame_(frame), sites_(sites) {}

  void process(Site& site) override {
    if (frame_.kind == FrameKind::branch && !site.transit.shared) {
      site.active = site.active && frame_.predicate;
    }
  }

  void postprocess(Site& site) override {
    if (site.in_step() || site.kind == SiteKind::prng_key || site.kind == SiteKind::subsample)
      return;
    const bool in_loop = frame_.position.has_value();
    if (in_loop && site.transit.shared) {
      const bool is_plate = site.kind == SiteKind::plate;
      if (is_plate && site.plates.back().size == site.plates.back().subsample_size) return;
      if (frame_.stage->owns(site.value)) {
        fail("a ", site.kind, " has one value for all steps of a loop, so it cannot depend on the ",
             "step");
      }
    } else if (frame_.kind == FrameKind::while_loop) {
      return;
    }
    sites_.push_back(site);
  }

 private:
  const Frame& frame_;
  std::vector<Site>& sites_;
};

// One site for a name that both branches of a cond have.
void join_branches(const Array& predicate, Site& site, const Site& other) {
  const OriginScope origin(other.location, &other.name);
  if (site.kind != other.kind || site.observed != other.observed) {
    fail("the branches of a cond disagree on whether it is latent, observed or deterministic; ",
         "give the two sites different names");
  }
  if (site.transit.shared) return;
  if (site.value.shape() != other.value.shape() ||
      site.distribution.batch_shape() != other.distribution.batch_shape()) {
    fail("it has shape ", site.value.shape(), " in one branch of a cond and ", other.value.shape(),
         " in the other; give the two sites different names");
  }
  for (const auto field : {&Site::value, &Site::scale, &Site::mask, &Site::active}) {
    site.*field = where(predicate, site.*field, other.*field);
  }
  for (std::size_t k = 0; k < std::min(site.intermediates.size(), other.intermediates.size());
       ++k) {
    site.intermediates[k] = where(predicate, site.intermediates[k], other.intermediates[k]);
  }
  if (site.kind == SiteKind::sample) {
    site.distribution = either(predicate, site.distribution, other.distribution);
  }
}

class Sites final : public Region {
 public:
  explicit Sites(const Frame& frame)
      : in_loop_(frame.position.has_value()), collector_(std::in_place, frame, sites_) {}

  Leaves close() override {
    collector_.reset();
    std::vector<Site> leaving;
    std::ranges::copy_if(sites_, std::back_inserter(leaving),
                         [&](const Site& s) { return leaves(s); });
    tree::Flat<Array> flat = tree::flatten<Array>(leaving);
    def_ = flat.def;
    return std::move(flat.leaves);
  }

  void restore(Arrays arrays) override {
    auto outside = tree::unflatten<std::vector<Site>>(def_, arrays);
    auto next = outside.begin();
    for (Site& site : sites_) {
      if (!leaves(site)) continue;
      next->transit = {.reach = site.transit.reach, .shared = site.transit.shared};
      site = std::move(*next++);
    }
  }

  void merge(const Array& predicate, Region& if_false) override {
    std::unordered_map<std::string, std::size_t> unmatched;
    for (std::size_t i = 0; i < sites_.size(); ++i) unmatched.emplace(sites_[i].name, i);
    for (Site& other : static_cast<Sites&>(if_false).sites_) {
      const auto twin = unmatched.find(other.name);
      if (twin == unmatched.end() || sites_[twin->second].transit.reach != other.transit.reach) {
        sites_.push_back(std::move(other));
      } else {
        join_branches(predicate, sites_[twin->second], other);
        unmatched.erase(twin);
      }
    }
  }

  void deliver() override {
    for (Site& site : sites_) HandlerStack::deliver(site);
  }

 private:
  // A site that all steps share is outside the loop already.
  bool leaves(const Site& site) const { return !(in_loop_ && site.transit.shared); }

  bool in_loop_;
  std::vector<Site> sites_;
  std::optional<Collector> collector_;
  tree::TreeDef def_;
};

}  // namespace

std::unique_ptr<Region> open_region(const Frame& frame) { return std::make_unique<Sites>(frame); }

}  // namespace tracery::detail::inline handlers
