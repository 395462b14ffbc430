#include "cpp/snippets.h"

#include <algorithm>
#include <map>

#include "support/text.h"

namespace tracery::detail::inline compiler {

const std::vector<Snippet>& snippets() {
  static const std::vector<Snippet> all{
      {"limits", {}},
      {"reals", {Op::maximum, Op::minimum, Op::guarded_multiply}},
      {"integers", {Op::check_index, Op::convert}},
      {"division", {Op::floor_divide, Op::remainder}, {"integers"}},
      {"bits", {Op::left_shift, Op::right_shift, Op::word_at, Op::bits_to_uniform}, {"integers"}},
      {"threefry", {Op::threefry}, {"integers"}},
      {"sizes", {}},
      {"matmul", {Op::matmul}, {"sizes"}},
      {"cumsum", {Op::cumsum}, {"integers", "sizes"}},
      {"argsort", {Op::argsort}, {"sizes"}},
      {"cholesky", {Op::cholesky}, {"limits", "sizes"}},
      {"solve", {Op::solve_lower, Op::solve, Op::slogdet}, {"sizes"}},
      {"eigh", {Op::eigh}, {"argsort", "limits"}},
      {"constants", {}},
      {"lgamma", {Op::lgamma}, {"constants", "limits"}},
      {"polygamma", {Op::polygamma}, {"limits"}},
      {"normal_tail", {Op::erfcx, Op::log_ndtr}, {"constants"}},
      {"normal_quantile", {Op::ndtri, Op::erfinv}, {"limits", "normal_tail"}},
      {"ndtri_exp", {Op::ndtri_exp}, {"normal_quantile"}},
      {"bits_to_normal", {Op::bits_to_normal}, {"bits", "normal_quantile"}},
      {"gamma_differences",
       {Op::log_rising_factorial, Op::digamma_difference},
       {"lgamma", "polygamma"}},
      {"log_ive", {Op::log_ive}, {"lgamma"}},
      {"incomplete",
       {Op::log_gamma_tail, Op::log_gamma_tail_slope, Op::log_beta_tail, Op::log_beta_tail_slope},
       {"gamma_differences", "normal_tail"}},
      {"incomplete_quantiles", {Op::gamma_quantile, Op::beta_quantile}, {"incomplete"}}};
  return all;
}

std::string helpers_for(const std::set<Op>& ops, bool computes_integers) {
  std::set<std::string_view> needed;
  if (computes_integers) needed.insert("integers");
  for (auto snippet = snippets().rbegin(); snippet != snippets().rend(); ++snippet) {
    if (std::ranges::any_of(snippet->ops, [&](Op op) { return ops.contains(op); })) {
      needed.insert(snippet->name);
    }
    if (needed.contains(snippet->name)) needed.insert(snippet->needs.begin(), snippet->needs.end());
  }
  std::map<std::string_view, std::string_view> files;
  for (const auto& [path, code] : snippet_files()) files[path.substr(path.rfind('/') + 1)] = code;
  std::string helpers;
  for (const Snippet& snippet : snippets()) {
    if (needed.contains(snippet.name)) helpers += text(files.at(text(snippet.name, ".inc")), '\n');
  }
  return helpers;
}

}  // namespace tracery::detail::inline compiler
