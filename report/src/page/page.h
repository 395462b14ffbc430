// An HTML page in one file, which may not use the network.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tracery::detail::inline report {

// The page is made of the assets of page/ and of one other folder of report/src. Their style sheets
// are joined, and so are their scripts, in one scope; the folder's HTML is the body. Once all have
// run, in no set order, the folder's `async function main()` is called.
//
// Users' text goes in as the title or as data, and the scripts add it as text nodes, never markup.
class Page {
 public:
  Page(std::string folder, std::string title)
      : folder_(std::move(folder)), title_(std::move(title)) {}

  // Stored compressed, until a script calls `loadBytes(id)` or `loadJson(id)`.
  void add_data(std::string_view id, std::span<const std::byte> bytes);

  std::string html() const;

 private:
  std::string folder_;
  std::string title_;
  std::string data_;
};

}  // namespace tracery::detail::inline report
