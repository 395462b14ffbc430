// Which of a run's variables are kept, and what their positions are called.
#pragma once

#include <tracery/infer/target.h>

#include <span>
#include <string>
#include <vector>

namespace tracery::detail {

// Names match whatever their letter case and punctuation, as a table's headers do.
bool is_named_after(const std::string& plate, const std::string& column);

// Gives each axis the labels of its plate, if there are as many as it has positions.
void attach_labels(std::vector<Variable>& variables, const Coords& coords);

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

}  // namespace tracery::detail
