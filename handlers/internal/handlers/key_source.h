// Keys for a model that is run for its density, in which no sample site may be drawn.
#pragma once

#include <tracery/handlers/handler.h>

#include <functional>
#include <utility>

namespace tracery::detail::inline handlers {

// Marks the request for a key that a sample site or a plate makes, to be drawn with it.
inline constexpr const char* key_for_site_hint = "key_for_site";

// Whether it is a call of prng_key().
inline bool is_call_for_key(const Site& site) {
  return site.kind == SiteKind::prng_key && !site.infer.contains(key_for_site_hint);
}

// Unlike a Seed, it answers only prng_key().
class KeySource final : public Handler {
 public:
  // For a run whose random values are of no interest.
  KeySource() : KeySource([] { return Array(0); }) {}
  // Asks for an integer seed at the first call, so that a model without one needs none.
  explicit KeySource(std::function<Array()> make_seed) : make_seed_(std::move(make_seed)) {}

  void process(Site& site) override;

  // No value if the model has asked for no key.
  const Array& seed() const { return seed_; }

 private:
  std::function<Array()> make_seed_;
  Array seed_;
  std::int64_t calls_ = 0;
};

}  // namespace tracery::detail::inline handlers
