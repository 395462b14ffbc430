// The syntax tree. The checker fills in its types and slots, and rewrites the kinds that are marked
// as syntax into the others.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "syntax/source.h"
#include "syntax/types.h"

namespace tracery::detail::inline stan {

struct Builtin;
struct Function;

struct Expr {
  enum class Kind : std::uint8_t {
    absent,  // a bound or an index that is left out
    integer,
    real,
    string,
    variable,
    call,           // operators too
    solver,         // a call that takes `function`
    decomposition,  // a matrix, and then the calls on it that give the members of a tuple
    index,          // the indexed, and then its indices
    range,          // as an index: the first and the last
    window,         // as an index: the first and a count; without a first, the last so many
    member,
    array,
    row,  // [a, b]
    tuple,
    conditional,
    both,    // &&
    either,  // ||
    promotion,
    target,
  };

  Kind kind = Kind::absent;
  Span span{};
  std::string name{};  // or a string's text
  double number = 0;   // of a literal or a member
  std::vector<Expr> operands{};
  int depth = 1;

  StanType type{};
  int slot = -1;  // of a variable's first leaf
  const Builtin* builtin = nullptr;
  const Function* function = nullptr;

  bool is_absent() const { return kind == Kind::absent; }
};

// A type as a declaration has it.
struct SizedType {
  Span span{};
  std::string name{};  // "real", "simplex", "tuple"
  std::vector<Expr> array_sizes{};
  std::vector<Expr> sizes{};
  Expr lower{};
  Expr upper{};
  Expr offset{};
  Expr multiplier{};
  std::vector<SizedType> members{};
};

// What a loop does with the variables that are declared outside it, by slot.
struct LoopUsage {
  enum class Use : std::uint8_t {
    added_to,  // and not read
    own_part,  // each turn has the entries of its own number
    scratch,   // every turn writes the same entries
    other,
  };
  std::vector<std::pair<int, Use>> written{};
  std::vector<int> mentioned{};
  bool draws = false;
};

struct Stmt {
  enum class Kind : std::uint8_t {
    block,
    declaration,  // without `declared`, it takes the size of its first value
    assignment,   // `name` is the operator; only "=" and "+=" are left after checking
    increment,    // of the target
    jacobian,     // likewise, where Jacobians count
    call,
    for_range,
    while_loop,
    if_else,
    print,
    reject,
    fatal_error,
    // Syntax.
    tilde,  // the density's call, and the bounds of a truncation if there is one
    for_each,
    break_loop,
    continue_loop,
    return_value,
  };

  Kind kind = Kind::block;
  Span span{};
  std::string name{};
  std::vector<Expr> operands{};
  std::vector<Stmt> body{};
  std::shared_ptr<SizedType> declared{};
  int depth = 1;

  StanType type{};  // of a declaration
  int slot = -1;    // of what it declares, or of a loop's variable
  int stop = -1;    // the slot of a flag that ends the loop
  LoopUsage usage{};
  // For each scalar that a loop reads and adds to, as it does a position in a ragged array: the
  // same loop with only what that sum needs. Each writes just its scalar.
  std::vector<Stmt> counters{};
};

struct Argument {
  Span span{};
  std::string name{};
  StanType type{};
};

// The first slots are those of its arguments.
struct Function {
  Span span{};
  std::string name{};
  StanType result{};
  std::vector<Argument> arguments{};
  bool is_defined = false;
  Stmt body{};

  int result_slot = -1;
  int slots = 0;
};

enum class BlockName : std::uint8_t {
  functions,
  data,
  transformed_data,
  parameters,
  transformed_parameters,
  model,
  generated_quantities,
};
inline constexpr std::array block_names{"functions",
                                        "data",
                                        "transformed data",
                                        "parameters",
                                        "transformed parameters",
                                        "model",
                                        "generated quantities"};

struct Tree {
  std::deque<SourceFile> files{};  // the program's own is first
  std::string whole_text{};        // with each #include replaced by its file
  std::deque<Function> functions{};
  std::array<std::vector<Stmt>, block_names.size()> blocks{};
  int slots = 0;
  int data_slots = 0;   // the first so many are of data and transformed data
  int given_slots = 0;  // likewise, with the parameters
  bool generates_draws = false;

  const std::vector<Stmt>& operator[](BlockName block) const {
    return blocks[static_cast<int>(block)];
  }
};

// A list that takes over its items, which braces would copy.
template <class First, class... Rest>
std::vector<First> list_of(First first, Rest... rest) {
  std::vector<First> all;
  all.reserve(1 + sizeof...(rest));
  all.push_back(std::move(first));
  (all.push_back(std::move(rest)), ...);
  return all;
}

// These refuse what is nested too deeply.
Expr make_expr(Expr::Kind kind, const Span& span, std::vector<Expr> operands = {},
               std::string name = {});
Stmt make_stmt(Stmt::Kind kind, const Span& span, std::vector<Expr> operands = {},
               std::vector<Stmt> body = {}, std::string name = {});
void check_depth(const Span& span, int depth);

Expr make_number(Expr::Kind kind, const Span& span, double number);
Expr make_call(std::string name, const Span& span, std::vector<Expr> operands);

// Whether they are spelled alike.
bool same_expr(const Expr& a, const Expr& b);
// What an assignment to it would change: a variable, if it is one with or without indices.
const Expr& root_of(const Expr& expr);

}  // namespace tracery::detail::inline stan
