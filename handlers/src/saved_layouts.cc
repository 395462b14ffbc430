// The static data of sites and traces, as a saved treedef holds it.
#include <tracery/handlers/trace.h>

#include <limits>

#include "pytree/parts.h"

namespace tracery::detail::inline handlers {

// The location is left out, since treedefs do not compare it.
std::string SiteLayout::serialize() const {
  tree::detail::PartWriter out;
  out.text(name);
  out.number(static_cast<int>(kind));
  out.number(observed ? 1 : 0);
  out.list(plates, [&](const PlateFrame& plate) {
    out.text(plate.name);
    out.number(plate.dim);
    out.number(plate.size);
    out.number(plate.subsample_size);
  });
  out.list(infer, [&](const auto& hint) {
    out.text(hint.first);
    out.text(hint.second);
  });
  return out.bytes();
}

SiteLayout SiteLayout::deserialize(std::string_view bytes) {
  constexpr std::int64_t largest = std::numeric_limits<std::int64_t>::max();
  constexpr auto most_axes = static_cast<std::int64_t>(Shape::max_rank);
  tree::detail::PartReader in(bytes);
  SiteLayout layout{};
  layout.name = in.text();
  layout.kind = static_cast<SiteKind>(in.number(0, static_cast<int>(SiteKind::subsample)));
  layout.observed = in.flag();
  in.list([&] {
    layout.plates.push_back({in.text(), static_cast<int>(in.number(-most_axes, -1)),
                             in.number(0, largest), in.number(0, largest)});
  });
  in.list([&] { layout.infer.insert({in.text(), in.text()}); });
  in.require_end();
  return layout;
}

std::string TraceLayout::serialize() const {
  tree::detail::PartWriter out;
  out.list(names, [&](const std::string& name) { out.text(name); });
  return out.bytes();
}

TraceLayout TraceLayout::deserialize(std::string_view bytes) {
  tree::detail::PartReader in(bytes);
  TraceLayout layout;
  in.list([&] { layout.names.push_back(in.text()); });
  in.require_end();
  return layout;
}

}  // namespace tracery::detail::inline handlers
