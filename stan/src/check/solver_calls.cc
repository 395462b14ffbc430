// Calls that take a function. Each becomes one of a few kinds, with its controls in one order:
//
//   ode       start, first time, times, rtol, atol, most steps, then the function's own arguments
//   root      guess, then likewise
//   integral  lower, upper, rtol, then likewise
//   sum       the terms, then likewise
//   map_rect  as written

#include <absl/strings/str_join.h>

#include "check/checker.h"

namespace tracery::detail::inline stan {
namespace {

// A solver's operands after the function, with their types checked as they are taken.
class SolverOperands {
 public:
  explicit SolverOperands(Expr& call) : call_(call) {}

  std::size_t left() const { return call_.operands.size() - next_; }

  Expr take(const StanType& type, const char* what) {
    if (left() == 0)
      fail_at(call_.span, "'", call_.name, "' also needs ", what, ", of type ", type);
    Expr& operand = call_.operands[next_++];
    if (!promotions(operand.type, type)) {
      fail_at(operand.span, what, " must be ", type, ", but is ", operand.type);
    }
    promote(operand, type);
    return std::move(operand);
  }

  Expr control(const char* what, bool is_given, double otherwise) {
    return is_given ? take(real_type, what) : make_number(Expr::Kind::real, call_.span, otherwise);
  }

  // The parameters, real data and integer data of the older solvers.
  std::vector<Expr> fixed_three(const StanType& parameters) {
    Expr first = take(parameters, "the parameters");
    Expr second = take(real_type.in_array(), "the real data");
    return list_of(std::move(first), std::move(second),
                   take(int_type.in_array(), "the integer data"));
  }

  std::vector<Expr> rest() {
    const auto first = call_.operands.begin() + static_cast<std::ptrdiff_t>(next_);
    next_ = call_.operands.size();
    return {std::make_move_iterator(first), std::make_move_iterator(call_.operands.end())};
  }

 private:
  Expr& call_;
  std::size_t next_ = 1;
};

struct Solver {
  const char* kind;
  std::vector<Expr> own;
  std::vector<Expr> further;
  std::vector<StanType> first_arguments;  // of the function
  StanType gives;                         // likewise
  StanType result;
};

const StanType vector_type{Base::vector};

Solver ode_solver(const std::string& name, SolverOperands& given) {
  const bool is_old = name.starts_with("integrate_");
  const bool is_stiff = name.find("bdf") != name.npos || name.find("adams") != name.npos;
  const StanType state = is_old ? real_type.in_array() : vector_type;
  Solver solver{"ode", {}, {}, {real_type, state}, state, state.in_array()};
  solver.own.push_back(given.take(state, "the initial state"));
  solver.own.push_back(given.take(real_type, "the initial time"));
  solver.own.push_back(given.take(real_type.in_array(), "the times"));
  if (is_old) solver.further = given.fixed_three(state);
  const bool is_controlled = is_old ? given.left() > 0 : name.find("_tol") != name.npos;
  solver.own.push_back(
      given.control("the relative tolerance", is_controlled, is_stiff ? 1e-10 : 1e-6));
  if (name == "ode_adjoint_tol_ctl") {
    // Derivatives are held to the forward tolerances, so those of the way back have no use.
    solver.own.push_back(given.take(vector_type, "the absolute tolerances"));
    given.take(real_type, "the backward relative tolerance");
    given.take(vector_type, "the backward absolute tolerances");
    for (int i = 0; i < 2; ++i) given.take(real_type, "a tolerance of the quadrature");
    solver.own.push_back(given.take(real_type, "the most steps"));
    for (int i = 0; i < 4; ++i) given.take(int_type, "a setting of the solver");
  } else {
    solver.own.push_back(
        given.control("the absolute tolerance", is_controlled, is_stiff ? 1e-10 : 1e-6));
    solver.own.push_back(given.control("the most steps", is_controlled, is_stiff ? 1e8 : 1e6));
  }
  if (!is_old) solver.further = given.rest();
  return solver;
}

// Newton's method runs until it is well within any tolerance that Stan's would reach.
Solver root_solver(const std::string& name, SolverOperands& given) {
  const bool is_old = name.starts_with("algebra_");
  Solver solver{"root",      list_of(given.take(vector_type, "the guess")),
                {},          {vector_type},
                vector_type, vector_type};
  if (is_old) solver.further = given.fixed_three(vector_type);
  const bool is_controlled = is_old ? given.left() > 0 : name.ends_with("_tol");
  for (const char* what : {"the first tolerance", "the function's tolerance", "the most steps"}) {
    given.control(what, is_controlled, 0);
  }
  if (!is_old) solver.further = given.rest();
  return solver;
}

Solver integral_solver(const std::string& /*name*/, SolverOperands& given) {
  Solver solver{"integral", {}, {}, {real_type, real_type}, real_type, real_type};
  solver.own.push_back(given.take(real_type, "the lower limit"));
  solver.own.push_back(given.take(real_type, "the upper limit"));
  solver.further = given.fixed_three(real_type.in_array());
  solver.own.push_back(
      given.control("the relative tolerance", given.left() > 0, 1.4901161193847656e-8));
  return solver;
}

Solver map_solver(const std::string& /*name*/, SolverOperands& given) {
  Solver solver{"map_rect",  {},
                {},          {vector_type, vector_type, real_type.in_array(), int_type.in_array()},
                vector_type, vector_type};
  solver.own.push_back(given.take(vector_type, "the shared parameters"));
  solver.own.push_back(given.take(vector_type.in_array(), "the jobs' parameters"));
  solver.own.push_back(given.take(real_type.in_array(2), "the real data"));
  solver.own.push_back(given.take(int_type.in_array(2), "the integer data"));
  return solver;
}

using MakeSolver = Solver (*)(const std::string&, SolverOperands&);

MakeSolver solver_named(const std::string& name) {
  for (const std::string method : {"rk45", "bdf", "adams", "ckrk"}) {
    if (name == "ode_" + method || name == "ode_" + method + "_tol" ||
        name == "integrate_ode_" + method) {
      return ode_solver;
    }
  }
  if (name == "integrate_ode" || name == "ode_adjoint_tol_ctl") return ode_solver;
  for (const std::string method : {"newton", "powell"}) {
    if (name == "solve_" + method || name == "solve_" + method + "_tol") return root_solver;
  }
  if (name == "algebra_solver" || name == "algebra_solver_newton") return root_solver;
  return name == "integrate_1d" ? integral_solver : name == "map_rect" ? map_solver : nullptr;
}

}  // namespace

const Function* Checker::passed_function(const Expr& name, const std::vector<StanType>& given,
                                         const StanType& result) const {
  const std::string current = current_name(name.name);
  if (name.kind != Expr::Kind::variable || !functions_.contains(current)) {
    fail_at(name.span, "expected the name of a function of the functions block");
  }
  const Function* function = find_function(name.span, current, given);
  if (function == nullptr || function->result != result) {
    fail_at(name.span, "'", name.name, "' must take (",
            absl::StrJoin(given, ", ", absl::StreamFormatter()), ") and return ", result);
  }
  for (const char* suffix : {"_rng", "_lp", "_jacobian"}) {
    if (current.ends_with(suffix)) fail_at(name.span, "an ", suffix, " function cannot be passed");
  }
  return function;
}

bool Checker::check_solver(Expr& call) {
  const bool is_sum = call.name == "reduce_sum" || call.name == "reduce_sum_static";
  const MakeSolver make = solver_named(call.name);
  if (make == nullptr && !is_sum) return false;
  if (call.operands.size() < 2)
    fail_at(call.span, "'", call.name, "' needs a function and its arguments");
  for (Expr& operand : std::span(call.operands).subspan(1)) check(operand);
  const Expr name = call.operands[0];
  SolverOperands given(call);

  Solver solver;
  if (is_sum) {
    const StanType terms = call.operands[1].type;
    if (terms.dimensions == 0)
      fail_at(call.operands[1].span, "expected an array, but found ", terms);
    solver = {"sum",     list_of(given.take(terms, "the terms")),
              {},        {terms, int_type, int_type},
              real_type, real_type};
    given.take(int_type, "the grain size");
    solver.further = given.rest();
  } else {
    solver = make(call.name, given);
  }
  if (given.left() > 0) fail_at(given.rest()[0].span, "'", call.name, "' takes no more arguments");

  std::vector<StanType> types = solver.first_arguments;
  for (const Expr& operand : solver.further) types.push_back(operand.type);
  call.function = passed_function(name, types, solver.gives);
  call.operands = std::move(solver.own);
  std::ranges::move(solver.further, std::back_inserter(call.operands));
  call.kind = Expr::Kind::solver;
  call.name = solver.kind;
  call.type = solver.result;
  return true;
}

}  // namespace tracery::detail::inline stan
