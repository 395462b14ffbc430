// Compiles a function of pytrees to machine code.
#pragma once

#include <tracery/core/trees.h>

#include <memory>
#include <typeinfo>

#pragma GCC visibility push(default)
namespace tracery {
namespace detail::inline compiler {
class JitCache;
std::shared_ptr<JitCache> make_jit_cache();
Flat call_jitted(JitCache& cache, const std::type_info& signature, const FlatFunction& f,
                 const Flat& arguments);
}  // namespace detail::inline compiler

// A function like f that is staged and compiled once for each structure and shape of its
// arguments. What f captures is read when it is staged, so pass as arguments whatever changes.
// A function with sites is staged on every call, so that they always fire.
template <class F>
auto jit(F f) {
  return [f = std::move(f),
          cache = detail::make_jit_cache()]<class... Args>(const Args&... arguments) {
    using Signature = std::tuple<detail::Staged<Args>...>;
    const detail::Flat given = detail::flat(std::tuple<Args...>(arguments...));
    return detail::rebuild<detail::ResultOf<const F, Args...>>(detail::call_jitted(
        *cache, typeid(Signature), detail::on_leaves<Args...>(f, given.def), given));
  };
}

}  // namespace tracery
#pragma GCC visibility pop
