#include <tracery/handlers/block.h>

#include <unordered_set>

namespace tracery {

Block::Block() : Block([](const Site&) { return true; }) {}

Block::Block(std::vector<std::string> names)
    : Block([hidden = std::unordered_set<std::string>(std::make_move_iterator(names.begin()),
                                                      std::make_move_iterator(names.end()))](
                const Site& site) { return hidden.contains(site.name); }) {}

Block::Block(SiteKind kind) : Block([kind](const Site& site) { return site.kind == kind; }) {}

void Block::process(Site& site) { site.stop = !site.name.empty() && hides_(site); }

}  // namespace tracery
