// Sites and traces as pytrees. Arrays are leaves; names, kinds, families and order are static.
// Keys and the marks of the handler stack are dropped, so that nothing symbolic leaks.
#include <tracery/core/shaping.h>
#include <tracery/handlers/trace.h>

#include <ostream>

namespace tracery {

bool detail::SiteLayout::operator==(const SiteLayout& other) const {
  return name == other.name && kind == other.kind && observed == other.observed &&
         plates == other.plates && infer == other.infer;
}

std::ostream& detail::operator<<(std::ostream& out, const SiteLayout& layout) {
  out << (layout.observed ? "observed " : "") << layout.kind << " '" << layout.name << "'";
  for (const PlateFrame& plate : layout.plates) {
    if (plate.name != layout.name) out << " in '" << plate.name << "'";
  }
  for (const auto& [hint, setting] : layout.infer) out << ' ' << hint << '=' << setting;
  return out;
}

using SiteNode = tree::Node<Site>;

std::pair<SiteNode::Children, SiteNode::Aux> SiteNode::flatten(const Site& site) {
  // With equal ranks, [T] cannot later be misread against [T, 3].
  const int rank = site.distribution.batch_shape().rank();
  const auto padded = [](const Array& x, int to) { return reshape(x, x.shape().padded(to)); };
  // A factor's empty value need not have the batch axes.
  const Array value = padded(site.value, rank + site.distribution.event_shape().rank());
  return {{value, site.distribution, site.constraint, site.intermediates, padded(site.scale, rank),
           padded(site.mask, rank), padded(site.active, rank)},
          {site.name, site.kind, site.observed, site.plates, site.infer, site.location}};
}

Site SiteNode::unflatten(const Aux& layout, Children children) {
  Site site{.name = layout.name,
            .kind = layout.kind,
            .observed = layout.observed,
            .plates = layout.plates,
            .infer = layout.infer,
            .location = layout.location};
  std::tie(site.value, site.distribution, site.constraint, site.intermediates, site.scale,
           site.mask, site.active) = std::move(children);
  return site;
}

std::vector<tree::Key> SiteNode::keys(const Aux& /*layout*/) {
  std::vector<Key> keys;
  for (const char* field :
       {"value", "distribution", "constraint", "intermediates", "scale", "mask", "active"}) {
    keys.push_back(Key::attribute(field));
  }
  return keys;
}

using TraceNode = tree::Node<Trace>;

std::pair<TraceNode::Children, TraceNode::Aux> TraceNode::flatten(const Trace& trace) {
  Aux layout;
  for (const Site& site : trace) layout.names.push_back(site.name);
  return {Children(trace.begin(), trace.end()), std::move(layout)};
}

Trace TraceNode::unflatten(const Aux& /*layout*/, Children sites) {
  Trace trace;
  for (Site& site : sites) trace.add(std::move(site));
  return trace;
}

std::vector<tree::Key> TraceNode::keys(const Aux& layout) {
  std::vector<Key> keys;
  keys.reserve(layout.names.size());
  for (const std::string& name : layout.names) keys.push_back(Key::dict(name));
  return keys;
}

}  // namespace tracery
