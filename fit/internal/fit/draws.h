// Gathering the draws of a run for a Fit.
#pragma once

#include <tracery/core/array.h>
#include <tracery/fit/variable.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tracery::detail::inline fit {

// Names match whatever their letter case and punctuation, as a table's headers do.
bool is_named_after(const std::string& plate, const std::string& column);

// Gives each axis the labels of its plate, if there are as many as it has positions.
void attach_labels(std::vector<Variable>& variables, const Coords& coords);

// Which of a run's variables are kept.
class Selection {
 public:
  // Keeps the order of `all`. No sites means all of them; one that is not there is an error.
  Selection(const std::vector<Variable>& all, const std::vector<std::string>& sites,
            const Coords& coords = {});

  const std::vector<Variable>& variables() const { return variables_; }
  std::size_t values_per_draw() const { return values_per_draw_; }

  // Takes the values as Evaluator::constrain writes them. `kept` may be the start of `all`.
  void pick(std::span<const double> all, std::span<double> kept) const;

 private:
  struct Range {
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  std::vector<Variable> variables_;
  std::vector<Range> ranges_;
  std::size_t values_per_draw_ = 0;
};

std::size_t values_per_draw(const std::vector<Variable>& variables);

// Collects draws in the layout that a Fit keeps them in, so that they are never copied.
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

// What a run remembers of the latents that it does not keep, so that they are still checked.
// It holds their draws or, where those would take much memory, the means of batches of them.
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

  std::optional<Selection> watched_;  // none if all latents are kept
  std::size_t width_ = 0;
  std::int64_t most_batches_ = 0;  // even
  std::vector<Batches> chains_;
};

inline constexpr double least_good_bfmi = 0.3;  // Betancourt (2017)

// Of the losses that are finite; NaN if none is.
double finite_mean(std::span<const double> losses);

}  // namespace tracery::detail::inline fit
