// The HTML, CSS and JavaScript files under report/src, as the build embeds them.
#pragma once

#include <string_view>
#include <vector>

namespace tracery::detail::inline report {

struct Asset {
  std::string_view name;  // "page/page.css"
  std::string_view text;
};

// Sorted by name.
std::vector<Asset> assets();

}  // namespace tracery::detail::inline report
