// Finds the intercept of each column of effects. Where the data see only their sums, the
// intercept's gradient is the sum of what the data add to the effects' gradients.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "mcmc/geometry/changed_evaluator.h"

namespace tracery::mcmc {

// The factor that stands for the data.
inline Centring::Side data_side(const EffectLayout::Latent& latent) {
  return latent.is_centred ? Centring::own : Centring::view;
}

// Works in passes over the same draws, which are in the target's coordinates.
class InterceptSearch {
 public:
  explicit InterceptSearch(const EffectLayout& layout);

  // Notes a draw's scores, and adds to its values what else the data see with them.
  void observe(const Point& draw, Centring& centring, detail::FactorSurvey& survey);
  // Takes factors that were fitted to those values back to the effects alone. Returns whether the
  // intercepts are those of the pass before.
  bool end_pass(std::span<const Point> draws, Centring& centring);
  // The same factors with the intercepts integrated out, and those moved to match.
  Centring parted(Centring centring) const;

 private:
  struct Intercept {
    std::size_t coordinate = 0;
    double coefficient = 1;
    // Of its prior, for its share of the sum, about the mean.
    double precision = 0;
    double information = 0;
  };
  struct Column {
    std::optional<Intercept> intercept{};
    std::vector<double> score_sums{};  // by draw
    double mean = 0;                   // of the latest draw's values
    double added = 0;                  // to its values, over all draws
  };

  std::optional<Intercept> best_match(std::span<const Point> draws,
                                      std::span<const double> score_sums) const;
  Centring::Side side_of(std::size_t column) const;

  const EffectLayout* layout_;
  std::vector<Column> columns_;
};

}  // namespace tracery::mcmc
