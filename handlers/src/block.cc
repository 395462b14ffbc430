#include <tracery/handlers/block.h>

#include <unordered_set>

namespace tracery {

Block::Block() : Block([](const Site&) { return true; }) {}

Block::Block(const std::vector<std::string>& names, const SupplyOptions& options, Location where)
    : ByName("Block", "site", options, where),
      hides_([hidden = std::unordered_set(names.begin(), names.end())](const Site& site) {
        return hidden.contains(site.name);
      }) {
  for (const std::string& name : names) expect(name);
}

Block::Block(SiteKind kind) : Block([kind](const Site& site) { return site.kind == kind; }) {}

void Block::process(Site& site) {
  note_used(site);
  site.stop = !site.name.empty() && hides_(site);
}

}  // namespace tracery
