#include "stack.h"

#include <algorithm>

#include "core/origin.h"
#include "regions.h"

namespace tracery {
namespace {

thread_local std::vector<Handler*> installed;  // outermost first

}  // namespace

Handler::Handler() : frames_outside_(detail::open_frames().size()) {
  installed.push_back(this);
  detail::set_effects_hook(detail::open_region);
}

Handler::~Handler() {
  std::erase(installed, this);
  if (installed.empty()) detail::set_effects_hook(nullptr);
}

Array Handler::send(Site site) const { return detail::HandlerStack::dispatch_from(*this, site); }

namespace detail::inline handlers {

Array HandlerStack::dispatch(Site& site) { return dispatch(site, installed.size()); }

Array HandlerStack::dispatch_from(const Handler& sender, Site& site) {
  return dispatch(site, std::ranges::find(installed, &sender) - installed.begin());
}

Array HandlerStack::dispatch(Site& site, std::size_t outside) {
  const SiteCall call(site.location, site.name);
  const OriginScope origin(site.location, site.name.empty() ? nullptr : &site.name);
  // What all steps and branches share must not be computed inside one of them.
  const FreeHoisting hoisting(site.transit.shared);
  std::size_t& reach = site.transit.reach = outside;
  while (reach > 0 && !site.stop) {
    Handler& handler = *installed[--reach];
    site.transit.first_frame = handler.frames_outside_;
    handler.process(site);
  }
  for (Frame* frame : open_frames().subspan(site.stop ? site.transit.first_frame : 0)) {
    frame->has_effects = true;
  }
  for (std::size_t i = reach; i > 0 && dynamic_cast<Barrier*>(installed[i]) == nullptr; --i) {
    installed[i - 1]->note_hidden(site);
  }
  const Array intervened = settle(site);
  if (!site.transit.replaced) come_back(site);
  return intervened.has_value() ? intervened : site.value;
}

void HandlerStack::deliver(Site& site) {
  const OriginScope origin(site.location, &site.name);
  site.done = true;
  validate(site);
  come_back(site);
}

void HandlerStack::come_back(Site& site) {
  for (std::size_t i = site.transit.reach, end = installed.size(); i < end; ++i) {
    site.transit.first_frame = installed[i]->frames_outside_;
    installed[i]->postprocess(site);
  }
}

std::span<Frame* const> visible_frames(const Site& site) {
  const auto frames = open_frames();
  return frames.subspan(std::min(site.transit.first_frame, frames.size()));
}

}  // namespace detail::inline handlers
}  // namespace tracery
