#include "passes/squares/terms.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tracery::detail::inline compiler {
namespace {

using Kind = Addend::Kind;

// Bounds the search, which walks shared subexpressions once for each use, and the columns.
constexpr int most_steps = 4096;
constexpr int deepest = 1024;

Term times(Term term, const Term& other) {
  term.number *= other.number;
  term.masks = joined(term.masks, other.masks);
  term.data = joined(term.data, other.data);
  term.factors = joined(term.factors, other.factors);
  return term;
}

Term reciprocal(Term term) {
  term.number = 1 / term.number;
  for (auto& data : term.data) {
    data = per_row<long double>([data](Row row) { return 1 / (*data)(row); });
  }
  for (TermFactor& factor : term.factors) factor.divides = !factor.divides;
  return term;
}

// The term for rows of which `count` in turn stand for each of its own.
Term stretched(Term term, Row count) {
  for (auto& mask : term.masks) {
    mask = per_row<bool>([mask, count](Row row) { return (*mask)(row / count); });
  }
  for (auto& data : term.data) {
    data = per_row<long double>([data, count](Row row) { return (*data)(row / count); });
  }
  for (TermFactor& factor : term.factors) {
    factor.parameter.positions = per_row<std::int64_t>(
        [parameter = factor.parameter, count](Row row) { return parameter.position(row / count); });
  }
  return term;
}

// A term times the elements that are neither data nor parameters.
struct Product {
  Term term;
  std::vector<Element> others{};
};

// Each function that returns a bool says whether it found the form that it looks for.
class Expander {
 public:
  explicit Expander(Elements& elements) : elements_(elements) {}

  std::optional<Expansion> run(ValueId sum) {
    rows_ = elements_.count_summands({sum});
    if (!expand({}, {elements_.source({sum})->operands[0]})) return std::nullopt;
    return std::move(found_);
  }

 private:
  // Counts a step of the search, and its depth while it lasts.
  class Step {
   public:
    explicit Step(Expander& search) : search_(search) {
      ++search_.steps_;
      ++search_.depth_;
    }
    ~Step() { --search_.depth_; }
    bool allowed() const { return search_.steps_ <= most_steps && search_.depth_ <= deepest; }

   private:
    Expander& search_;
  };

  bool is_data(const Element& element) const { return elements_.value(element).is_concrete(); }
  bool made_by(const Element& element, Op op) const {
    return elements_.source(element) != nullptr && elements_.source(element)->op == op;
  }

  bool multiply(Product& product, const Element& element) {
    const Step step(*this);
    if (!step.allowed()) return false;
    const auto operand = [&](std::size_t k) { return elements_.operand(element, k); };
    if (const auto number = elements_.number(element)) {
      product.term.number *= *number;
    } else if (is_data(element)) {
      product.term.data.push_back(elements_.reader(element));
    } else if (elements_.is_parameter(element)) {
      product.term.factors.push_back({element});
    } else if (elements_.only_moves(element)) {
      return multiply(product, operand(0));
    } else if (made_by(element, Op::negative)) {
      product.term.number = -product.term.number;
      return multiply(product, operand(0));
    } else if (is_square(element)) {
      Product root;
      if (!multiply(root, operand(0))) return false;
      product.term = times(times(product.term, root.term), root.term);
      product.others = joined(product.others, joined(root.others, root.others));
      return product.term.factors.size() + product.term.data.size() + product.others.size() <=
             deepest;
    } else if (made_by(element, Op::multiply)) {
      return multiply(product, operand(0)) && multiply(product, operand(1));
    } else if (made_by(element, Op::divide)) {
      const auto divisor = as_term(operand(1));
      if (divisor) product.term = times(product.term, reciprocal(*divisor));
      return divisor && multiply(product, operand(0));
    } else {
      product.others.push_back(element);
    }
    return true;
  }

  bool is_square(const Element& element) const {
    if (made_by(element, Op::pow)) return elements_.number(elements_.operand(element, 1)) == 2;
    return made_by(element, Op::multiply) &&
           elements_.source(element)->operands[0] == elements_.source(element)->operands[1];
  }

  std::optional<Term> as_term(const Element& element) {
    Product product;
    if (!multiply(product, element) || !product.others.empty()) return std::nullopt;
    return product.term;
  }

  bool expand(const Term& weight, const Element& element) {
    Product product{weight};
    return multiply(product, element) && expand(product);
  }

  bool expand(const Product& product) {
    const Step step(*this);
    const auto& [term, others] = product;
    if (others.size() == 1) return distribute(term, others[0]);
    if (others.empty()) {
      square_ ? square_->terms.push_back(term) : add(Kind::one, term);
      return true;
    }
    if (square_ || others.size() != 2 || others[0] != others[1]) return false;
    square_ = Addend{Kind::square, rows_, term};
    if (!distribute({}, others[0])) return false;
    found_.addends.push_back(std::move(*square_));
    square_.reset();
    return true;
  }

  bool distribute(const Term& weight, const Element& element) {
    const Equation* equation = elements_.source(element);
    if (equation == nullptr) return false;
    switch (equation->op) {
      case Op::add:
      case Op::subtract:
        return expand_pair(weight, element);
      case Op::where:
        return expand_choice(weight, element);
      case Op::concatenate:
        return expand_pieces(weight, element);
      case Op::matmul:
        return square_ && expand_summands(weight, element);
      case Op::reduce_sum:
        return square_ ? expand_summands(weight, element) : expand_as_rows(weight, element);
      case Op::log:
        return !square_ && expand_logarithm(weight, element);
      case Op::patch:
        return !square_ && expand_patch(weight, element);
      default:
        return false;
    }
  }

  bool expand_pair(const Term& weight, const Element& pair) {
    const std::array sides{elements_.operand(pair, 0), elements_.operand(pair, 1)};
    const std::array signs{1.0, made_by(pair, Op::add) ? 1.0 : -1.0};
    const bool scaled = !weight.factors.empty() || std::abs(weight.number) != 1;
    for (const int k : {0, 1}) {
      if (!square_ || !scaled || !is_data(sides[k]) || !elements_.is_parameter(sides[1 - k])) {
        continue;
      }
      // Multiplied out, a (y - m) would cancel if y and m are large, so both lose one value of y.
      const PerRow<long double> data = elements_.reader(sides[k]);
      Row row = 0;
      while (row + 1 < rows_ && !(weight.counts(row) && square_->weight.counts(row))) ++row;
      const auto origin = static_cast<double>((*data)(row));
      const auto centred = per_row<long double>([=](Row at) { return (*data)(at)-origin; });
      const TermFactor moved{sides[1 - k], false, -signs[1] * origin};
      square_->terms.push_back(times(weight, {.number = signs[k], .data = {centred}}));
      square_->terms.push_back(times(weight, {.number = signs[1 - k], .factors = {moved}}));
      return true;
    }
    return expand(weight, sides[0]) && expand(times(weight, {signs[1]}), sides[1]);
  }

  Term masked(const Term& weight, const Element& flags, bool wanted) {
    const auto mask = [read = elements_.reader(flags), wanted](Row row) {
      return ((*read)(row) != 0) == wanted;
    };
    return times(weight, {.masks = {per_row<bool>(mask)}});
  }

  bool expand_choice(const Term& weight, const Element& choice) {
    const Element flags = elements_.operand(choice, 0);
    found_.selects = true;
    return is_data(flags) && std::ranges::all_of(std::array{1, 2}, [&](int k) {
             const Element side = elements_.operand(choice, k);
             return elements_.number(side) == 0 || expand(masked(weight, flags, k == 1), side);
           });
  }

  bool expand_pieces(const Term& weight, const Element& whole) {
    for (std::size_t k = 0; k < elements_.source(whole)->operands.size(); ++k) {
      const auto [piece, inside] = elements_.piece(whole, k);
      if (elements_.value(piece).size() == 0) continue;
      if (!expand(times(weight, {.masks = {inside}}), piece)) return false;
    }
    return true;
  }

  // Inside a square, each summand is a column.
  bool expand_summands(const Term& weight, const Element& sum) {
    const Equation& equation = *elements_.source(sum);
    if (equation.op == Op::matmul && equation.attributes != attr::Product{})
      return false;  // guarded
    for (std::int64_t index = 0; index < elements_.count_summands(sum); ++index) {
      Product product{weight};
      for (std::size_t k = 0; k < equation.operands.size(); ++k) {
        const auto which = [index](Row row) { return Summand{row, index}; };
        if (!multiply(product, elements_.summand(sum, k, which))) return false;
      }
      if (!expand(product)) return false;
    }
    return true;
  }

  // Outside, each is a row.
  bool expand_as_rows(const Term& weight, const Element& sum) {
    const Row count = elements_.count_summands(sum);
    const auto which = [count](Row row) { return Summand{row / count, row % count}; };
    rows_ *= count;
    const bool found = expand(stretched(weight, count), elements_.summand(sum, 0, which));
    rows_ /= count;
    return found;
  }

  bool expand_logarithm(const Term& weight, const Element& logarithm) {
    const auto argument = as_term(elements_.operand(logarithm, 0));
    if (argument) add(Kind::logarithm, weight, {*argument});
    return argument.has_value();
  }

  bool expand_patch(const Term& weight, const Element& patch) {
    const auto fill = elements_.number(elements_.operand(patch, 2));
    return fill == -std::numeric_limits<double>::infinity() && weight.factors.empty() &&
           require(weight, elements_.operand(patch, 0)) &&
           expand(weight, elements_.operand(patch, 1));
  }

  bool require(const Term& weight, const Element& flags) {
    const Step step(*this);
    if (!step.allowed()) return false;
    const auto operand = [&](std::size_t k) { return elements_.operand(flags, k); };
    if (is_data(flags)) {
      add(Kind::condition, weight, {{.data = {elements_.reader(flags)}}});
    } else if (elements_.is_parameter(flags)) {
      add(Kind::condition, weight, {{.factors = {{flags}}}});
    } else if (elements_.only_moves(flags)) {
      return require(weight, operand(0));
    } else if (made_by(flags, Op::bitwise_and)) {
      return require(weight, operand(0)) && require(weight, operand(1));
    } else if (made_by(flags, Op::bitwise_or)) {
      const int k = is_data(operand(0)) ? 0 : 1;
      return is_data(operand(k)) && require(masked(weight, operand(k), false), operand(1 - k));
    } else if (made_by(flags, Op::less) || made_by(flags, Op::less_equal)) {
      return require_bound(weight, flags);
    } else {
      return false;
    }
    return true;
  }

  bool require_bound(const Term& weight, const Element& flags) {
    const Op op = elements_.source(flags)->op;
    const Element low = elements_.operand(flags, 0);
    const bool both_signs = made_by(low, Op::abs);
    const auto below = as_term(both_signs ? elements_.operand(low, 0) : low);
    const auto above = as_term(elements_.operand(flags, 1));
    if (!below || !above || (!below->data.empty() && !above->data.empty())) return false;
    add(Kind::bound, weight, {*below, *above}, op);
    if (both_signs) add(Kind::bound, weight, {times(*below, {-1}), *above}, op);
    return true;
  }

  void add(Kind kind, const Term& weight, std::vector<Term> terms = {}, Op comparison = {}) {
    found_.addends.push_back({kind, rows_, weight, std::move(terms), comparison});
  }

  Elements& elements_;
  Expansion found_;
  Row rows_ = 0;
  std::optional<Addend> square_;  // the one whose terms are being collected
  int steps_ = 0;
  int depth_ = 0;
};

}  // namespace

bool Term::counts(Row row) const {
  return std::ranges::all_of(masks, [&](const PerRow<bool>& mask) { return (*mask)(row); });
}

long double Term::coefficient(Row row) const {
  long double product = 1;
  for (const PerRow<long double>& read : data) product *= (*read)(row);
  return product;
}

std::optional<Expansion> expand_sum(Elements& elements, ValueId sum) {
  return Expander(elements).run(sum);
}

}  // namespace tracery::detail::inline compiler
