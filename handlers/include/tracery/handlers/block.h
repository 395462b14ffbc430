#pragma once

#include <tracery/handlers/by_name.h>

#include <functional>

#pragma GCC visibility push(default)
namespace tracery {

// Hides sites from the handlers outside it. A hidden site can still be drawn with their Seed.
//
//   Block all;
//   Block some({"a", "b"});
class Block final : public detail::ByName {
 public:
  [[nodiscard]] Block();
  [[nodiscard]] explicit Block(std::initializer_list<std::string> names,
                               const SupplyOptions& options = {},
                               Location where = Location::current())
      : Block(std::vector<std::string>(names), options, where) {}
  [[nodiscard]] explicit Block(const std::vector<std::string>& names,
                               const SupplyOptions& options = {},
                               Location where = Location::current());
  [[nodiscard]] explicit Block(SiteKind kind);
  [[nodiscard]] explicit Block(std::function<bool(const Site&)> hides)
      : ByName("Block", "site", {}, {}), hides_(std::move(hides)) {}

  void process(Site& site) override;

 private:
  std::function<bool(const Site&)> hides_;
};

}  // namespace tracery
#pragma GCC visibility pop
