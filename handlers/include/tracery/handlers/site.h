// A site: one named statement of a model, as handlers see it and traces keep it.
#pragma once

#include <tracery/distributions/distribution.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

// Saved treedefs hold these numbers, so a new kind goes last.
enum class SiteKind : std::uint8_t { sample, param, deterministic, plate, prng_key, subsample };
std::string to_string(SiteKind kind);
std::ostream& operator<<(std::ostream& out, SiteKind kind);

// A plate around a site.
struct PlateFrame {
  std::string name{};
  int dim = -1;  // the batch axis, from the end
  std::int64_t size = 0;
  std::int64_t subsample_size = 0;

  friend bool operator==(const PlateFrame&, const PlateFrame&) = default;
};

// Hints to inference algorithms.
using InferHints = std::map<std::string, std::string>;

namespace detail::inline handlers {
// An array from a handler, which may cover only the first steps of a scan.
struct Supplied {
  Array value{};
  Array covers{};  // whether it has this step; no value if it has all
};

// What a site carries through the stack, and no treedef compares.
struct Transit {
  std::size_t first_frame = 0;  // the first that the current handler sees
  std::size_t reach = 0;        // the outermost handler that it got to
  bool shared = false;          // by all steps of the loops around it, as a param is
  bool supplied = false;        // its value is from a handler
  bool replaced = false;        // by another site, which is recorded in its place
  Array covers{};
  Supplied intervention{};
};
}  // namespace detail::inline handlers

struct Site {
  std::string name{};
  SiteKind kind = SiteKind::sample;
  Array value{};
  Distribution distribution{};  // of a sample site
  bool observed = false;
  Array scale = 1.0;                   // multiplies the log density
  Array mask = true;                   // elements where it is false add nothing to the log density
  Array active = true;                 // false in a branch of a cond that is not taken
  Constraint constraint{};             // of a param
  std::vector<Array> intermediates{};  // whatever a handler wants stacked along with the value
  std::vector<PlateFrame> plates{};    // innermost first; a plate site ends with its own
  InferHints infer{};
  Location location{};

  Array key{};        // for the draw; not kept in a trace
  bool stop = false;  // set it in `process` to hide the site from the handlers further out
  bool done = false;  // it comes whole, and stacked, from a loop or branch that has ended

  // Masked and scaled, one for each event; zero unless this is a sample site.
  Array log_prob() const;

  // For handlers. A site in a scan or vmap holds one step's values, and each handler sees the
  // loops between itself and the site.

  // Whether the site is in a staged body that the handler is outside of. It will come again, done.
  bool in_step() const;
  // The position in each of those loops, outermost first.
  std::vector<Array> positions() const;
  // This step's entry of an array with a leading axis for each of those loops.
  Array element(const Array& series) const;
  // Makes that entry the value. Past the end of a short series, the site is drawn afresh.
  void supply(const Array& series);
  // Makes that entry what the model goes on with, while the site keeps its own value.
  void intervene(const Array& series);

  detail::Transit transit{};
};

namespace detail::inline handlers {
struct SiteLayout {
  std::string name;
  SiteKind kind;
  bool observed;
  std::vector<PlateFrame> plates;
  InferHints infer;
  Location location;  // not compared

  bool operator==(const SiteLayout& other) const;
  std::size_t hash() const { return std::hash<std::string>()(name); }
  std::string serialize() const;
  static SiteLayout deserialize(std::string_view bytes);
};
std::ostream& operator<<(std::ostream& out, const SiteLayout& layout);
}  // namespace detail::inline handlers

template <>
struct tree::Node<Site> {
  static constexpr const char* name = "Site";
  using Children =
      std::tuple<Array, Distribution, Constraint, std::vector<Array>, Array, Array, Array>;
  using Aux = tracery::detail::SiteLayout;
  static std::pair<Children, Aux> flatten(const Site& site);
  static Site unflatten(const Aux& layout, Children children);
  static std::vector<Key> keys(const Aux& layout);
};

}  // namespace tracery
#pragma GCC visibility pop
