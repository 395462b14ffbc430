#pragma once

#include <tracery/handlers/handler.h>
#include <tracery/handlers/trace.h>

#pragma GCC visibility push(default)
namespace tracery {

// Gives latents, params and plates the values that they have in another trace, which may have
// other sites too.
//
//   Replay again(trace(guide));
class Replay final : public Handler {
 public:
  [[nodiscard]] explicit Replay(Trace source) : source_(std::move(source)) {}
  void process(Site& site) override;

 private:
  Trace source_;
};

}  // namespace tracery
#pragma GCC visibility pop
