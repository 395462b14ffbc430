#pragma once

#include <tracery/handlers/handler.h>

#include <functional>

namespace tracery {

// Hides sites from the handlers outside it. A hidden site can still be drawn with their Seed.
//
//   Block all;
//   Block some({"a", "b"});
class Block final : public Handler {
 public:
  [[nodiscard]] Block();
  [[nodiscard]] explicit Block(std::initializer_list<std::string> names)
      : Block(std::vector<std::string>(names)) {}
  [[nodiscard]] explicit Block(std::vector<std::string> names);
  [[nodiscard]] explicit Block(SiteKind kind);
  [[nodiscard]] explicit Block(std::function<bool(const Site&)> hides) : hides_(std::move(hides)) {}

  void process(Site& site) override;

 private:
  std::function<bool(const Site&)> hides_;
};

}  // namespace tracery
