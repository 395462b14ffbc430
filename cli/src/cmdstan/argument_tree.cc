// Every argument of a CmdStan model. Readers of its files look for all of them, so those that are
// refused are listed too, with CmdStan's defaults.
#include <tracery/infer/nuts.h>
#include <tracery/infer/optimize.h>
#include <tracery/infer/svi.h>

#include <climits>

#include "cmdstan/arguments.h"
#include "infer/hand_tuning.h"
#include "io/cmdstan_csv.h"
#include "support/text.h"

namespace tracery::cli::cmdstan {
namespace {

using List = std::vector<Argument>;

Argument group(const char* name, List children = {}) {
  return {.name = name, .children = std::move(children)};
}
// The first is the default.
Argument choice(const char* name, List groups) {
  return {name, Argument::Kind::choice, groups[0].name, std::move(groups)};
}
Argument flag(const char* name, bool value) {
  return {name, Argument::Kind::flag, value ? "true" : "false"};
}
Argument whole(const char* name, int value, double least, double most = INT_MAX) {
  return {name, Argument::Kind::whole, std::to_string(value), {}, least, most};
}
Argument positive(const char* name, double value, double most = INFINITY) {
  return {name, Argument::Kind::real, detail::text(value), {}, 0, most};
}
Argument words(const char* name, const char* value = "") {
  return {name, Argument::Kind::text, value};
}

Argument refused(Argument argument, const char* reason) {
  argument.refusal = reason;
  return argument;
}
Argument only_default(Argument argument, const char* reason) {
  argument.allows_default = true;
  return refused(std::move(argument), reason);
}

Argument sample_arguments() {
  const NutsOptions nuts;
  const mcmc::HandTuning stan;
  const Argument adapt =
      group("adapt",
            {flag("engaged", true), positive("gamma", stan.averaging.shrinkage),
             positive("delta", nuts.target_accept, 1), positive("kappa", stan.averaging.forgetting),
             positive("t0", stan.averaging.damping), whole("init_buffer", stan.windows.opening, 0),
             whole("term_buffer", stan.windows.closing, 0), whole("window", stan.windows.first, 0),
             flag("save_metric", false)});
  const Argument hmc = group(
      "hmc", {choice("engine", {group("nuts", {whole("max_depth", nuts.max_tree_depth, 1, 30)}),
                                refused(group("static", {words("int_time")}), "use engine=nuts")}),
              choice("metric", {group("diag_e"), group("unit_e"), group("dense_e")}),
              words("metric_file"), positive("stepsize", 1),
              only_default(positive("stepsize_jitter", 0), "its step size has no jitter")});
  return group("sample",
               {whole("num_samples", nuts.draws, 0), whole("num_warmup", nuts.warmup, 0),
                flag("save_warmup", false), whole("thin", 1, 1), adapt,
                choice("algorithm", {hmc, group("fixed_param")}), whole("num_chains", 1, 1)});
}

List lbfgs_arguments() {
  List list{positive("init_alpha", 1e-3),  positive("tol_obj", 1e-12),
            positive("tol_rel_obj", 1e4),  positive("tol_grad", 1e-8),
            positive("tol_rel_grad", 1e7), positive("tol_param", 1e-8),
            whole("history_size", 5, 1)};
  for (Argument& argument : list)
    argument.refusal = "its L-BFGS chooses its own steps, memory and end";
  return list;
}

Argument optimize_arguments() {
  constexpr const char* other = "use algorithm=lbfgs";
  return group("optimize",
               {choice("algorithm", {group("lbfgs", lbfgs_arguments()),
                                     refused(group("bfgs", lbfgs_arguments()), other),
                                     refused(group("newton"), other)}),
                flag("jacobian", false), whole("iter", OptimizeOptions().iterations, 1),
                only_default(flag("save_iterations", false), "it keeps only the last point")});
}

Argument variational_arguments() {
  constexpr const char* rate = "it uses Adam, and lowers the rate whenever progress stops";
  constexpr const char* end = "it judges progress by the ELBO of the steps themselves";
  const SviOptions svi;
  return group("variational",
               {choice("algorithm", {group("meanfield"), group("fullrank")}),
                whole("iter", svi.steps, 1), whole("grad_samples", svi.particles, 1),
                refused(whole("elbo_samples", 100, 1), end), refused(positive("eta", 1), rate),
                group("adapt", {only_default(flag("engaged", true), rate),
                                refused(whole("iter", 50, 1), rate)}),
                refused(positive("tol_rel_obj", 0.01), end),
                refused(whole("eval_elbo", 100, 1), end), whole("output_samples", svi.draws, 1)});
}

Argument pathfinder_arguments() {
  const OptimizeOptions options;
  List list = lbfgs_arguments();
  list.insert(
      list.end(),
      {whole("num_psis_draws", options.draws, 1), whole("num_paths", options.paths, 1),
       only_default(flag("save_single_paths", false), "use psis_resample=false"),
       flag("psis_resample", true), flag("calculate_lp", true),
       whole("max_lbfgs_iters", options.iterations, 1), whole("num_draws", options.draws, 1),
       only_default(whole("num_elbo_draws", 25, 1), "it always takes 25")});
  return group("pathfinder", std::move(list));
}

Argument method_arguments() {
  const Argument gradient = group("gradient", {positive("epsilon", 1e-6), positive("error", 1e-6)});
  return choice(
      "method",
      {sample_arguments(), optimize_arguments(), variational_arguments(), pathfinder_arguments(),
       group("laplace", {words("mode"), flag("jacobian", true),
                         whole("draws", OptimizeOptions().draws, 1), flag("calculate_lp", true)}),
       group("generate_quantities", {words("fitted_params"), whole("num_chains", 1, 1)}),
       group("log_prob",
             {words("unconstrained_params"), words("constrained_params"), flag("jacobian", true)}),
       group("diagnose", {choice("test", {gradient})})});
}

}  // namespace

Argument argument_tree() {
  const Argument output =
      group("output",
            {words("file", "output.csv"),
             only_default(words("diagnostic_file"), "it does not record momenta and gradients"),
             whole("refresh", 100, 0), whole("sig_figs", -1, -1, detail::CmdStanCsv::max_digits),
             words("profile_file", "profile.csv"), flag("save_cmdstan_config", false)});
  return group(
      "",
      {method_arguments(), whole("id", 1, 0), group("data", {words("file")}), words("init", "2"),
       group("random", {whole("seed", -1, -1, UINT_MAX)}), output, whole("num_threads", 1, -1),
       refused(group("opencl", {words("device"), words("platform")}), "it runs on the CPU")});
}

}  // namespace tracery::cli::cmdstan
