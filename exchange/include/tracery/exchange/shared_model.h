// What a model's shared object shows to whatever loads it. TRACERY_EXPORT_MODEL defines one.
#pragma once

#include <tracery/data/data.h>

#include <concepts>
#include <functional>

#pragma GCC visibility push(default)
namespace tracery {
namespace detail::inline exchange {

// Only within one copy of the library do a model's sites reach the handlers. So the first member,
// which no release may move, tells which copy the object is linked to.
struct SharedModel {
  const void* library;
  const char* name;
  std::function<void(const Data&)> model;
  bool takes_data;
};

const void* this_library();

template <class Model>
  requires std::invocable<Model&, const Data&> || std::invocable<Model&>
SharedModel shared_model(const char* name, Model model) {
  if constexpr (std::invocable<Model&, const Data&>) {
    return {this_library(), name, model, true};
  } else {
    return {this_library(), name, [model](const Data&) { model(); }, false};
  }
}

}  // namespace detail::inline exchange
}  // namespace tracery
#pragma GCC visibility pop
