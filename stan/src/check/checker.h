// The checker's state. Its members are defined in the files beside this one.
#pragma once

#include <map>
#include <span>

#include "check/check.h"

namespace tracery::detail::inline stan {

class Checker {
 public:
  explicit Checker(Tree& tree) : tree_(tree) {}
  void check_program();

 private:
  struct Symbol {
    int slot;
    StanType type;
    BlockName block;
    const char* fixed_as;  // why it cannot be assigned to; null if it can
  };

  // Forgets the names that were declared during its life.
  class Scope {
   public:
    explicit Scope(Checker& checker) : checker_(checker), outer_(checker.names_.size()) {}
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Checker& checker_;
    std::size_t outer_;
  };

  // check.cc
  void declare_function(const Function& function);
  void check_function(Function& function);
  int declare(const Span& span, const std::string& name, const StanType& type,
              const char* fixed_as = nullptr);
  std::string hidden_name() { return text('#', hidden_names_++); }
  bool in_function(std::string_view suffix) const;
  void require_target(const Span& span, const std::string& what) const;
  void require_jacobian(const Span& span, const std::string& what) const;

  // statements.cc
  void check(Stmt& stmt);
  void check_declaration(Stmt& stmt, bool is_global, const char* fixed_as = nullptr);
  void check_sizes(SizedType& declared, bool is_global);
  void check_assignment(Stmt& stmt);
  void check_unpacking(Stmt& stmt);
  void check_increment(Stmt& stmt);
  void check_tilde(Stmt& stmt);
  void check_call_statement(Stmt& stmt);
  void check_loop(Stmt& stmt);
  void check_for_each(Stmt& stmt);
  void check_return(Stmt& stmt);

  // expressions.cc
  void check(Expr& expr);
  void check_as(Expr& expr, const StanType& wanted, const std::string& what);
  void check_condition(Expr& expr);
  void check_variable(Expr& expr);
  void check_index(Expr& expr);
  void check_list(Expr& expr);

  // calls.cc
  void check_call(Expr& expr);
  void resolve(Expr& call);  // whose operands are checked
  void rewrite_glm(Expr& call);
  bool knows(const std::string& name) const;
  std::string current_name(const std::string& name) const;
  const Function* find_function(const Span& span, const std::string& name,
                                const std::vector<StanType>& given) const;
  [[noreturn]] void fail_to_resolve(const Expr& call) const;
  void check_placement(const Span& span, const std::string& name) const;

  // solver_calls.cc
  bool check_solver(Expr& call);  // false if it is none
  const Function* passed_function(const Expr& name, const std::vector<StanType>& given,
                                  const StanType& result) const;

  Tree& tree_;
  std::multimap<std::string, const Function*> functions_;
  std::map<std::string, Symbol> symbols_;
  std::vector<std::string> names_;  // in the order of their declarations
  BlockName block_ = BlockName::functions;
  const Function* function_ = nullptr;
  int* slots_ = nullptr;
  int loops_ = 0;
  int hidden_names_ = 0;
};

// These take checked expressions.
void promote(Expr& expr, const StanType& wanted);
std::vector<StanType> types_of(const std::vector<Expr>& exprs);
void type_index(Expr& expr);
// If it calls segment, col or the like, makes it the index that this stands for.
bool rewrite_as_index(Expr& call);

}  // namespace tracery::detail::inline stan
