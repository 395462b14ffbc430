// A model's effects, and the coordinates in which they are independent of their scales.
//
// An effect is a latent x of which the model takes an affine view, v = offset + slope * x, whose
// offset or slope depends on other latents. Written centred, v is (x - loc) / scale and has the
// prior; written non-centred, x has the prior and v is loc + scale * x. Either way the log density
// is about a normal factor in x plus one in v. Given the other latents, their product is a normal
// in x, and the new coordinate is x standardised by it.
#pragma once

#include <tracery/core/array.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace tracery::detail::inline model {

// The two factors of each element, as exp(information * y - precision * y^2 / 2), where y is x or
// v. One stands for the prior, and the other for the data.
class Centring {
 public:
  enum Side { own, view };
  static constexpr std::size_t per_element = 5;

  // The data see only the sum of this coordinate and each element of a column of effects. It is
  // moved by `weight` times the column's coupled sum, which leaves it independent of them.
  struct Intercept {
    std::size_t column = 0;
    std::size_t coordinate = 0;
    double weight = 0;
  };

  // These leave every coordinate as it is.
  explicit Centring(std::size_t elements = 0) : numbers(per_element * elements) {
    for (std::size_t i = 0; i < elements; ++i) precision(own, i) = 1;
  }

  std::size_t elements() const { return numbers.size() / per_element; }
  double& precision(Side side, std::size_t i) { return numbers[2 * elements() * side + i]; }
  double& information(Side side, std::size_t i) { return precision(side, elements() + i); }
  // In a series the data's factor also stands for the later steps, and a smaller scale lets more of
  // them count. So its precision and information are multiplied by 1 + pooling / scale.
  double& pooling(std::size_t i) { return numbers[4 * elements() + i]; }
  // With an intercept, the data's factor is multiplied by exp(sum(coupling * y)^2 / 2) for each
  // column. No series has one, so the two share their place.
  double& coupling(std::size_t i) { return pooling(i); }

  std::vector<double> numbers;
  std::vector<Intercept> intercepts;
};

// What one point says of each element's factors.
class FactorSurvey {
 public:
  static constexpr std::size_t per_side = 3;

  explicit FactorSurvey(std::size_t elements) : numbers(2 * per_side * elements) {}

  // x or v; the derivative of its part of the log density, over what pooling multiplies by; and
  // its variance under the factors, times the square of that.
  double* values(Centring::Side side) { return row(side, 0); }
  const double* scores(Centring::Side side) { return row(side, 1); }
  const double* variances(Centring::Side side) { return row(side, 2); }

  std::vector<double> numbers;

 private:
  double* row(std::size_t side, std::size_t k) {
    return numbers.data() + (side * per_side + k) * (numbers.size() / (2 * per_side));
  }
};

// Scratch memory for one thread. A position has all of the model's coordinates; a standardised one
// has the effects' new coordinates in their places.
class EffectCalls {
 public:
  virtual ~EffectCalls() = default;

  // Returns the log determinant of the Jacobian.
  virtual double to_position(const Centring& centring, std::span<const double> standardised,
                             std::span<double> position) = 0;
  // From the gradient at the latest of those positions to that in the standardised coordinates,
  // with the Jacobian's share.
  virtual void pull_back(const Centring& centring, std::span<const double> gradient,
                         std::span<double> standardised) = 0;
  virtual void standardise(const Centring& centring, std::span<const double> position,
                           std::span<double> standardised) = 0;
  // The gradient is in the standardised coordinates, which must have no intercepts.
  virtual void survey(const Centring& centring, std::span<const double> position,
                      std::span<const double> gradient, FactorSurvey& found) = 0;
};

struct EffectLayout {
  struct Latent {
    std::string name;
    std::size_t first_coordinate = 0;
    std::size_t size = 0;
    bool is_centred = false;
    bool pools = false;  // it is a series of single numbers
  };
  // Elements that may share an intercept: those of a latent, or one entry of each of its vectors.
  struct Column {
    std::size_t latent = 0;
    std::vector<std::size_t> elements{};  // among the factors
  };

  // The free latent that has this coordinate, or null.
  const Latent* free_latent_at(std::size_t coordinate) const {
    const auto found = std::ranges::find_if(free_latents, [&](const Latent& latent) {
      return coordinate - latent.first_coordinate < latent.size;
    });
    return found != free_latents.end() ? &*found : nullptr;
  }
  bool admits(const Centring& centring) const {
    return centring.elements() == elements &&
           std::ranges::all_of(centring.intercepts, [&](const Centring::Intercept& intercept) {
             return intercept.column < columns.size() &&
                    free_latent_at(intercept.coordinate) != nullptr;
           });
  }

  std::vector<Latent> latents;  // whose elements follow one another among the factors
  std::size_t elements = 0;
  std::vector<Column> columns;
  // Those that are no effect and that no view depends on. Only they can hold intercepts.
  std::vector<Latent> free_latents;
};

class Effects {
 public:
  virtual ~Effects() = default;

  virtual const EffectLayout& layout() const = 0;
  // What the new coordinates add to Target::gradient_cost.
  virtual double cost() const = 0;
  virtual std::unique_ptr<EffectCalls> calls() const = 0;
  // EffectCalls::to_position as ops: the position, and the log determinant.
  virtual std::pair<Array, Array> to_position(const Centring& centring,
                                              const Array& standardised) const = 0;
};

// A target that also derives from this one knows its program.
class HasEffects {
 public:
  // Null if there are none. The first call finds and compiles them; threads may call it at once.
  virtual const Effects* effects() const = 0;

 protected:
  ~HasEffects() = default;
};

}  // namespace tracery::detail::inline model
