#pragma once

#include <tracery/handlers/handler.h>

#include <functional>

#pragma GCC visibility push(default)
namespace tracery {

// Adds hints for inference to sample and param sites, replacing any of the same name.
//
//   InferConfig hints([](const Site& site) { return InferHints{{"group", site.name}}; });
class InferConfig final : public Handler {
 public:
  [[nodiscard]] explicit InferConfig(std::function<InferHints(const Site&)> hints_for)
      : hints_for_(std::move(hints_for)) {}

  void process(Site& site) override {
    if (site.kind != SiteKind::sample && site.kind != SiteKind::param) return;
    for (const auto& [hint, setting] : hints_for_(site)) site.infer[hint] = setting;
  }

 private:
  std::function<InferHints(const Site&)> hints_for_;
};

}  // namespace tracery
#pragma GCC visibility pop
