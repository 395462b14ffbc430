// Which function a call means.

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <set>

#include "check/checker.h"
#include "check/forms.h"
#include "library/builtin.h"
#include "syntax/declarations.h"

namespace tracery::detail::inline stan {
namespace {

// Those that `rewrite_as_index` knows.
const std::map<std::string, const char*> index_forms{{"head", "list, int"},
                                                     {"tail", "list, int"},
                                                     {"segment", "list, int, int"},
                                                     {"col", "matrix, int"},
                                                     {"row", "matrix, int"},
                                                     {"sub_col", "matrix, int, int, int"},
                                                     {"sub_row", "matrix, int, int, int"},
                                                     {"block", "matrix, int, int, int, int"}};

// Each member of the result is a function of its own, and staging merges what they share.
const std::map<std::string, std::vector<std::string>> tuple_results{
    {"eigendecompose_sym", {"eigenvectors_sym", "eigenvalues_sym"}},
    {"qr_thin", {"qr_thin_Q", "qr_thin_R"}},
    {"qr", {"qr_Q", "qr_R"}},
    {"svd", {"svd_U", "singular_values", "svd_V"}},
    {"csr_extract", {"csr_extract_w", "csr_extract_v", "csr_extract_u"}}};

const std::set<std::string> complex_functions{"arg",
                                              "complex_schur_decompose",
                                              "complex_schur_decompose_t",
                                              "complex_schur_decompose_u",
                                              "conj",
                                              "eigendecompose",
                                              "eigenvalues",
                                              "eigenvectors",
                                              "fft",
                                              "fft2",
                                              "get_imag",
                                              "get_real",
                                              "inv_fft",
                                              "inv_fft2",
                                              "norm",
                                              "polar",
                                              "proj",
                                              "to_complex"};

// "poisson_log_lpmf" for "poisson_log_glm_lpmf".
std::string without_glm(const std::string& name) {
  const std::size_t place = name.find("_glm_");
  if (place == name.npos) return "";
  const std::string family = name.substr(0, place);
  return (family == "normal_id" ? "normal" : family) + name.substr(place + sizeof("_glm") - 1);
}

std::string listed(const std::vector<StanType>& types) {
  return absl::StrJoin(types, ", ", absl::StreamFormatter());
}

std::vector<StanType> parameters_of(const Function& function) {
  std::vector<StanType> types(function.arguments.size());
  std::ranges::transform(function.arguments, types.begin(), &Argument::type);
  return types;
}

}  // namespace

bool Checker::knows(const std::string& name) const {
  return functions_.contains(name) || library().contains(name) || index_forms.contains(name) ||
         tuple_results.contains(name) || library().contains(without_glm(name));
}

// No constant is dropped, so the unnormalised densities are the others. Names that end in _log are
// from before Stan 2.33.
std::string Checker::current_name(const std::string& name) const {
  if (knows(name)) return name;
  for (const auto& [old, current] : {std::pair<std::string_view, const char*>{"_lupdf", "_lpdf"},
                                     {"_lupmf", "_lpmf"},
                                     {"_ccdf_log", "_lccdf"},
                                     {"_cdf_log", "_lcdf"},
                                     {"_log", "_lpdf"},
                                     {"_log", "_lpmf"}}) {
    if (!name.ends_with(old)) continue;
    std::string renamed = name.substr(0, name.size() - old.size()) + current;
    if (knows(renamed)) return renamed;
  }
  return name;
}

const Function* Checker::find_function(const Span& span, const std::string& name,
                                       const std::vector<StanType>& given) const {
  std::multimap<int, const Function*> fitting;
  for (auto [other, end] = functions_.equal_range(name); other != end; ++other) {
    const std::optional<int> count =
        promotions({Base::tuple, 0, given}, {Base::tuple, 0, parameters_of(*other->second)});
    if (count) fitting.emplace(*count, other->second);
  }
  if (fitting.empty()) return nullptr;
  if (fitting.count(fitting.begin()->first) > 1) {
    fail_at(span, "(", listed(given), ") fits several definitions of '", name, "' equally well");
  }
  return fitting.begin()->second;
}

void Checker::fail_to_resolve(const Expr& call) const {
  const std::string& name = call.name;
  const std::string shown = name.substr(name.starts_with('#') ? 1 : 0);
  if (complex_functions.contains(name) && !knows(name)) {
    fail_at(call.span, "'", name, "' needs complex numbers, which are not supported");
  }
  if (!knows(name)) {
    std::vector<std::string> names;
    for (const auto& entry : functions_) names.push_back(entry.first);
    for (const auto& entry : library()) names.push_back(entry.first);
    fail_at(call.span, "'", shown, "' is not defined in the program, and is no built-in function ",
            "that Tracery has", suggestion(name, names));
  }
  std::vector<std::string> forms;
  for (auto [other, end] = functions_.equal_range(name); other != end; ++other) {
    forms.push_back(listed(parameters_of(*other->second)));
  }
  for (auto [other, end] = library().equal_range(name); other != end; ++other) {
    for (const auto form : absl::StrSplit(other->second.forms, ';')) {
      forms.emplace_back(absl::StripAsciiWhitespace(form.substr(0, form.find("->"))));
    }
  }
  if (index_forms.contains(name)) forms.emplace_back(index_forms.at(name));
  if (tuple_results.contains(name)) forms.emplace_back("matrix");
  const std::string all = absl::StrJoin(forms, "), (");
  fail_at(
      call.span, "'", shown, "' cannot take (", listed(types_of(call.operands)), "). It takes (",
      all, ")",
      all.find("each") == all.npos ? "" : ", where each is a scalar, or a container of one type");
}

void Checker::check_placement(const Span& span, const std::string& name) const {
  if (name.ends_with("_lp") && block_ != BlockName::transformed_parameters) {
    require_target(span, "a call of '" + name + "'");
  }
  if (name.ends_with("_jacobian")) require_jacobian(span, "a call of '" + name + "'");
  if (name.ends_with("_rng") && block_ != BlockName::transformed_data &&
      block_ != BlockName::generated_quantities && !in_function("_rng")) {
    fail_at(span, "random draws belong in transformed data, in generated quantities, or in a ",
            "function whose name ends in _rng");
  }
}

// A GLM is its family's density at a linear predictor, which the compiler fuses by itself.
void Checker::rewrite_glm(Expr& call) {
  const std::string name = call.name;
  const std::ptrdiff_t first = name.ends_with("_rng") ? 0 : name.starts_with("binomial") ? 2 : 1;
  const std::ptrdiff_t count = name.starts_with("ordered") ? 2 : 3;
  if (std::ssize(call.operands) < first + count)
    fail_at(call.span, "'", name, "' needs more arguments");
  const auto begin = call.operands.begin() + first;
  std::vector<Expr> terms(std::make_move_iterator(begin), std::make_move_iterator(begin + count));
  if (count == 3) std::swap(terms[1], terms[2]);
  if (!match_forms(library().find("#linear")->second.forms, types_of(terms))) {
    fail_at(call.span, "'", name, "' needs a matrix or a row vector of predictors, ",
            count == 3 ? "an intercept, " : "", "and then the coefficients");
  }
  *begin = make_call("#linear", call.span, std::move(terms));
  resolve(*begin);
  call.operands.erase(begin + 1, begin + count);
  call.name = without_glm(name);
}

void Checker::resolve(Expr& call) {
  if (!functions_.contains(call.name) && library().contains(without_glm(call.name)))
    rewrite_glm(call);
  const std::vector<StanType> given = types_of(call.operands);
  std::optional<Match> best;
  call.function = find_function(call.span, call.name, given);
  if (call.function != nullptr) {
    best = Match{parameters_of(*call.function), call.function->result};
    best->promotions = *promotions({Base::tuple, 0, given}, {Base::tuple, 0, best->parameters});
  }
  for (auto [other, end] = library().equal_range(call.name); other != end; ++other) {
    const std::optional<Match> match = match_forms(other->second.forms, given);
    if (!match || (best && best->promotions <= match->promotions)) continue;
    best = match;
    call.builtin = &other->second;
    call.function = nullptr;
  }
  if (best) {
    for (std::size_t i = 0; i < given.size(); ++i) promote(call.operands[i], best->parameters[i]);
    call.type = checked_rank(call.span, best->result);
  } else if (tuple_results.contains(call.name) && given == std::vector{StanType{Base::matrix}}) {
    // The members share the matrix, which the interpreter evaluates once.
    std::vector<Expr> members;
    for (const std::string& name : tuple_results.at(call.name)) {
      members.push_back(make_call(name, call.span, list_of(Expr{.type = given[0]})));
      resolve(members.back());
    }
    call.type = {Base::tuple, 0, types_of(members)};
    call.kind = Expr::Kind::decomposition;
    std::ranges::move(members, std::back_inserter(call.operands));
  } else if (!rewrite_as_index(call)) {
    fail_to_resolve(call);
  }
}

void Checker::check_call(Expr& expr) {
  if (!functions_.contains(expr.name) && check_solver(expr)) return;
  if (expr.name == "if_else" && expr.operands.size() == 3 && !knows(expr.name)) {
    expr.kind = Expr::Kind::conditional;
    check(expr);
    return promote(expr, expr.type.made_real());
  }
  expr.name = current_name(expr.name);
  if (!knows(expr.name)) fail_to_resolve(expr);
  check_placement(expr.span, expr.name);
  if (block_ == BlockName::generated_quantities && expr.name.ends_with("_rng")) {
    tree_.generates_draws = true;
  }
  for (Expr& operand : expr.operands) check(operand);
  resolve(expr);
}

}  // namespace tracery::detail::inline stan
