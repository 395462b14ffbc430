// What a run remembers of the latents that it does not keep, so that they are still checked.
#pragma once

#include <optional>

#include "infer/src/variables.h"

namespace tracery::mcmc {

// Holds their draws or, where those would take much memory, the means of batches of them.
class LeftOutDraws {
 public:
  // A chain may put more draws than `expected`.
  LeftOutDraws(const std::vector<Variable>& all, const std::vector<Variable>& kept, int chains,
               int expected);

  // Takes the values as Evaluator::constrain writes them. Chains may call it at the same time.
  void put(int chain, std::span<const double> values);

  // About the first `length` draws of those chains.
  std::vector<std::string> warnings(std::span<const int> chains, std::int64_t length) &&;

 private:
  struct alignas(64) Batches {
    std::int64_t size = 1;          // the draws of a batch
    std::int64_t draws = 0;         // so far
    std::vector<double> means{};    // [batch, element]; the last batch may not be full
    std::vector<double> squares{};  // by element: of the draws about the means of their batches
    std::vector<double> draw{};
  };
  void join_pairs(Batches& batches) const;

  std::optional<detail::Selection> watched_;  // none if all latents are kept
  std::size_t width_ = 0;
  std::int64_t most_batches_ = 0;  // even
  std::vector<Batches> chains_;
};

}  // namespace tracery::mcmc
