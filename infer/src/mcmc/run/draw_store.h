// Collects draws in the layout that a Fit keeps them in, so that they are never copied.
#pragma once

#include <tracery/core/array.h>
#include <tracery/infer/target.h>

#include <cstdint>
#include <span>
#include <vector>

namespace tracery::mcmc {

class DrawStore {
 public:
  // The variables must outlive it.
  DrawStore(const std::vector<Variable>& variables, int chains, int draws_per_chain);

  std::int64_t draws_per_chain() const { return static_cast<std::int64_t>(draws_per_chain_); }

  // Takes the values as Evaluator::constrain writes them. Chains may call it at the same time.
  void put(int chain, std::size_t draw, std::span<const double> values);

  // A new store for those chains, with their draws from `first` on, and room for `length` each.
  DrawStore part(std::span<const int> chains, int first, int length) const;

  // An array of shape [chain, draw, ...shape] for each variable.
  std::vector<Array> release() &&;

 private:
  struct Column {
    Shape shape{};
    DType dtype = DType::f64;
    std::size_t width = 0;        // values a draw
    std::vector<double> reals{};  // the type decides which of the two is used
    std::vector<std::int64_t> integers{};
  };

  const std::vector<Variable>* variables_;
  std::vector<Column> columns_;
  std::size_t draws_per_chain_;
  std::size_t values_per_draw_ = 0;
};

}  // namespace tracery::mcmc
