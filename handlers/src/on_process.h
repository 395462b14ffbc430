#pragma once

#include <tracery/handlers/handler.h>

#include <functional>

namespace tracery::detail {

// A handler that is one function.
class OnProcess final : public Handler {
 public:
  [[nodiscard]] explicit OnProcess(std::function<void(Site&)> act) : act_(std::move(act)) {}
  void process(Site& site) override { act_(site); }

 private:
  std::function<void(Site&)> act_;
};

}  // namespace tracery::detail
